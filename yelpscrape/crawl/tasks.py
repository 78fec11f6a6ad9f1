"""The work of each kind of job that fetches from Yelp."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator
from typing import Protocol

from scrapy.crawler import Crawler

from yelpscrape.coverage.plan import check_search
from yelpscrape.crawl.categories import Categories
from yelpscrape.crawl.details import Details
from yelpscrape.crawl.driver import LOOK_AHEAD, Completion, SearchDriver
from yelpscrape.crawl.fetcher import Fetcher
from yelpscrape.crawl.listing import listing_for
from yelpscrape.errors import UserError
from yelpscrape.items import ScrapedBusiness
from yelpscrape.runs.run import Run, SearchState
from yelpscrape.sources import ApiSource, Source
from yelpscrape.utils.prefetch import Prefetch

SEARCHES_AT_ONCE = 4


class Task(Protocol):
    """Its constructor raises UserError if the job can't be done."""

    def businesses(self) -> AsyncIterator[ScrapedBusiness]: ...


class SearchTask:
    """Searches run side by side, and pass on their businesses in turn, so a feed has one order."""

    def __init__(self, crawler: Crawler, run: Run, source: Source) -> None:
        self.run, self.source = run, source
        self._fetcher = Fetcher(crawler, run)
        self._details = Details(self._fetcher, source)
        self._categories = (
            Categories(self._fetcher, source) if isinstance(source, ApiSource) else None
        )
        for state in run.searches:
            try:
                check_search(state.search, source)
            except UserError as error:
                raise UserError(f"{state.search}: {error}") from None

        def lacks_details(state: SearchState) -> bool:
            search = state.search
            return not (search.details or (search.reviews and source.reviews_per_page))

        # The feed has a business from the first search that finds it, so the deepest go first.
        self._waiting = deque(sorted(run.searches, key=lacks_details))
        for turn, state in enumerate(self._waiting):
            state.turn = turn

    async def businesses(self) -> AsyncIterator[ScrapedBusiness]:
        running: deque[SearchDriver] = deque()
        while True:
            while self._waiting and len(running) < SEARCHES_AT_ONCE and not self.run.stop:
                running.append(self._start(self._waiting.popleft()))
            if not running:
                self._details.finish()
                return
            async for business in running.popleft().businesses():
                yield business

    def _start(self, state: SearchState) -> SearchDriver:
        listing = listing_for(self._fetcher, self.source, state, self._categories)
        return SearchDriver(self._details, state, listing)


class LookupTask:
    def __init__(self, crawler: Crawler, run: Run, source: Source, references: list[str]) -> None:
        [self._state], self._references = run.searches, references
        self._fetcher = Fetcher(crawler, run)
        self._details = Details(self._fetcher, source)

    async def businesses(self) -> AsyncIterator[ScrapedBusiness]:
        state = self._state
        state.requests_left = len(self._references)
        async for look_up in Prefetch(self._look_ups(), LOOK_AHEAD):
            for business in await look_up:
                yield business
            state.requests_left -= 1
        self._details.finish()
        state.finished = not self._fetcher.cut_short

    async def _look_ups(self) -> AsyncIterator[Completion]:
        for reference in self._references:
            if self._fetcher.cut_short:
                return
            yield asyncio.create_task(self._details.look_up(reference, self._state))
