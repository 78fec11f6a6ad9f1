"""Reading a body of which nothing is known: a saved file, or a response to `scrapy parse`."""

from typing import NamedTuple

from yelpscrape.errors import Unreadable
from yelpscrape.items import RawFields, ScrapedBusiness, SearchLabel
from yelpscrape.sources import WebSource
from yelpscrape.sources.pages import BusinessDetails
from yelpscrape.sources.saved_json import read_json

SUMMARY_ONLY = "only the page's summary can be read, which has no hours or categories"
WEB_ARCHIVE = 'it is a web archive (MHTML or the like): save the page as "HTML only"'


class Saved(NamedTuple):
    businesses: list[ScrapedBusiness]
    # What of it could not be read.
    gap: str | None = None


def read_any(body: bytes, url: str, at: str, search: SearchLabel) -> Saved:
    """Raises Unreadable, or UnknownPlace for a search that Yelp did not run."""
    body = body.removeprefix(b"\xef\xbb\xbf")
    start = body[:2_000].lstrip()
    if b"multipart/related" in start and not start.startswith(b"<"):
        raise Unreadable(WEB_ARCHIVE)
    if not start.startswith((b"{", b"[")):
        return _read_page(body, url, at, search)
    found = read_json(body)
    stamp: RawFields = {"source": "api", "scraped_at": at}
    businesses = [
        ScrapedBusiness(fields | stamp, search, url, detailed_at=at if is_detailed else None)
        for fields, is_detailed in found.businesses
    ]
    return Saved(businesses, found.gap)


def _read_page(body: bytes, url: str, at: str, search: SearchLabel) -> Saved:
    answer = WebSource().read_saved(body)
    stamp: RawFields = {"source": "web", "scraped_at": at}
    if isinstance(answer, BusinessDetails):
        business = ScrapedBusiness(answer.fields | stamp, search, url)
        business.reviews = [review | stamp for review in answer.reviews or ()]
        business.detailed_at = at if answer.is_whole else None
        return Saved([business], None if answer.is_whole else SUMMARY_ONLY)
    if answer.total and not answer.rows:
        raise Unreadable("it lists no result, and does not say that there are none")
    return Saved([ScrapedBusiness(row | stamp, search, url, answer.country) for row in answer.rows])
