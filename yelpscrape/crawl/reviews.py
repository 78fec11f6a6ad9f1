"""Fetching a business's reviews: page after page on the web, one call on the API."""

import asyncio

from yelpscrape import signals
from yelpscrape.crawl.fetcher import Answer, Fetcher
from yelpscrape.items import RawFields, ScrapedBusiness
from yelpscrape.jobs.search import Search
from yelpscrape.runs import notes
from yelpscrape.runs.report import Failure
from yelpscrape.runs.run import SearchState
from yelpscrape.sources import Source
from yelpscrape.sources.pages import BusinessDetails

NO_PLAN = "this API plan gives no reviews, so no more were asked for"
LIGHT_PAGES = "Yelp sent some business pages without review text; their reviews are missing"


def wants_reviews(business: ScrapedBusiness, search: Search) -> bool:
    return bool(search.reviews and business.fields.get("review_count") != 0)


class Reviews:
    def __init__(self, fetcher: Fetcher, source: Source) -> None:
        self.fetcher, self.source = fetcher, source
        self.crawler, self.archive = fetcher.crawler, fetcher.run.archive
        # Until an answer shows that the API plan has reviews, they are asked for one at a time.
        self._plan_has_reviews = False if self.archive.read(notes.PLAN_LACKS_REVIEWS) else None
        self._one_at_a_time = asyncio.Lock()

    async def add(
        self, business: ScrapedBusiness, state: SearchState, details: Answer[BusinessDetails] | None
    ) -> None:
        """Give the business the reviews that can be had."""
        if not wants_reviews(business, state.search):
            return
        if per_page := self.source.reviews_per_page:
            await self._add_pages(business, state, details, per_page)
            return
        if self._plan_has_reviews is None:
            async with self._one_at_a_time:
                if self._plan_has_reviews is None:
                    await self._add_excerpts(business, state)
                    return
        await self._add_excerpts(business, state)

    async def _add_pages(
        self,
        business: ScrapedBusiness,
        state: SearchState,
        page: Answer[BusinessDetails] | None,
        per_page: int,
    ) -> None:
        offset = 0
        while page:
            if page.value.reviews is None:
                signals.report_note(self.crawler, LIGHT_PAGES)
            gained = self._keep(business, state.search, page)
            offset += per_page
            has_enough = len(business.reviews) >= state.search.reviews
            if has_enough or not gained or offset >= page.value.review_total:
                return
            page = await self._fetch(business, state, offset)

    async def _add_excerpts(self, business: ScrapedBusiness, state: SearchState) -> None:
        answer = None if self._plan_has_reviews is False else await self._fetch(business, state, 0)
        if answer and answer.value.reviews is not None:
            self._plan_has_reviews = True
            self._keep(business, state.search, answer)
        elif answer and not self._plan_has_reviews:
            self._plan_has_reviews = False
            self.archive.write(notes.PLAN_LACKS_REVIEWS, True)
        elif answer and not answer.value.review_total:
            failure = Failure(answer.url, "HTTP 404 NOT_FOUND", 404, 1)
            signals.report_failure(self.crawler, failure, state.key)
        if self._plan_has_reviews is False:
            signals.report_note(self.crawler, NO_PLAN)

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
