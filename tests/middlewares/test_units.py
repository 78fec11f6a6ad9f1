"""The middlewares' decisions, without a crawl."""

import pytest
from scrapy import Request, exceptions
from scrapy.http import Headers

from yelpscrape.component import TooLarge
from yelpscrape.middlewares.backoff import backoff
from yelpscrape.middlewares.causes import cause_of
from yelpscrape.middlewares.rate_limit import retry_after
from yelpscrape.middlewares.redirect import may_follow


def test_the_backoff_doubles_up_to_a_minute():
    for retries, least in ((0, 2), (3, 16), (1_000, 60)):
        assert least <= backoff(2, retries) <= 1.25 * least


@pytest.mark.parametrize(
    ("value", "seconds"),
    [("120", 120), ("1.5", 1.5), ("Sat, 02 Jan 2027 10:01:00 GMT", 60), ("soon", None), ("", None)],
)
def test_retry_after(value, seconds):
    headers = Headers({"Retry-After": value, "Date": "Sat, 02 Jan 2027 10:00:00 GMT"})
    assert retry_after(headers) == seconds


@pytest.mark.parametrize(
    ("location", "without_key", "with_key"),
    [
        ("/biz/other", True, True),
        ("https://www.yelp.co.uk/biz/a", True, False),
        ("https://yelp.com.example/biz/a", False, False),
        ("/adredir?ad=1", False, False),
        ("/visit_captcha", False, False),
        ("http://[", False, False),
    ],
)
def test_which_redirects_are_followed(location, without_key, with_key):
    url = "https://www.yelp.com/biz/a"
    assert may_follow(Request(url), location) == without_key
    assert may_follow(Request(url, headers={"Authorization": "x"}), location) == with_key


@pytest.mark.parametrize(
    ("error", "cause"),
    [
        (TooLarge(), "larger than DOWNLOAD_MAXSIZE"),
        (exceptions.DownloadTimeoutError("any words"), "timeout"),
        (exceptions.DownloadFailedError("certificate, max size"), "connection failed"),
        (ValueError("first line\nsecond line"), "first line"),
    ],
)
def test_errors_are_told_apart_by_type(error, cause):
    assert cause_of(error, Request("data:,")) == cause
