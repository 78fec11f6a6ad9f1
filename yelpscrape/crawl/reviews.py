"""Fetching a business's reviews: page after page on the web, one call on the API."""

from yelpscrape import signals
from yelpscrape.crawl.collected import Collected
from yelpscrape.crawl.excerpts import Excerpts
from yelpscrape.crawl.fetcher import Answer, Fetcher, incomplete
from yelpscrape.items import Reviewed, ScrapedBusiness
from yelpscrape.jobs.search import Search
from yelpscrape.runs.run import SearchState
from yelpscrape.sources import Source
from yelpscrape.sources.pages import BusinessDetails

OUT_OF_REACH = "{reviews} in other languages are out of reach; another locale may have them"
LIGHT_PAGES = "Yelp sent some business pages without review text; their reviews are missing"


def wants_reviews(business: ScrapedBusiness, search: Search) -> bool:
    return bool(search.reviews and business.fields.get("review_count") != 0)


class Reviews:
    def __init__(self, fetcher: Fetcher, source: Source) -> None:
        self.fetcher, self.source = fetcher, source
        self.crawler = fetcher.crawler
        self.excerpts = Excerpts(fetcher, source)

    async def add(
        self, business: ScrapedBusiness, state: SearchState, details: Answer[BusinessDetails] | None
    ) -> None:
        """Give the business the reviews that can be had."""
        search = state.search
        if not wants_reviews(business, search):
            return
        found = Collected(self.source, self.fetcher.run.reviews_since(search), search.reviews)
        if per_page := self.source.reviews_per_page:
            is_whole = await self._read_pages(business, state, details, per_page, found)
        else:
            is_whole = await self.excerpts.read(business.id, state, found)
        business.reviews = found.reviews
        if is_whole and found.at:
            count = business.fields.get("review_count")
            business.reviewed = Reviewed(
                at=found.at,
                review_count=count if isinstance(count, int) else None,
                most=search.reviews,
                since=found.since,
                locale=search.foreign_locale,
            )

    async def _read_pages(
        self,
        business: ScrapedBusiness,
        state: SearchState,
        page: Answer[BusinessDetails] | None,
        per_page: int,
        found: Collected,
    ) -> bool:
        """Returns whether it got all that was wanted."""
        offset = 0
        while page and page.value.is_whole:
            if page.value.reviews is None:
                signals.report_note(self.crawler, LIGHT_PAGES)
                return False
            if elsewhere := page.value.in_other_languages:
                signals.note_business(self.crawler, business.id, OUT_OF_REACH, elsewhere)
            gained, total = found.add(page), page.value.review_total
            # A review that was removed may leave the last page empty.
            if not gained and offset + per_page <= total:
                failure = incomplete(self.fetcher.run, page.url, "it lists no further review")
                signals.report_failure(self.crawler, failure, state.key)
                self.fetcher.doubt(page.url)
                return False
            offset += per_page
            if found.has_enough or not gained or offset >= total:
                return True
            url = self.source.reviews_url(
                self.source.reference(business.fields), state.search, offset
            )
            page = await self.fetcher.fetch(url, self.source.read_reviews, state.key)
        return False
