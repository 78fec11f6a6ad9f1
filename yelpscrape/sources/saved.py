"""Reading a body of which nothing is known: a saved file, or a response to `scrapy parse`."""

from yelpscrape.errors import Unreadable
from yelpscrape.items import RawFields, ScrapedBusiness, SearchLabel
from yelpscrape.sources import ApiSource, WebSource
from yelpscrape.sources.pages import BusinessDetails, Page


def read_any(body: bytes, url: str, at: str, search: SearchLabel) -> list[ScrapedBusiness]:
    """Raises Unreadable, or UnknownPlace for a search that Yelp did not run."""
    body = body.removeprefix(b"\xef\xbb\xbf")
    source = ApiSource() if body[:1_000].lstrip().startswith(b"{") else WebSource()
    answer = source.read_saved(body)
    stamp: RawFields = {"source": source.name, "scraped_at": at}
    if isinstance(answer, BusinessDetails):
        reviews = [review | stamp for review in answer.reviews or ()]
        return [
            ScrapedBusiness(answer.fields | stamp, search, url, detailed_at=at, reviews=reviews)
        ]
    if not isinstance(answer, Page):
        return []
    if answer.total and not answer.rows:
        raise Unreadable("it lists no result, and does not say that there are none")
    return [ScrapedBusiness(row | stamp, search, url, answer.country) for row in answer.rows]
