"""The work of each kind of job that fetches from Yelp."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator
from typing import Protocol

from scrapy.crawler import Crawler

from yelpscrape.coverage.forecast import requests_each
from yelpscrape.coverage.plan import check_search
from yelpscrape.crawl.categories import Categories
from yelpscrape.crawl.details import Details
from yelpscrape.crawl.driver import LOOK_AHEAD, Completion, SearchDriver
from yelpscrape.crawl.fetcher import Fetcher
from yelpscrape.crawl.listing import listing_for
from yelpscrape.errors import UserError
from yelpscrape.items import RawFields, ScrapedBusiness
from yelpscrape.runs.run import Run, SearchState
from yelpscrape.sources import ApiSource, Source
from yelpscrape.utils.prefetch import Prefetch

SEARCHES_AT_ONCE = 6


class Task(Protocol):
    """Its constructor raises UserError if the job can't be done."""

    def businesses(self) -> AsyncIterator[ScrapedBusiness | RawFields]:
        """A plain dict goes to the feed as it is."""


def check_searches(run: Run, source: Source) -> None:
    for state in run.searches:
        try:
            check_search(state.search, source)
        except UserError as error:
            raise UserError(f"{state.search}: {error}") from None


class SearchTask:
    """Searches run side by side, and pass on their businesses in turn, so a feed has one order."""

    def __init__(self, crawler: Crawler, run: Run, source: Source) -> None:
        self.run, self.source = run, source
        self._fetcher = Fetcher(crawler, run)
        self._details = Details(self._fetcher, source)
        self._categories = (
            Categories(self._fetcher, source) if isinstance(source, ApiSource) else None
        )
        check_searches(run, source)

        def lacks_details(state: SearchState) -> bool:
            search = state.search
            return not (search.details or (search.reviews and source.reviews_per_page))

        # The feed has a business from the first search that finds it, so the deepest go first.
        self._waiting = deque(sorted(run.searches, key=lacks_details))
        self._listed: dict[str, SearchDriver] = {}
        for turn, state in enumerate(self._waiting):
            state.turn = turn

    async def businesses(self) -> AsyncIterator[ScrapedBusiness]:
        await self._list_first()
        running: deque[AsyncIterator[ScrapedBusiness]] = deque()
        while running or self._waiting:
            while self._waiting and len(running) < SEARCHES_AT_ONCE:
                if driver := self._driver(self._waiting.popleft()):
                    running.append(driver.start())
            if running:
                async for business in running.popleft():
                    yield business
        self._details.finish()

    async def _list_first(self) -> None:
        """With a quota or a budget, a run that is stopped should have every listing to show."""
        is_rationed = self.source.needs_key or self.run.launch.max_requests
        if not (is_rationed and any(requests_each(s.search, self.source) for s in self._waiting)):
            return
        states = iter(self._waiting)

        async def list_in_turn() -> None:
            for state in states:
                if driver := self._driver(state):
                    self._listed[state.key] = driver
                    await driver.list_first()

        await asyncio.gather(*(list_in_turn() for _ in range(SEARCHES_AT_ONCE)))

    def _driver(self, state: SearchState) -> SearchDriver | None:
        """None for a search that had not begun when the run stopped."""
        if state.key in self._listed or self.run.stop:
            return self._listed.pop(state.key, None)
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
