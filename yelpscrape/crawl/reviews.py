"""Fetching a business's reviews: page after page on the web, one call on the API."""

from yelpscrape import signals
from yelpscrape.crawl.excerpts import Excerpts
from yelpscrape.crawl.fetcher import Answer, Fetcher, incomplete
from yelpscrape.items import RawFields, ScrapedBusiness
from yelpscrape.jobs.search import Search
from yelpscrape.runs.run import SearchState
from yelpscrape.sources import Source
from yelpscrape.sources.pages import BusinessDetails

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
        if not wants_reviews(business, state.search):
            return
        if per_page := self.source.reviews_per_page:
            await self._add_pages(business, state, details, per_page)
            return
        for answer in await self.excerpts.of(business.id, state):
            self._keep(business, state.search, answer)

    async def _add_pages(
        self,
        business: ScrapedBusiness,
        state: SearchState,
        page: Answer[BusinessDetails] | None,
        per_page: int,
    ) -> None:
        offset = 0
        while page and page.value.is_whole:
            if page.value.reviews is None:
                signals.report_note(self.crawler, LIGHT_PAGES)
                return
            gained = self._keep(business, state.search, page)
            total = page.value.review_total
            # A review that was removed may leave the last page empty.
            if not gained and offset + per_page <= total:
                failure = incomplete(self.fetcher.run, page.url, "it lists no further review")
                signals.report_failure(self.crawler, failure, state.key)
                self.fetcher.doubt(page.url)
            offset += per_page
            if len(business.reviews) >= state.search.reviews or not gained or offset >= total:
                return
            page = await self._fetch(business, state, offset)

    async def _fetch(
        self, business: ScrapedBusiness, state: SearchState, offset: int
    ) -> Answer[BusinessDetails] | None:
        url = self.source.reviews_url(self.source.reference(business.fields), offset)
        return await self.fetcher.fetch(url, self.source.read_reviews, state.key)

    def _keep(
        self, business: ScrapedBusiness, search: Search, answer: Answer[BusinessDetails]
    ) -> bool:
        """Whether the answer had any review that was new."""
        stamp: RawFields = {"source": self.source.name, "scraped_at": answer.at}
        given = [review | stamp for review in answer.value.reviews or ()]
        by_id = {str(review["id"]): review for review in business.reviews + given}
        before = len(business.reviews)
        business.reviews = list(by_id.values())[: search.reviews]
        return len(business.reviews) > before
