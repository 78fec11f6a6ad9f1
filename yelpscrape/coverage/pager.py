"""Reading one area to its end: its pages, and other orders when those fall short."""

from collections.abc import Iterable, Set
from dataclasses import replace
from math import ceil, inf
from typing import TYPE_CHECKING, NoReturn

from yelpscrape.coverage.cutoff import Cutoff
from yelpscrape.coverage.outcome import Cell, CellState, CheckFigures, Contradiction
from yelpscrape.coverage.reading import Reading, Receipts, receipts_of
from yelpscrape.coverage.results import Results, TakenPage
from yelpscrape.coverage.sameness import Sameness, answer_on, far_from
from yelpscrape.coverage.steps import Steps, together
from yelpscrape.jobs.search import CAP
from yelpscrape.sources.pages import Page, PageQuery

if TYPE_CHECKING:
    from yelpscrape.coverage.web.towns import TownMap


PAGES_AT_ONCE = 8
PRICES = (1, 2, 3, 4)
# Yelp rounds larger totals.
EXACT_BELOW = 1_000
# A total that is a multiple of this may be rounded.
ROUND = 10
# What the cap might be, were Yelp to lower it.
LIKELY_CAPS = (50, 60, 100, 120, 150, 180, 200)
# The share of results that are far-off ones, which may differ from one answer to the next.
FAR_OFF = 0.03
# With this many businesses in every cell, a cell has no room left for its own.
CROWDED_OUT = 220
# The check's probes, as a share of the requests that covered the ground.
PROBE_SHARE, FEWEST_PROBES = 0.03, 2


class LimitReached(Exception):
    """Unwinds the plan once the search has as many businesses as were asked for."""


class Pager:
    """Every page of a plan goes through it, and into the results."""

    def __init__(self, results: Results, sorts: tuple[str, ...]) -> None:
        self.results = results
        self.sorts = sorts
        least = results.filters.min_reviews
        self._cutoff = Cutoff(least) if least else None
        self.cells: list[Cell] = []
        self.ranked: PageQuery | None = None
        # Of the place that is being covered, where listings have no postcode.
        self.town_map: TownMap | None = None
        self.requests = 0
        self.has_failed = False
        # While the map is being split: a guess at how many businesses are still to come.
        self.unseen: float | None = None
        # The most that a total was shown to exceed its results by, as a ratio.
        self.overstatement: float | None = None
        self.check = CheckFigures()
        # Answers that can't all be true. A resume asks for them again.
        self.doubted: Receipts = {}
        self._receipts: Receipts = {}
        self._sameness = Sameness()
        self._most_listed = self._lower_cap = 0

    @property
    def probe_budget(self) -> int:
        return max(FEWEST_PROBES, int(PROBE_SHARE * self.requests))

    def ask(self, queries: list[PageQuery]) -> Steps[list[Page | None]]:
        """Get pages without taking their results."""
        pages = yield queries
        self.requests += len(queries)
        for query, page in zip(queries, pages, strict=True):
            if page and self._cutoff:
                self._cutoff.apply(query, page)
        self.has_failed |= any(page is None for page in pages)
        return pages

    def fetch(self, query: PageQuery) -> Steps[Page | None]:
        yield from self._check_limit()
        if query.area and self._sameness.is_futile:
            self.give_up(CellState.CONTRADICTED)
        if self._sameness.needs_a_control:
            yield from self.confirm_the_area_counts()
        [page] = yield from self.ask([query])
        if page:
            self.take(query, page)
        return page

    def probe(self, query: PageQuery) -> Steps[Page | None]:
        """Fetch a page for the check."""
        self.check.requests += 1
        return (yield from self.fetch(query))

    def confirm_the_area_counts(self) -> Steps[None]:
        """If every area has had the same answer, ask for one that is far away."""
        if not self._sameness.suspect:
            return
        query, page = self._sameness.suspect
        assert query.area
        self._sameness.clear()
        self.check.requests += 1
        far_off = query._replace(area=far_from(query.area), opening=False, optional=True)
        [control] = yield from self.ask([far_off])
        if control and answer_on(control) == answer_on(page):
            self._receipts |= receipts_of([control])
            self.give_up(CellState.IGNORED)

    def give_up(self, state: CellState) -> NoReturn:
        """Any answer may be the wrong one, so a resume asks for them all again."""
        self.doubted |= self._receipts
        raise Contradiction(state)

    def is_twin(self, reading: Reading, query: PageQuery, first: Page) -> Steps[bool]:
        """Whether the search of which this is the first page has the results of the reading."""
        total, _ = answer = answer_on(first)
        if reading.hit_cap or total == CAP or answer != answer_on(reading.pages[0]):
            return False
        last = min(len(reading.ids) // first.size, len(reading.pages) - 1)
        # After a failed request the run is partial, and its resume compares them.
        if reading.failed or not last or (total == len(reading.ids) and total % ROUND):
            return True
        # The total may be rounded, but any other business would shift the last page.
        page = yield from self.fetch(
            query._replace(offset=last * first.size, opening=False, optional=True)
        )
        return page is not None and set(page.ids) == set(reading.pages[last].ids)

    def take(self, query: PageQuery, page: Page) -> None:
        self._sameness.note(query, page)
        self._receipts |= receipts_of([page])
        is_ranked = query._replace(offset=0, optional=False) == self.ranked
        rank, towns = query.offset + 1 if is_ranked else None, set()
        if self.town_map and query.area:
            towns = self.town_map.unlikely_towns(query.area.bounds, page)
        self.results.take(page, TakenPage(page.url, rank, not query.area, tuple(sorted(towns))))

    def side_by_side(self, parts: Iterable[Steps[object]]) -> Steps[None]:
        """One by one under a limit, where pages that are asked for ahead may never be needed."""
        if self.results.room == inf:
            yield from together(parts)
        else:
            for part in parts:
                yield from part

    def another_order(self, query: PageQuery) -> PageQuery:
        return query._replace(sort=next(sort for sort in self.sorts if sort != query.sort))

    def page_through(
        self, query: PageQuery, first: Page, known: Set[str] = frozenset(), *, take: bool = True
    ) -> Steps[Reading]:
        """Read on from the first page. `known` is what earlier passes over the area saw."""
        reading = Reading([first], first.total, set(first.ids))
        size = offset = first.size
        while offset < CAP and reading.pages[-1].rows and not reading.pages[-1].is_cut_off:
            if known:
                # Only a later pass stops early: on the first, far-off rows could make up the count.
                missing = reading.total - len(reading.ids | known)
                end = reading.total
            else:
                # A total may be too low, so a full page is never taken for the last.
                is_full = len(reading.pages[-1].rows) >= size and not reading.failed
                end = max(reading.total, offset if is_full else 0) + 1
                missing = end - offset
            if missing <= 0 or offset >= end:
                break
            if offset < reading.total:
                yield from self._check_limit()
            at_once = min(ceil(min(missing, max(self.results.room, 1)) / size), PAGES_AT_ONCE)
            offsets = range(offset, min(end, CAP), size)[: 1 if self._cutoff else at_once]
            queries = [query._replace(offset=n, optional=n >= reading.total) for n in offsets]
            for each, page in zip(queries, (yield from self.ask(queries)), strict=True):
                if page is None:
                    reading.state = CellState.FAILED
                    self.results.lost += size
                    continue
                if take and page.rows:
                    self.take(each, page)
                reading.pages.append(page)
                reading.ids.update(page.ids)
                reading.total = max(reading.total, page.total)
                reading.hit_cap |= each.offset + len(page.rows) >= CAP
            offset = offsets[-1] + size
        if reading.pages[-1].is_cut_off:
            reading.total, reading.hit_cap = reading.pages[-1].total, False
        return reading

    def read(self, query: PageQuery, first: Page) -> Steps[Reading]:
        """Read an area whose total is under the cap."""
        reading = yield from self.page_through(query, first)
        return (yield from self.complete(query, reading))

    def complete(self, query: PageQuery, reading: Reading) -> Steps[Reading]:
        """Go over an area again, in other orders, until one pass is not all that vouches for it."""
        latest = replace(reading, pages=list(reading.pages), ids=set(reading.ids))
        yield from self._test_for_a_lower_cap(query, reading)
        for sort in [sort for sort in self.sorts if sort != query.sort]:
            # Between two days' pages a business may have moved up, across the page break.
            is_split = not latest.is_of_one_moment
            if (
                reading.failed
                or reading.hit_cap
                or not (is_split or self._is_short(reading, latest))
            ):
                return reading
            # Pages with another total may have other businesses, which would make up the count.
            known = frozenset() if is_split or not latest.has_one_total else reading.ids
            latest = yield from self._pass(query._replace(sort=sort), known)
            agrees = latest.ids == reading.ids
            reading.add(latest)
            # Businesses come and go, but not half of them at once.
            if latest.pages and latest.pages[0].rows and 2 * latest.total >= reading.total:
                reading.total = latest.total
            lacking = reading.total - len(reading.ids)
            if agrees and lacking > 0 and latest.is_steady:
                ratio = reading.total / max(len(reading.ids), latest.pages[0].size)
                self.overstatement = max(self.overstatement or 1, ratio)
                return reading
            if agrees and lacking <= max(2, reading.total // 10):
                # Two orders list the very same businesses, so the total counts the repeats.
                return reading
        if not (reading.failed or reading.hit_cap) and self._is_short(reading, latest):
            reading.state = CellState.SHORT
            self.doubted |= reading.receipts
        return reading

    def _test_for_a_lower_cap(self, query: PageQuery, reading: Reading) -> Steps[None]:
        """A round number that no search has passed may be a cap. Another order then shows more."""
        listed = len(reading.ids)
        if reading.failed or reading.hit_cap or listed < self._most_listed:
            return
        self._most_listed = listed
        if listed not in LIKELY_CAPS or reading.pages[-1].is_cut_off or not reading.is_steady:
            return
        if listed != self._lower_cap:
            page = yield from self.fetch(self.another_order(query)._replace(opening=False))
            if page and len(set(page.ids) - reading.ids) > FAR_OFF * page.size:
                self._lower_cap = listed
        reading.hit_cap = listed == self._lower_cap

    def exhaust(self, query: PageQuery, first: Page) -> Steps[Reading]:
        """Get what other orders and filters can reach in a capped area that can't be split."""
        reading = yield from self.page_through(query, first)
        is_exact = CAP < first.total < EXACT_BELOW
        prices = query.filters.price or PRICES
        variants = [query._replace(sort=sort) for sort in self.sorts if sort != query.sort]
        if len(prices) > 1:
            for price in prices:
                variants.append(query._replace(filters=replace(query.filters, price=(price,))))
        for variant in variants:
            if is_exact and len(reading.ids) == first.total:
                break
            reading.add((yield from self._pass(variant)))
        if not (reading.failed or (is_exact and len(reading.ids) == first.total)):
            reading.state = CellState.CAPPED
        return reading

    def _is_short(self, reading: Reading, latest: Reading) -> bool:
        promised = reading.total
        if self.overstatement and latest.is_steady and latest.total == reading.total:
            promised = int(promised / self.overstatement / 1.1) - 5
        return len(reading.ids) < promised

    def _pass(self, query: PageQuery, known: Set[str] = frozenset()) -> Steps[Reading]:
        first = yield from self.fetch(query)
        if first is None:
            return Reading([], 0, state=CellState.FAILED)
        return (yield from self.page_through(query, first, known))

    def _check_limit(self) -> Steps[None]:
        if self.results.room <= 0:
            # An empty step lets details reject some of the results, which makes room again.
            yield []
        if self.results.room <= 0:
            raise LimitReached
