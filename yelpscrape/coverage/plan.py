"""The plan for one search: which pages to ask for next, given the answers so far.

It depends on the arguments and the answers alone, never on the order in which they arrive.
"""

from collections import defaultdict
from dataclasses import replace
from math import ceil, hypot
from typing import TYPE_CHECKING

from yelpscrape.coverage.categories import check_category
from yelpscrape.coverage.filters import check_filters
from yelpscrape.coverage.forecast import Forecast, forecast
from yelpscrape.coverage.journal import Journal
from yelpscrape.coverage.outcome import Cell, CellRecord, CellState, Contradiction, Coverage
from yelpscrape.coverage.pager import LimitReached, Pager
from yelpscrape.coverage.results import Results
from yelpscrape.coverage.steps import Steps
from yelpscrape.errors import Problem, UnknownPlace, UserError
from yelpscrape.jobs.search import CAP, Search
from yelpscrape.places import answers, gazetteer
from yelpscrape.places.geometry import Area, AreaRecord, Box, Circle, Point
from yelpscrape.places.membership import Kind, Membership
from yelpscrape.places.names import TypedPlace, read_place, split_places
from yelpscrape.places.scope import Scope
from yelpscrape.places.shape import Shape
from yelpscrape.sources import Source
from yelpscrape.sources.pages import MAX_RADIUS, Page, PageQuery
from yelpscrape.utils.digests import canonical_digest
from yelpscrape.utils.text import counted

# These load numpy and shapely, so they are imported only when there is ground to cover.
if TYPE_CHECKING:
    from yelpscrape.coverage.covering import Opening
    from yelpscrape.coverage.target import Target
    from yelpscrape.coverage.understanding import Understanding

SHORTFALLS = {
    CellState.CAPPED: Problem(
        "still capped at 240 results", "Narrow the search with a category, query or price."
    ),
    CellState.UNMAPPED: Problem("with results that no map cell returned"),
    CellState.SHORT: Problem("short of its total in every order"),
    CellState.CONTRADICTED: Problem("where Yelp's answers contradict each other"),
    CellState.IGNORED: Problem(
        "that Yelp ignored: it lists the same businesses for one far away",
        "Only Yelp's own first 240 can be had, with split=false.",
    ),
}


def circle_around(box: Box) -> Circle:
    latitude, longitude = box.centre
    widest = Point(min(max(0, box.south), box.north), longitude)
    east, _ = widest.offset_to(Point(widest.latitude, box.east))
    radius = hypot(east, box.size[1] / 2) * 1.01
    return Circle(round(latitude, 7), round(longitude, 7), ceil(radius))


def check_search(search: Search, source: Source) -> None:
    """Raises UserError for a search that is known to be impossible before any request."""
    radius = circle_around(search.area.bounds).radius if search.area else search.radius or 0
    if source.max_radius and radius > source.max_radius and not search.split:
        raise UserError("split=false can't cover this area: one API search reaches 40 km")
    source.check_filters(search.filters)


class Plan:
    def __init__(
        self, search: Search, source: Source, journals: defaultdict[int, Journal] | None = None
    ) -> None:
        """`journals` has one for each of the search's places, by its number."""
        self.search, self.source = search, source
        self.journals = defaultdict(Journal) if journals is None else journals
        self.results = Results(search.limit, Scope(), search.filters)
        self.pager = Pager(self.results, source.sorts)
        self.total: int | None = None
        # Of the total, those that min_reviews should leave unread.
        self._spared = 0
        self._area: Area | None = None
        self._resolved_place: str | None = None
        self._understood_as: str | None = None
        self._square: float | None = None
        self._limited = False
        self._is_checked = False
        self._doubts_filters = True
        self._doubts_category = source.ignores_unknown_category and bool(search.filters.category)
        # Paging is in order of review count, the one order that holds still between requests.
        self._steady = PageQuery(filters=search.filters)

    def steps(self, aliases: str | None = None) -> Steps[None]:
        """`aliases` are those of the search's categories, if Yelp's list has confirmed them.

        Raises UnknownPlace if the place is not understood, or Yelp answers for another.
        """
        search = self.search
        if aliases:
            self._steady = PageQuery(filters=replace(search.filters, category=aliases))
            self._doubts_category = False
        try:
            if search.area or search.radius:
                yield from self._search_area()
            elif search.is_ranked:
                yield from self._search_ranking()
            else:
                yield from self._search_places()
            yield from self._check_filters_late()
        except LimitReached:
            self._limited = True

    def _check_filters_late(self) -> Steps[None]:
        """For a search whose first page was empty, though the map was not."""
        filters = self._steady.filters
        if (
            self._doubts_filters
            and self.results.taken
            and self._area
            and (filters.attributes or filters.open_now)
        ):
            area = circle_around(self._area.bounds) if self.source.max_radius else self._area.bounds
            if isinstance(area, Circle):
                area = area._replace(radius=min(area.radius, MAX_RADIUS))
            yield from self._open(self._steady._replace(area=area))

    def coverage(self) -> Coverage:
        cells, scope = self.pager.cells, self.results.scope
        shortfalls = []
        for state, (words, next_step) in SHORTFALLS.items():
            if areas := sum(cell.state is state for cell in cells):
                shortfalls.append(Problem(f"{counted(areas, 'area')} {words}", next_step))
        notes = []
        if self.search.sort != "recommended" and not self.search.is_ranked:
            notes.append("sort was not applied: it needs split=false, or a limit of up to 240")
        if self.pager.overstatement:
            notes.append("Yelp's totals promised more results than it lists in any order")
        # What Yelp means by a name shifts a little from run to run, so that area is left out.
        fixed_areas = scope.areas if self.search.area else ()
        return Coverage(
            resolved_place=self._resolved_place,
            understood_as=self._understood_as,
            scope=canonical_digest([fixed_areas, scope.places, self.search.is_ranked]),
            total=self.total,
            area=AreaRecord.of(self._area) if self._area else None,
            cells=[CellRecord.of(area, state=state) for area, state in cells if area],
            square=self._square,
            limited=self._limited or self.results.overflows,
            check=self.pager.check if self._is_checked else None,
            requests=self.pager.requests,
            is_repeat=self._is_repeat,
            shortfalls=shortfalls,
            notes=notes,
        )

    def forecast(self) -> Forecast | None:
        """Of the whole search, as it now looks. None before the first answer."""
        if self.total is None:
            return None
        search, pager, taken = self.search, self.pager, len(self.results.taken)
        unseen = (
            self.total - self._spared - taken - len(self.results.left_out)
            if pager.unseen is None
            else pager.unseen
        )
        wanted = taken + max(unseen, 0)
        is_split = not search.is_ranked and (
            self.total >= CAP or len(pager.cells) > 1 or bool(pager.unseen)
        )
        made = forecast(
            search, self.source, wanted, wanted, is_split=is_split, is_repeat=self._is_repeat
        )
        made.requests = max(made.requests, pager.requests)
        # A name's total says nothing of what lies beyond the area that Yelp means by it.
        is_bounded = search.area or search.radius or self._is_repeat
        made.at_least = not search.is_ranked and (self.total == CAP or not is_bounded)
        return made

    @property
    def _is_repeat(self) -> bool:
        return any(journal.known for journal in self.journals.values())

    def _add_total(self, first: Page) -> None:
        self.total = (self.total or 0) + first.yelps_total
        self._spared += max(first.yelps_total - first.total, 0)

    def _search_ranking(self) -> Steps[None]:
        """Yelp's own list for a name, unfiltered."""
        typed = read_place(str(self.search.place))
        query = self._steady._replace(sort=self.search.sort)
        page = yield from self._open(query, typed)
        if not page:
            return
        answers.check_town(typed, page.place, page.rows)
        # Only to mark those that name the place, which needs no place data.
        names = Membership(Kind.TOWN, names=frozenset(typed.names[:1]), towns_outside=frozenset())
        self.results.scope = Scope(places=(names,), keeps_all=True)
        self._understood_as = f"Yelp's own ranking for {typed.text!r}"
        self._area = page.bounds
        self._limited = not (yield from self._read_ranking(query, page))

    def _read_ranking(self, query: PageQuery, page: Page) -> Steps[bool]:
        """Returns whether it listed all that there is."""
        self._add_total(page)
        self.pager.ranked = query
        self.pager.take(query, page)
        if page.total >= CAP:
            return (yield from self.pager.page_through(query, page)).pages[-1].is_cut_off
        reading = yield from self.pager.read(query, page)
        self.pager.cells.append(Cell(query.area, reading.state))
        return not reading.hit_cap

    def _search_area(self) -> Steps[None]:
        search = self.search
        opened = yield from (self._open_radius() if search.radius else self._open_fixed_area())
        if not opened:
            return
        area, query, searched, page = opened
        self.results.scope = Scope(areas=(area,), keeps_all=search.nearby)
        self._area = area.bounds if isinstance(area, Shape) else area
        is_at_once = not isinstance(searched, Circle) or _reach_of(area) <= MAX_RADIUS
        if search.is_ranked and is_at_once:
            if (yield from self._read_ranking(query, page)):
                return
            if not search.split:
                self._limited = True
                return
        else:
            self._add_total(page)
            self.pager.take(query, page)

        from yelpscrape.coverage.covering import Opening
        from yelpscrape.coverage.target import Target, outline_of

        yield from self._cover(
            0, self._steady, Target(outline_of(area)), Opening(query, searched, page)
        )
        if self._map_is_unsound and not query.area:
            yield from self.pager.page_through(query, page)

    def _first_query(self) -> PageQuery:
        return (
            self._steady._replace(sort=self.search.sort) if self.search.is_ranked else self._steady
        )

    def _open_fixed_area(self) -> Steps[tuple[Area | Shape, PageQuery, Area, Page] | None]:
        """The wanted area; then the first search, what that covers, and its first page."""
        area = self.search.area
        assert area
        self._understood_as = (
            f"the polygons of {self.search.within}" if self.search.shape else "the box"
        )
        searched: Area = area.bounds
        if self.source.max_radius:
            circle = circle_around(area.bounds)
            searched = circle._replace(radius=min(circle.radius, MAX_RADIUS))
        query = self._first_query()._replace(area=searched)
        page = yield from self._open(query)
        return (area, query, searched, page) if page else None

    def _open_radius(self) -> Steps[tuple[Area | Shape, PageQuery, Area, Page] | None]:
        radius, typed = self.search.radius or 0, read_place(str(self.search.place))
        query = self._first_query()._replace(radius=min(radius, MAX_RADIUS))
        page = yield from self._open(query, typed)
        if not page:
            return None
        answers.check_town(typed, page.place, page.rows)
        if not page.centre:
            raise UnknownPlace("Yelp does not say where this place is, so radius can't apply")
        area = Circle(*page.centre, radius)
        centre = f"{self._resolved_place or typed.text} ({area.latitude:.4f}, {area.longitude:.4f})"
        self._understood_as = f"{radius / 1_000:g} km around {centre}"
        if self.source.max_radius:
            return area, query, area._replace(radius=min(radius, MAX_RADIUS)), page
        query = query._replace(area=area.bounds)
        page = yield from self._open(query)
        return (area, query, area.bounds, page) if page else None

    def _search_places(self) -> Steps[None]:
        from yelpscrape.coverage.understanding import understand

        typed_places = split_places(str(self.search.place))
        known_places = [gazetteer.look_up(typed) for typed in typed_places]
        places: list[Understanding] = []
        for typed, known in zip(typed_places, known_places, strict=True):
            query = self._steady._replace(place=typed.for_yelp)
            # Yelp's answer for a known place must be from its state, though that was not typed.
            states = tuple(known.membership.states) if known else ()
            expected = typed._replace(codes=states) if len(states) == 1 else typed
            page = yield from self._open(query._replace(optional=bool(known)), expected)
            if not page:
                return
            self._add_total(page)
            earlier = self.journals[len(places)].known
            is_mapped = bool(earlier and not earlier.has_roaming)
            place = yield from understand(
                self.pager,
                typed,
                known,
                query,
                page,
                is_mapped=is_mapped,
                lists_postcodes=self.source.lists_whole_addresses,
            )
            places.append(place)

        self._understood_as = "; ".join(place.line for place in places)
        memberships = tuple(place.membership for place in places if place.membership)
        areas = tuple(place.area for place in places if place.area and not place.membership)
        is_told = all(place.membership or place.area for place in places)
        self.results.scope = Scope(areas, memberships, self.search.nearby) if is_told else Scope()
        for place in places:
            for page in place.reading.pages:
                if page.rows:
                    self.pager.take(place.query, page)
        for number, place in enumerate(places):
            yield from self._search_place(number, place)

    def _search_place(self, number: int, place: Understanding) -> Steps[None]:
        pager, first = self.pager, place.reading.pages[0]
        is_whole_list = place.reading.total < CAP and not place.reading.hit_cap
        if not (place.is_paged or place.target):
            place.reading, place.is_paged = (
                (yield from pager.page_through(place.query, first)),
                True,
            )
        if place.is_paged and is_whole_list:
            yield from pager.complete(place.query, place.reading)
        if not place.target:
            state = CellState.CAPPED if place.reading.hit_cap else place.reading.state
            pager.cells.append(Cell(place.area, state))
            self._area = self._area or place.area
            return
        yield from self._cover(number, place.query, place.target, place)
        # The map may not return a business without a storefront.
        if not place.is_paged and (self.results.has_seen_no_storefront or self._map_is_unsound):
            yield from pager.page_through(place.query, first)

    @property
    def _map_is_unsound(self) -> bool:
        unsound = (CellState.UNMAPPED, CellState.CONTRADICTED, CellState.IGNORED)
        return any(cell.state in unsound for cell in self.pager.cells)

    def _open(self, query: PageQuery, typed: TypedPlace | None = None) -> Steps[Page | None]:
        """A first page, checked before any of it is kept."""
        [page] = yield from self.pager.ask([query._replace(opening=True)])
        if page is None:
            self.pager.cells.append(Cell(query.area, CellState.FAILED))
            return None
        if typed:
            resolved = answers.resolved(typed, page.place, page.rows)
            self._resolved_place = "; ".join(filter(None, (self._resolved_place, resolved))) or None
            answers.check_region(typed, page.place, page.rows)
        if self._doubts_category:
            yield from check_category(self.pager, query, page)
        if self._doubts_filters and page.rows:
            self._doubts_filters = False
            yield from check_filters(
                self.pager,
                query._replace(opening=True),
                page,
                can_widen=bool(self.source.max_radius),
            )
        return page

    def _cover(
        self, number: int, query: PageQuery, target: Target, start: Understanding | Opening
    ) -> Steps[None]:
        from yelpscrape.coverage.covering import Covering

        covering = Covering(self.pager, query, target, start, self.journals[number])
        self._is_checked = True
        try:
            yield from covering.with_circles() if self.source.max_radius else covering.with_boxes()
            yield from self.pager.confirm_the_area_counts()
        except Contradiction as contradiction:
            self.pager.cells.append(Cell(None, contradiction.state))
        finally:
            self._square = covering.square
            if not (self.search.area or self.search.radius):
                self._area = (
                    covering.bounds.joined(self._area.bounds) if self._area else covering.bounds
                )


def _reach_of(area: Area | Shape) -> int:
    return area.radius if isinstance(area, Circle) else circle_around(area.bounds).radius
