"""Covering ground on the web, where a search takes a box and rows may have no position."""

from dataclasses import dataclass, field

import shapely
from shapely.geometry.base import BaseGeometry

from yelpscrape.coverage.outcome import Cell, CellState
from yelpscrape.coverage.pager import CROWDED_OUT, Pager
from yelpscrape.coverage.reading import Reading, Receipts, receipts_of
from yelpscrape.coverage.results import without_storefront
from yelpscrape.coverage.steps import Steps
from yelpscrape.coverage.target import Target
from yelpscrape.jobs.search import CAP
from yelpscrape.places.geometry import Area, Box, Circle
from yelpscrape.sources.pages import Page, PageQuery, review_count

SMALLEST_METRES = 25
# A guess at what a capped box holds, for the progress line.
USUAL_CAPPED = 500
# A box under the cap is split all the same if this many of its results should be unwanted.
MOST_UNWANTED = 80
# In square degrees. Addresses round a box to a millionth of a degree.
SPECK = 1e-12


@dataclass(eq=False)
class Searched:
    """A search of the web, and what it returned."""

    query: PageQuery
    # None for the search by name.
    box: Box | None
    # None for a search that was only sampled.
    state: CellState | None
    ids: set[str] = field(default_factory=set)
    # Those with a storefront that are members of the place, and those that are not.
    members: set[str] = field(default_factory=set)
    outsiders: set[str] = field(default_factory=set)
    # Whether any is a member, though it may have too few reviews.
    is_on_the_place: bool = False
    total: int = 0
    # Its first page, without the rows.
    stamp: Page = field(default_factory=lambda: Page([], 0, 1))
    receipts: Receipts = field(default_factory=dict)


def parts_of(ground: BaseGeometry) -> list[Box]:
    """The bounds of each piece."""
    return [Box(*part.bounds) for part in shapely.get_parts(ground) if part.area > SPECK]


class BoxCover:
    """Quarters every capped box. A capped box costs one page."""

    def __init__(self, pager: Pager, query: PageQuery, target: Target, chosen: list[Area]) -> None:
        """It adds each box that it reads to `chosen`, for a later release's plan to start from."""
        self.pager, self.query, self.target = pager, query, target
        self.wanted = target.outline
        self.searches: list[Searched] = []
        # By how much of its size each search is widened, once Yelp has covered less than a box.
        self.overlap = 0.0
        self.earlier_probes = pager.check.requests
        self._chosen = chosen
        self._read: BaseGeometry = shapely.Polygon()
        self._newly_read: list[BaseGeometry] = []
        self._inherited: BaseGeometry = shapely.Polygon()
        self._waiting = 0

    @property
    def leaves(self) -> list[Searched]:
        return [searched for searched in self.searches if searched.state]

    @property
    def cells(self) -> list[Cell]:
        return [Cell(each.box, each.state) for each in self.searches if each.state]

    @property
    def read(self) -> BaseGeometry:
        if self._newly_read:
            self._read, self._newly_read = shapely.union_all([self._read, *self._newly_read]), []
        return self._read

    def has_read(self, box: Box) -> bool:
        outline = shapely.box(*box)
        return bool(outline.difference(self.read).area <= 1e-4 * outline.area)

    def is_far_wider(self, box: Box) -> bool:
        """Whether it reaches beyond the target all round, as the wide box of a small town does."""
        return bool(shapely.box(*box).contains_properly(self.target.outline.envelope))

    def inherit(self, areas: list[Area]) -> Steps[None]:
        """Read the boxes that another plan had chosen, as they are paid for."""
        for area in areas:
            query = self.query._replace(area=area)
            page = yield from self.pager.fetch(query)
            if page and page.total < CAP:
                yield from self.read_box(query, area.bounds, page)
        self._inherited = self.read

    def cover(
        self, whole: Box, query: PageQuery | None = None, page: Page | None = None
    ) -> Steps[None]:
        """Read the wanted part of a box, going on from its first page if that is given."""
        box = whole if page else self._wanted_part(whole)
        if not box:
            return
        if not (query and page):
            query = self.query_for(box)
            page = yield from self.pager.fetch(query)
        if page is None:
            self.record(query, box, [], CellState.FAILED)
        elif not (yield from self._try_to_read(query, box, page)):
            yield from self._split(query, box, page)

    def want(self, box: Box) -> Steps[None]:
        """Read more ground."""
        self.wanted = shapely.union(self.wanted, shapely.box(*box))
        yield from self.cover(box)

    def query_for(self, box: Box) -> PageQuery:
        wide, high = (box.east - box.west) * self.overlap, (box.north - box.south) * self.overlap
        area = Box(box.west - wide, box.south - high, box.east + wide, box.north + high)
        return self.query._replace(area=area)

    def read_box(self, query: PageQuery, box: Box, page: Page) -> Steps[bool]:
        """False if its pages ran on to the cap after all."""
        if box not in self._chosen:
            self._chosen.append(box)
        reading = yield from self.pager.read(query, page)
        self.record(query, box, reading.pages, None if reading.hit_cap else reading.state)
        return not reading.hit_cap

    def record_reading(self, query: PageQuery, box: Box, reading: Reading) -> None:
        self.record(query, box, reading.pages, reading.state)

    def record(
        self, query: PageQuery, box: Box | None, pages: list[Page], state: CellState | None
    ) -> Searched:
        searched = Searched(query, box, state, receipts=receipts_of(pages))
        membership = self.target.membership
        for page in pages:
            searched.ids.update(page.ids)
            for key, row, roams in zip(page.ids, page.rows, without_storefront(page), strict=True):
                verdict = (
                    membership.judge(row) if membership else self.pager.results.scope.judge(row)
                )
                searched.is_on_the_place |= bool(verdict) and not roams
                if review_count(row) < query.filters.min_reviews:
                    # It may lie beyond where a box's pages were cut off.
                    searched.outsiders.add(key)
                elif verdict is not None and not roams:
                    (searched.members if verdict else searched.outsiders).add(key)
        if pages:
            first = pages[0]
            searched.total = first.total
            searched.stamp = Page([], 0, 1, fetched_at=first.fetched_at, day=first.day)
        self.searches.append(searched)
        if state and box:
            self._newly_read.append(shapely.box(*box))
        return searched

    def start_again(self, overlap: float) -> None:
        """Take back every box, to read the ground again with searches that overlap."""
        self.overlap = overlap
        self._read, self._newly_read = shapely.Polygon(), []
        self._inherited = shapely.Polygon()
        for searched in self.searches:
            searched.state = None

    def _wanted_part(self, box: Box) -> Box | None:
        part = shapely.box(*box).intersection(self.wanted).difference(self._inherited)
        pieces = parts_of(part.buffer(0))
        if not pieces:
            return None
        wests, souths, easts, norths = zip(*pieces, strict=True)
        bounds = Box(min(wests), min(souths), max(easts), max(norths))
        # What is left between inherited boxes, for rounding.
        return bounds if self._inherited.is_empty or part.buffer(-2e-6).area else None

    def _try_to_read(self, query: PageQuery, box: Box, page: Page) -> Steps[bool]:
        outline = shapely.box(*box)
        unwanted = 1 - outline.intersection(self.wanted).area / outline.area
        if page.total < CAP and page.total * unwanted <= MOST_UNWANTED:
            return (yield from self.read_box(query, box, page))
        self.record(query, box, [page], None)
        return False

    def _split(self, query: PageQuery, whole: Box, first: Page) -> Steps[None]:
        if max(whole.size) <= SMALLEST_METRES:
            self.record_reading(query, whole, (yield from self.pager.exhaust(query, first)))
            return
        quarters = [quarter for half in whole.halves() for quarter in half.halves()]
        capped: list[tuple[PageQuery, Box, Page]] = []
        for box in filter(None, map(self._wanted_part, quarters)):
            query = self.query_for(box)
            page = yield from self.pager.fetch(query)
            if page is None:
                self.record(query, box, [], CellState.FAILED)
            elif not (yield from self._try_to_read(query, box, page)):
                capped.append((query, box, page))
        is_hopeless = len(capped) > 1 and (yield from self._crowded_out(capped[0], capped[1]))
        self._waiting += len(capped)
        for query, box, page in capped:
            self.pager.unseen = self._waiting * USUAL_CAPPED
            self._waiting -= 1
            if is_hopeless:
                self.record_reading(query, box, (yield from self.pager.exhaust(query, page)))
            else:
                yield from self._split(query, box, page)

    def _crowded_out(
        self, one: tuple[PageQuery, Box, Page], other: tuple[PageQuery, Box, Page]
    ) -> Steps[bool]:
        """Whether businesses that serve the whole area fill even an empty spot of it."""
        query, box, page = one
        if 2 * len(set(page.ids) & set(other[2].ids)) <= len(page.ids):
            return False
        spot = yield from self.pager.fetch(query._replace(area=Circle(*box.centre, 1).bounds))
        return spot is None or spot.total >= CROWDED_OUT
