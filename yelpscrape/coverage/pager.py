"""Reading one area to its end: its pages, and other orders when those fall short."""

from collections.abc import Callable, Generator, Set
from dataclasses import dataclass, field, replace
from math import ceil
from typing import TypeVar

from yelpscrape.coverage.outcome import Cell, CellState
from yelpscrape.coverage.results import Results
from yelpscrape.items import RawFields
from yelpscrape.sources.pages import CAP, Page, PageQuery

T = TypeVar("T")
# A plan yields the pages that it wants next, and is sent them; a page that failed is None.
Steps = Generator[list[PageQuery], list[Page | None], T]

PAGES_AT_ONCE = 8
PRICES = (1, 2, 3, 4)
# Yelp rounds larger totals.
EXACT_BELOW = 1_000
# With this many businesses in every cell, a cell has no room left for its own.
CROWDED_OUT = 220


class LimitReached(Exception):
    """Unwinds the plan once the search has as many businesses as were asked for."""


@dataclass
class Pass:
    """The pages of one area in one order."""

    pages: list[Page]
    total: int
    ids: set[str] = field(default_factory=set)
    failed: bool = False

    @property
    def steady(self) -> bool:
        """No sign that ranks moved between pages: no repeat, no gap, and one total."""
        sizes = [len(page.rows) for page in self.pages]
        while sizes and not sizes[-1]:
            sizes.pop()
        return (
            sum(sizes) == len(self.ids)
            and all(size == self.pages[0].size for size in sizes[:-1])
            and len({page.total for page in self.pages if page.rows}) <= 1
        )


class Pager:
    def __init__(self, results: Results, sorts: tuple[str, ...]) -> None:
        self.results = results
        self.sorts = sorts
        self.cells: list[Cell] = []
        self.ranked: PageQuery | None = None
        # While the map is being split: a guess at how many businesses are still to come.
        self.unseen: float | None = None
        self.totals_overstated = False

    def fetch(self, query: PageQuery) -> Steps[Page | None]:
        yield from self._check_limit()
        [page] = yield [query]
        if page:
            self.take(query, page)
        return page

    def take(self, query: PageQuery, page: Page) -> None:
        ranked = query._replace(offset=0) == self.ranked
        self.results.take(page, query.offset + 1 if ranked else None)

    def page_through(
        self, query: PageQuery, first: Page, known: Set[str] = frozenset()
    ) -> Steps[Pass]:
        """Read on from the first page. `known` is what earlier passes over the area saw."""
        reading = Pass([first], first.total, set(first.ids))
        offset = first.size
        while offset < min(reading.total, CAP) and reading.pages[-1].rows:
            # Only a second pass stops early: on the first, far-off extras could make up the count.
            missing = reading.total - (len(reading.ids | known) if known else offset)
            if missing <= 0:
                break
            yield from self._check_limit()
            at_once = min(ceil(min(missing, self.results.room) / first.size), PAGES_AT_ONCE)
            offsets = range(offset, min(reading.total, CAP), first.size)[:at_once]
            queries = [query._replace(offset=start) for start in offsets]
            for each, page in zip(queries, (yield queries), strict=True):
                if page is None:
                    reading.failed = True
                    self.results.lost += first.size
                    continue
                self.take(each, page)
                reading.pages.append(page)
                reading.ids.update(page.ids)
                reading.total = max(reading.total, page.total)
            offset = offsets[-1] + first.size
        return reading

    def read(self, query: PageQuery, first: Page) -> Steps[list[Page]]:
        """Read an area that is under the cap."""
        reading = yield from self.page_through(query, first)
        pages, seen, state = list(reading.pages), set(reading.ids), CellState.READ
        others = [sort for sort in self.sorts if sort != query.sort]
        while not reading.failed and len(seen) < reading.total:
            if reading.steady and self.totals_overstated:
                break
            if not others:
                state = CellState.SHORT
                break
            reading = yield from self._pass(query._replace(sort=others.pop(0)), seen)
            pages += reading.pages
            agrees = reading.ids == seen
            seen |= reading.ids
            if agrees and reading.steady:
                self.totals_overstated = True
            elif agrees and reading.total - len(seen) <= max(2, reading.total // 10):
                # Two orders list the very same businesses, so the total counts the repeats.
                break
        self.cells.append(Cell(query.area, CellState.FAILED if reading.failed else state))
        return pages

    def exhaust(self, query: PageQuery, first: Page) -> Steps[list[Page]]:
        """Get what other orders and filters can reach in a capped area that can't be split."""
        reading = yield from self.page_through(query, first)
        pages, seen = list(reading.pages), set(reading.ids)
        exact = CAP < first.total < EXACT_BELOW
        prices = query.filters.price or PRICES
        variants = [query._replace(sort=sort) for sort in self.sorts if sort != query.sort]
        if len(prices) > 1:
            variants += [
                query._replace(filters=replace(query.filters, price=(price,))) for price in prices
            ]
        for variant in variants:
            if exact and len(seen) == first.total:
                break
            reading = yield from self._pass(variant)
            pages += reading.pages
            seen |= reading.ids
        whole = exact and len(seen) == first.total
        self.cells.append(Cell(query.area, CellState.READ if whole else CellState.CAPPED))
        return pages

    def cross_check(
        self, query: PageQuery, first: Page, counts: Callable[[RawFields], bool]
    ) -> Steps[None]:
        """A capped search whose cells held less than the cap is read itself, to see why."""
        mapped = self.results.taken | self.results.outside
        if len(mapped) >= CAP or any(cell.state != CellState.READ for cell in self.cells):
            return
        reading = yield from self.page_through(query, first)
        rows = [row for page in reading.pages for row in page.rows]
        if len(rows) > 0.9 * CAP and any(row["id"] not in mapped and counts(row) for row in rows):
            self.cells.append(Cell(query.area, CellState.UNMAPPED))

    def _pass(self, query: PageQuery, known: Set[str] = frozenset()) -> Steps[Pass]:
        first = yield from self.fetch(query)
        if first is None:
            return Pass([], 0, failed=True)
        return (yield from self.page_through(query, first, known))

    def _check_limit(self) -> Steps[None]:
        if self.results.room <= 0:
            # An empty step lets details reject some of the results, which makes room again.
            yield []
        if self.results.room <= 0:
            raise LimitReached
