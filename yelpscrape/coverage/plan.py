"""The plan for one search: which pages to ask for next, given the answers so far.

It depends on the arguments and the answers alone, never on the order in which they arrive.
"""

from dataclasses import replace
from math import ceil, hypot, inf

from yelpscrape.coverage.outcome import Cell, CellRecord, CellState, Coverage
from yelpscrape.coverage.pager import LimitReached, Pager, Steps
from yelpscrape.coverage.results import Results
from yelpscrape.coverage.web.boxes import BoxCover
from yelpscrape.errors import Problem, UnknownPlace, UserError
from yelpscrape.jobs.search import Search
from yelpscrape.places import names as places
from yelpscrape.places.geometry import Area, AreaRecord, Box, Circle, Point
from yelpscrape.sources import Source
from yelpscrape.sources.pages import CAP, MAX_RADIUS, Page, PageQuery
from yelpscrape.utils.text import counted

# The API's rows name only their narrowest categories, so these never show in them.
TOP_CATEGORIES = frozenset(
    "active arts auto beautysvc education eventservices financialservices food health homeservices "
    "hotelstravel localflavor localservices massmedia nightlife pets professional "
    "publicservicesgovt realestate religiousorgs restaurants shopping".split()
)
# API calls for each page's worth of businesses, when the map is split.
USUAL_COST = {"box": 1.5, "place": 2.0}
SHORTFALLS = {
    CellState.CAPPED: Problem(
        "still capped at 240 results", "Narrow the search with a category, query or price."
    ),
    CellState.UNMAPPED: Problem(
        "with results that no map cell returned", "Give the area as a bbox."
    ),
    CellState.SHORT: Problem(
        "short of its total in every order", "Yelp's ranking was shifting: start a fresh run."
    ),
}


def circle_around(box: Box) -> Circle:
    latitude, longitude = box.centre
    widest = Point(min(max(0, box.south), box.north), longitude)
    east, _ = widest.offset_to(Point(widest.latitude, box.east))
    radius = hypot(east, box.size[1] / 2) * 1.01
    return Circle(round(latitude, 7), round(longitude, 7), ceil(radius))


def check_reach(search: Search, source: Source) -> None:
    radius = circle_around(search.bbox).radius if search.bbox else search.radius or 0
    if source.max_radius and radius > source.max_radius and not search.split:
        raise UserError("split=false can't cover this area: one API search reaches 40 km")


class Plan:
    def __init__(
        self, search: Search, source: Source, results: Results, circles: list[Circle]
    ) -> None:
        self.search, self.source, self.results = search, source, results
        self.circles = circles
        self.pager = Pager(results, source.sorts)
        self.area: Area | None = search.bbox
        self.resolved_place: str | None = None
        self.total: int | None = None
        self.towns: list[str] | None = None
        self.square: float | None = None
        self.limited = False
        self.ranked = not search.split or (search.limit or CAP + 1) <= CAP
        # Paging is in order of review count, the one order that holds still between requests.
        self._steady = PageQuery(filters=search.filters)

    def steps(self) -> Steps[None]:
        """Raises UnknownPlace if Yelp answers for somewhere or something else."""
        try:
            yield from self._search()
        except LimitReached:
            self.limited = True

    def coverage(self) -> Coverage:
        cells = self.pager.cells
        shortfalls = []
        for state, (words, next_step) in SHORTFALLS.items():
            if areas := sum(cell.state is state for cell in cells):
                shortfalls.append(Problem(f"{counted(areas, 'area')} {words}", next_step))
        notes = []
        if self.search.sort != "recommended" and not self.ranked:
            notes.append("sort was not applied: it needs split=false, or a limit of up to 240")
        if self.pager.totals_overstated:
            notes.append("Yelp's totals promised more results than it lists in any order")
        return Coverage(
            resolved_place=self.resolved_place,
            total=self.total,
            area=AreaRecord.of(self.area) if self.area else None,
            cells=[CellRecord.of(area, state=state) for area, state in cells if area],
            towns=self.towns,
            square=self.square,
            limited=self.limited or self.results.overflows,
            shortfalls=shortfalls,
            notes=notes,
        )

    def _search(self) -> Steps[None]:
        search = self.search
        query = self._steady._replace(sort=search.sort) if self.ranked else self._steady
        if search.bbox:
            whole = circle_around(search.bbox) if self.source.max_radius else search.bbox
            all_at_once = isinstance(whole, Box) or whole.radius <= MAX_RADIUS
            query = query._replace(area=whole if all_at_once else Circle(*whole.centre, MAX_RADIUS))
        else:
            query = query._replace(radius=search.radius and min(search.radius, MAX_RADIUS))
            all_at_once = not self.source.max_radius or query.radius == search.radius
        page = yield from self._open(query)
        if page and search.radius:
            if not page.centre:
                raise UnknownPlace("Yelp does not say where this place is, so radius can't apply")
            self.area = self.results.area = Circle(*page.centre, search.radius)
            if not self.source.max_radius:
                query = query._replace(area=self.area.bounds)
                page = yield from self._open(query)
        if not page:
            return
        self.total = page.total
        self.area = self.area or page.bounds
        self.pager.ranked = query if self.ranked and all_at_once else None
        self.pager.take(query, page)
        if page.total < CAP and all_at_once:
            yield from self.pager.read(query, page)
            return
        if self.pager.ranked:
            yield from self.pager.page_through(query, page)
        if not search.split:
            self.limited = True
        elif self.source.max_radius:
            yield from self._cover_with_circles(query, page)
        elif self.area:
            yield from BoxCover(self.pager, self._steady, self.area).steps(page)
            if not search.radius:
                yield from self.pager.cross_check(query, page, lambda _row: True)
        else:
            yield from self.pager.exhaust(query, page)

    def _open(self, query: PageQuery) -> Steps[Page | None]:
        """The first page, checked before any of it is kept."""
        [page] = yield [query._replace(opening=True)]
        if page is None:
            self.pager.cells.append(Cell(query.area, CellState.FAILED))
            return None
        if self.search.place and not query.area:
            self.resolved_place = places.resolved(self.search.place, page)
            places.check(self.search.place, page)
        if self.source.ignores_unknown_category and query.filters.category:
            yield from self._check_category(query, page)
        return page

    def _check_category(self, query: PageQuery, page: Page) -> Steps[None]:
        """The API ignores a category that it does not know, and answers as for no category."""
        wanted = set(str(query.filters.category).split(","))
        listed = [each for row in page.rows if isinstance(each := row.get("categories"), list)]
        shown = {str(category["alias"]) for categories in listed for category in categories}
        if shown and not wanted & (shown | TOP_CATEGORIES):
            [control] = yield [
                query._replace(filters=replace(query.filters, category="nosuchcategory"))
            ]
            if control and control.total == page.total and set(control.ids) == set(page.ids):
                raise UnknownPlace(f"Yelp ignored the category {query.filters.category!r}")

    def _cover_with_circles(self, query: PageQuery, page: Page) -> Steps[None]:
        # Imported here: numpy and shapely take longer to load than a small search takes to run.
        from yelpscrape.coverage.api.circles import CircleCover

        if self.area:
            cover = CircleCover(self.pager, self._steady, self.area.centre)
            if page.total >= CAP:
                by_name = Circle(*self.area.centre, query.radius or MAX_RADIUS)
                cover.start_from_circle(
                    query.area if isinstance(query.area, Circle) else by_name, page
                )
        else:
            belongs = places.membership(str(self.search.place), page)
            towns = {places.plain(str(row.get("city") or "")) for row in page.rows if belongs(row)}
            self.towns = sorted(towns)
            cover = CircleCover(self.pager, self._steady, page.centre or Point(0, 0), belongs)
            if not (page.centre and cover.start_from_place(page)):
                yield from self.pager.exhaust(query, page)
                return
        try:
            yield from cover.steps(self.circles)
        finally:
            self.area = self.area or cover.ground.bounds
            footprint = cover.ground.footprint
            self.square = round(footprint.scale, 3) if footprint.square else None
        if not query.area:
            counts = cover.belongs or (lambda row: row["id"] in self.results.taken)
            yield from self.pager.cross_check(query, page, counts)

    def requests_left(self, requests_each: int) -> int:
        """An estimate. `requests_each` is what the details and reviews of one business take."""
        pager, search, total = self.pager, self.search, self.total or 0
        most = min(search.limit or inf, inf if search.split else CAP)
        unseen = total - len(self.results.taken) if pager.unseen is None else pager.unseen
        unseen = max(min(unseen, most - len(self.results.taken)), 0)
        splits = self.source.max_radius and total >= CAP and most > CAP
        cost = USUAL_COST["box" if self.results.area else "place"] if splits else 1
        return ceil(unseen * (cost / self.source.page_size + requests_each))
