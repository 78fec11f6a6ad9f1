"""Fetching a business's reviews: page after page on the web, one call on the API."""

from collections import deque
from collections.abc import Callable
from functools import partial

from scrapy import Request

from yelpscrape.crawl.fetcher import Fetched, FetchingSpider, Outputs
from yelpscrape.items import Business
from yelpscrape.sources.pages import BusinessDetails

# Above details, so that a business that is begun is soon done.
PRIORITY = 20
REVIEWS_A_PAGE = 10
NO_PLAN = "this API plan gives no reviews, so no more were asked for"
LIGHT_PAGES = "Yelp sent some business pages without review text; their reviews are missing"


class Reviews:
    """Each business that it is given is handed to `done`, with the reviews that could be had."""

    def __init__(self, spider: FetchingSpider, done: Callable[[Business], Outputs]) -> None:
        self.spider, self.done = spider, done
        # Until one answer shows that the API plan has reviews, they are asked for one at a time.
        self._plan_has_reviews: bool | None = None
        self._in_line: deque[Business] = deque()

    def wanted_for(self, business: Business) -> bool:
        return bool(self.spider.run.current.search.reviews and business.get("review_count") != 0)

    def from_page(
        self, business: Business, offset: int, page: BusinessDetails | None, fetched: Fetched
    ) -> Outputs:
        if page and page.reviews is None and self.wanted_for(business):
            self.spider.run.note(LIGHT_PAGES)
        gained = self._keep(business, page, fetched)
        offset += REVIEWS_A_PAGE
        room = len(business.reviews) < self.spider.run.current.search.reviews
        if page and gained and room and offset < page.review_total:
            return [self._ask(business, offset, partial(self.from_page, business, offset))]
        return self.done(business)

    def from_api(self, business: Business) -> Outputs:
        run = self.spider.run
        if run.offline and run.archive.recall("plan_lacks_reviews"):
            self._plan_has_reviews = False
            run.note(NO_PLAN)
        if not self.wanted_for(business) or self._plan_has_reviews is False:
            return self.done(business)
        if not self._plan_has_reviews:
            self._in_line.append(business)
        return () if len(self._in_line) > 1 else [self._ask_excerpts(business)]

    def _ask_excerpts(self, business: Business) -> Request:
        return self._ask(business, 0, partial(self._got_excerpts, business))

    def _ask(
        self,
        business: Business,
        offset: int,
        then: Callable[[BusinessDetails | None, Fetched], Outputs],
    ) -> Request:
        source = self.spider.source
        url = source.reviews_url(source.reference(business), offset)
        return self.spider.fetch(url, source.read_reviews, then, PRIORITY)

    def _got_excerpts(
        self, business: Business, answer: BusinessDetails | None, fetched: Fetched
    ) -> Outputs:
        run = self.spider.run
        self._keep(business, answer, fetched)
        yield from self.done(business)
        if self._plan_has_reviews:
            if answer and answer.reviews is None and not answer.review_total:
                run.fail(fetched.url, "HTTP 404 NOT_FOUND", 404)
            return
        waiting, self._in_line = list(self._in_line)[1:], deque()
        if answer:
            self._plan_has_reviews = answer.reviews is not None
            run.archive.note("plan_lacks_reviews", not self._plan_has_reviews)
            if not self._plan_has_reviews:
                run.note(NO_PLAN)
        for each in waiting:
            yield from self.from_api(each)

    def _keep(self, business: Business, answer: BusinessDetails | None, fetched: Fetched) -> bool:
        """Whether the answer had any review that was new."""
        stamp = {"source": business["source"], "scraped_at": fetched.at}
        given = [review | stamp for review in (answer and answer.reviews) or ()]
        by_id = {str(review["id"]): review for review in (*business.reviews, *given)}
        before = len(business.reviews)
        business.reviews = tuple(by_id.values())[: self.spider.run.current.search.reviews]
        return len(business.reviews) > before
