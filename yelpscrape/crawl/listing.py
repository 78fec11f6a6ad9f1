"""Getting a search's pages: by its plan, or again from the list of a search that has ended."""

import asyncio
from bisect import bisect
from collections import Counter, defaultdict, deque
from collections.abc import AsyncIterator
from functools import partial
from itertools import chain
from urllib.parse import urljoin

from yelpscrape.coverage.filters import LEAVE_IT_OUT
from yelpscrape.coverage.forecast import Forecast
from yelpscrape.coverage.journal import PLAN_VERSION, Journal
from yelpscrape.coverage.memory import SearchMap
from yelpscrape.coverage.outcome import Coverage
from yelpscrape.coverage.pager import PAGES_AT_ONCE
from yelpscrape.coverage.plan import Plan
from yelpscrape.coverage.results import Results
from yelpscrape.coverage.steps import Ahead
from yelpscrape.crawl.categories import Categories
from yelpscrape.crawl.fetcher import Fetcher, Reader
from yelpscrape.errors import Problem, Transient, UnknownPlace, Unreadable
from yelpscrape.places.geometry import AreaRecord
from yelpscrape.places.scope import Scope
from yelpscrape.places.shape import Shape
from yelpscrape.runs import notes
from yelpscrape.runs.archive import address_of
from yelpscrape.runs.maps import load_map, save_map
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
        self.refusal: Problem | None = None
        self.failed = False
        self._offline = fetcher.run.offline
        self._doubted = self.archive.read(notes.DOUBTED, self.key) or {}
        self.between: tuple[str, str] | None = None
        self._attempts = self.archive.read(notes.ATTEMPTS) or []
        self._new_days = self.archive.read(notes.NEW_DAYS) or []

    def steps(self) -> AsyncIterator[None]:
        raise NotImplementedError

    def coverage(self) -> Coverage:
        raise NotImplementedError

    def forecast(self) -> Forecast | None:
        """None until it can be told, and where nothing is left to fetch."""
        return None

    @property
    def requests(self) -> int:
        """So far."""
        return 0

    async def save(self) -> None:
        """Called when every result has been passed on."""

    async def fetch_page(self, query: PageQuery) -> Page | None:
        url = self.source.search_url(self.search, query)
        fresh = False
        if not self._offline and (doubted_at := self._doubted.get(address_of(url))):
            kept = self.archive.get(address_of(url))
            fresh = bool(kept and kept.fetched_at == doubted_at)
        return await self._fetch(url, partial(self._read, query), fresh=fresh)

    def _read(self, query: PageQuery, status: int, body: bytes) -> Page:
        nothing = Page([], 0, self.source.page_size, past_the_end=True)
        try:
            page = self.source.read_search(status, body)
        except UnknownPlace as refusal:
            if query.optional:
                return nothing
            raise refusal if query.opening else Transient(refusal) from None
        except Unreadable as error:
            if query.opening and query.filters.attributes and status in (400, 401, 403):
                names = ", ".join(query.filters.attributes)
                raise UnknownPlace(
                    f"Yelp refused the filter {names} ({error})", LEAVE_IT_OUT
                ) from None
            if query.optional and query.offset and status in (400, 404):
                return nothing
            raise
        if page.offset not in (None, query.offset):
            if query.optional and query.offset:
                return nothing
            raise Unreadable("it is another page of the search than the one asked for")
        if not (page.has_total or query.offset):
            raise Unreadable("it does not say how many results there are")
        # A small cell may be empty under an overstated total; a whole search may not.
        promised = page.past_the_end or page.total > (0 if query.opening else page.size)
        if promised and not (page.rows or query.offset):
            raise Unreadable("it lists no result, and does not say that there are none")
        return page

    async def _fetch(self, url: str, read: Reader[Page], *, fresh: bool = False) -> Page | None:
        try:
            answer = await self.fetcher.fetch(url, read, self.key, fresh=fresh)
        except UnknownPlace as refusal:
            self.refusal, answer = Problem(str(refusal), refusal.next_step), None
        if not answer:
            self.failed = True
            return None
        page = answer.value
        page.url, page.fetched_at = answer.url, answer.at
        page.day = bisect(self._new_days, answer.at)
        page.attempt = bisect(self._attempts, answer.at)
        first, last = self.between or (answer.at, answer.at)
        self.between = min(first, answer.at), max(last, answer.at)
        return page

    @property
    def is_whole(self) -> bool:
        """Whether it has listed everything that there is."""
        coverage = self.coverage()
        return not (self.failed or self._must_end or coverage.shortfalls or coverage.limited)

    @property
    def _must_end(self) -> bool:
        return bool(self.refusal) or self.key in self.fetcher.cut_short


class PlannedListing(Listing):
    def __init__(
        self, fetcher: Fetcher, source: Source, state: SearchState, categories: Categories | None
    ) -> None:
        super().__init__(fetcher, source, state)
        self._state, self._categories = state, categories
        journals = self._read_journals()
        self._areas_saved = Counter(
            {place: len(journal.areas) for place, journal in journals.items()}
        )
        self._plan = Plan(self.search, source, journals)
        self.results = self._plan.results

    async def steps(self) -> AsyncIterator[None]:
        started: deque[list[asyncio.Task[Page | None]]] = deque()
        try:
            aliases = await self._categories.aliases(self._state) if self._categories else None
            await self._recall()
            steps = self._plan.steps(aliases)
            queries = next(steps)
            while not self._must_end:
                self._save_areas()
                if isinstance(queries, Ahead):
                    started.append([asyncio.create_task(self.fetch_page(q)) for q in queries])
                    queries = steps.send([])
                    continue
                # The next pages are on their way while the last ones' results are taken.
                fetches = started.popleft() if started else map(self.fetch_page, queries)
                pages = asyncio.gather(*fetches)
                yield
                queries = steps.send(list(await pages))
            steps.close()
        except StopIteration:
            pass
        except UnknownPlace as refusal:
            self.refusal = Problem(str(refusal), refusal.next_step)
        # They are paid for, so they go into the archive.
        await asyncio.gather(*chain.from_iterable(started))

    def coverage(self) -> Coverage:
        return self._plan.coverage()

    def forecast(self) -> Forecast | None:
        return self._plan.forecast()

    @property
    def requests(self) -> int:
        return self._plan.pager.requests

    async def save(self) -> None:
        coverage, results = self.coverage(), self.results
        if doubted := {address_of(url): at for url, at in self._plan.pager.doubted.items()}:
            self.archive.write(notes.DOUBTED, self._doubted | doubted, self.key)
        if self.failed or self._must_end or coverage.shortfalls:
            return
        scope = results.scope
        finished = notes.FinishedSearch(
            [page._replace(url=address_of(page.url)) for page in results.pages],
            len(results.taken),
            coverage,
            [AreaRecord.of(area) for area in scope.areas if not isinstance(area, Shape)],
            list(scope.places),
            scope.keeps_all,
        )
        self.archive.write(notes.FINISHED_SEARCH, finished, self.key)
        learned = {n: each.learned for n, each in self._plan.journals.items() if each.learned}
        if learned and self.between and not coverage.limited:
            await self.fetcher.run.in_store(
                partial(save_map, self.key, SearchMap(self.between[0], learned))
            )

    async def _recall(self) -> None:
        """The map is noted in the archive, as the store will have moved on when the run resumes."""
        if not self.source.max_radius or self.search.is_ranked:
            return
        known = self.archive.read(notes.KNOWN_MAP, self.key)
        if known is None and not (self._offline or self._areas_saved):
            known = await self.fetcher.run.in_store(partial(load_map, self.key)) or SearchMap()
            self.archive.write(notes.KNOWN_MAP, known, self.key)
        for number, place in known.places.items() if known else ():
            self._plan.journals[number].known = place

    def _read_journals(self) -> defaultdict[int, Journal]:
        journals: defaultdict[int, Journal] = defaultdict(Journal)
        for name, record in self.archive.read_all(notes.CHOSEN_AREA, f"{self.key}/").items():
            journals[int(name.split("/")[1])].areas.append(record.area)
        for place, journal in journals.items():
            start = self.archive.read(notes.JOURNAL_START, f"{self.key}/{place}")
            is_own = start and start.plan_version == PLAN_VERSION
            journal.inherited = start.inherited if start and is_own else len(journal.areas)
        return journals

    def _save_areas(self) -> None:
        for place, journal in () if self._offline else self._plan.journals.items():
            saved, name = self._areas_saved[place], f"{self.key}/{place}"
            if saved < len(journal.areas):
                start = notes.JournalStart(PLAN_VERSION, journal.inherited)
                self.archive.write(notes.JOURNAL_START, start, name)
            for number, area in enumerate(journal.areas[saved:], saved):
                self.archive.write(notes.CHOSEN_AREA, AreaRecord.of(area), f"{name}/{number:08}")
            self._areas_saved[place] = len(journal.areas)


class ReplayedListing(Listing):
    def __init__(
        self, fetcher: Fetcher, source: Source, state: SearchState, finished: notes.FinishedSearch
    ) -> None:
        super().__init__(fetcher, source, state)
        self._finished = finished
        shape = self.search.shape
        areas = (shape,) if shape else tuple(record.area for record in finished.areas)
        scope = Scope(areas, tuple(finished.places), finished.keeps_all)
        self.results = Results(self.search.limit, scope, self.search.filters)

    async def steps(self) -> AsyncIterator[None]:
        for batch in batches(self._finished.pages, PAGES_AT_ONCE):
            urls = [urljoin(self.source.base, taken.url) for taken in batch]
            pages = await asyncio.gather(*(self._fetch(u, self.source.read_search) for u in urls))
            for taken, page in zip(batch, pages, strict=True):
                if page:
                    self.results.take(page, taken)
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


def listing_for(
    fetcher: Fetcher, source: Source, state: SearchState, categories: Categories | None
) -> Listing:
    if finished := fetcher.run.archive.read(notes.FINISHED_SEARCH, state.key):
        return ReplayedListing(fetcher, source, state, finished)
    return PlannedListing(fetcher, source, state, categories)
