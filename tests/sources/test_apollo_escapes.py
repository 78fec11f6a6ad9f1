"""The page's cache, however its quotes are escaped."""

import pytest

from yelpscrape.sources.web.embedded import Apollo


@pytest.mark.parametrize("quote", ["&quot;", "&#34;", "&#x22;"])
def test_each_escape_is_undone_once(quote):
    cache = '{"Business:a&#x2F;b": {"name": "Tea &amp;amp; Joe&#x27;s"}}'.replace('"', quote)
    page = f'<script data-apollo-state="x"><!--{cache}--></script>'.encode()
    assert Apollo(page).entity("Business:a/b") == {"name": "Tea &amp; Joe's"}
