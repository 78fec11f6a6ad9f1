"""Getting a search's pages: by its plan, or again from the list of a search that has ended."""

import asyncio
from collections.abc import AsyncIterator
from functools import partial
from urllib.parse import urljoin

from yelpscrape.coverage.outcome import Coverage
from yelpscrape.coverage.pager import PAGES_AT_ONCE
from yelpscrape.coverage.plan import Plan
from yelpscrape.coverage.results import Results, TakenPage
from yelpscrape.crawl.fetcher import Fetcher, Reader
from yelpscrape.errors import Problem, UnknownPlace, Unreadable
from yelpscrape.places.geometry import AreaRecord, Circle
from yelpscrape.runs import notes
from yelpscrape.runs.archive import address_of
from yelpscrape.runs.run import SearchState
from yelpscrape.sources import Source
from yelpscrape.sources.pages import Page, PageQuery
from yelpscrape.store.store import batches


class Listing:
    """Fills `results`. `steps` pauses whenever there may be new ones to take."""

    results: Results

    def __init__(self, fetcher: Fetcher, source: Source, state: SearchState) -> None:
        self.fetcher, self.source = fetcher, source
        self.search, self.key = state.search, state.key
        self.archive = fetcher.run.archive
        self.refusal: str | None = None
        self.failed = False

    def steps(self) -> AsyncIterator[None]:
        raise NotImplementedError

    def coverage(self) -> Coverage:
        raise NotImplementedError

    def requests_left(self, requests_each: int) -> int:
        """An estimate. `requests_each` is what the details and reviews of one business take."""
        return 0

    @property
    def total(self) -> int | None:
        """What Yelp says that it has, once that is known."""
        return None

    def save(self) -> None:
        """Called when every result has been passed on."""

    async def _fetch(self, url: str, read: Reader[Page]) -> Page | None:
        try:
            answer = await self.fetcher.fetch(url, read, self.key)
        except UnknownPlace as refusal:
            self.refusal, answer = str(refusal), None
        if not answer:
            self.failed = True
            return None
        page = answer.value
        page.url, page.fetched_at = answer.url, answer.at
        return page

    @property
    def _must_end(self) -> bool:
        return bool(self.refusal) or self.key in self.fetcher.cut_short


class PlannedListing(Listing):
    def __init__(self, fetcher: Fetcher, source: Source, state: SearchState) -> None:
        super().__init__(fetcher, source, state)
        self.results = Results(self.search.limit, self.search.bbox)
        # The areas of earlier attempts are followed even if a healed page would now suggest
        # others: they are paid for.
        chosen = self.archive.read_all(notes.CHOSEN_AREA, f"{self.key}/").values()
        circles = [record.area for record in chosen if isinstance(record.area, Circle)]
        self._areas_saved = len(circles)
        self._plan = Plan(self.search, source, self.results, circles)

    async def steps(self) -> AsyncIterator[None]:
        steps = self._plan.steps()
        try:
            queries = next(steps)
            while not self._must_end:
                self._save_areas()
                # The next pages are on their way while the last ones' results are taken.
                pages = asyncio.gather(*map(self._fetch_page, queries))
                yield
                queries = steps.send(list(await pages))
        except StopIteration:
            pass
        except UnknownPlace as refusal:
            self.refusal = str(refusal)
        steps.close()

    def coverage(self) -> Coverage:
        return self._plan.coverage()

    def requests_left(self, requests_each: int) -> int:
        return self._plan.requests_left(requests_each)

    @property
    def total(self) -> int | None:
        return self._plan.total

    def save(self) -> None:
        coverage, results = self.coverage(), self.results
        if self.failed or self._must_end or coverage.shortfalls:
            return
        pages = [TakenPage(address_of(page.url), page.rank) for page in results.pages]
        area = AreaRecord.of(results.area) if results.area else None
        finished = notes.FinishedSearch(pages, area, len(results.taken), coverage)
        self.archive.write(notes.FINISHED_SEARCH, finished, self.key)

    async def _fetch_page(self, query: PageQuery) -> Page | None:
        url = self.source.search_url(self.search, query)
        return await self._fetch(url, partial(self._read, query))

    def _read(self, query: PageQuery, status: int, body: bytes) -> Page:
        page = self.source.read_search(status, body)
        if page.offset not in (None, query.offset):
            raise Unreadable("it is another page of the search than the one asked for")
        # A small cell may be empty under an overstated total; a whole search may not.
        promised = page.past_the_end or page.total > (0 if query.opening else page.size)
        if promised and not (page.rows or query.offset):
            raise Unreadable("it lists no result, and does not say that there are none")
        return page

    def _save_areas(self) -> None:
        areas = self._plan.circles
        if not self.fetcher.run.offline:
            for number in range(self._areas_saved, len(areas)):
                record = AreaRecord.of(areas[number])
                self.archive.write(notes.CHOSEN_AREA, record, f"{self.key}/{number:08}")
        self._areas_saved = len(areas)


class ReplayedListing(Listing):
    def __init__(
        self, fetcher: Fetcher, source: Source, state: SearchState, finished: notes.FinishedSearch
    ) -> None:
        super().__init__(fetcher, source, state)
        self._finished = finished
        self.results = Results(self.search.limit, finished.area.area if finished.area else None)

    async def steps(self) -> AsyncIterator[None]:
        for batch in batches(self._finished.pages, PAGES_AT_ONCE):
            urls = [urljoin(self.source.base, taken.url) for taken in batch]
            pages = await asyncio.gather(*(self._fetch(u, self.source.read_search) for u in urls))
            for taken, page in zip(batch, pages, strict=True):
                if page:
                    self.results.take(page, taken.rank)
            yield
            if self._must_end:
                return

    def coverage(self) -> Coverage:
        coverage = self._finished.coverage
        lacking = self._finished.found - len(self.results.taken)
        if lacking > 0 and not (self.failed or self._must_end):
            cause = f"the archive now gives {lacking:,} fewer businesses than the run found"
            coverage.shortfalls = [Problem(cause, "Start a fresh run.")]
        return coverage


def listing_for(fetcher: Fetcher, source: Source, state: SearchState) -> Listing:
    if finished := fetcher.run.archive.read(notes.FINISHED_SEARCH, state.key):
        return ReplayedListing(fetcher, source, state, finished)
    return PlannedListing(fetcher, source, state)
