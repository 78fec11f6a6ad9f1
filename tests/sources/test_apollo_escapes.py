"""The page's cache, however its quotes are escaped."""

import html
import json

import pytest

from yelpscrape.sources.web.embedded import Apollo


@pytest.mark.parametrize("quote", ["&quot;", "&#34;", "&#x22;"])
def test_each_escape_is_undone_once(quote):
    cache = '{"Business:a&#x2F;b": {"name": "Tea &amp;amp; Joe&#x27;s"}}'.replace('"', quote)
    page = f'<script data-apollo-state="x"><!--{cache}--></script>'.encode()
    assert Apollo(page).entity("Business:a/b") == {"name": "Tea &amp; Joe's"}


@pytest.mark.parametrize("separators", [(",", ":"), (", ", ": "), (",\n", ":")])
def test_an_entity_is_read_whatever_looks_like_its_end(separators):
    cache = {
        "ROOT_QUERY": {"a": {}, "Nested": {"b": {}, "Business:c": {"name": "not this"}}},
        "Business:a": {"name": '},"Business:b":{"name":"nor this"}'},
        "lower": {"name": "Lower"},
        "Business:b": {"name": "B"},
        "Business:c": {"name": "C"},
    }
    script = html.escape(json.dumps(cache, separators=separators))
    page = f'<script data-apollo-state="x"><!--{script}--></script>'.encode()
    assert {key: Apollo(page).entity(key) for key in cache} == cache
    assert Apollo(page).entity("Business:d") is None


def test_quotes_may_be_escaped_in_two_ways():
    page = b"<script data-apollo-state>{&quot;Business:a&quot;:{&#34;name&#34;:1}}</script>"
    assert Apollo(page).entity("Business:a") == {"name": 1}


@pytest.mark.parametrize(
    "before",
    [
        {},
        {"a": 1},
        {"a": {"wanted": 0}},
        {"a": [{"wanted": 0}]},
        {"a": '"wanted'},
        {"a": "wanted"},
        {"a": {"wanted": 0}, "Before": {}},
    ],
)
@pytest.mark.parametrize("after", [{}, {"z": {}, "Nested": {"wanted": 0}}])
def test_a_field_is_its_entitys_own_and_not_a_nested_one(before, after):
    cache = {"ROOT_QUERY": before | {"wanted(1)": 1, "wanted": 2} | after, "Business:a": {}}
    page = f"<script data-apollo-state><!--{html.escape(json.dumps(cache))}--></script>"
    apollo = Apollo(page.encode())
    assert apollo.variants(apollo.entity("ROOT_QUERY"), "wanted") == [1, 2]
