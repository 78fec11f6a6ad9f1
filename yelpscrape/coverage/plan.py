"""The plan for one search: which pages to ask for next, given the answers so far.

It depends on the arguments and the answers alone, never on the order in which they arrive.
"""

from contextlib import suppress
from math import ceil, hypot, inf

from yelpscrape.coverage.pager import Cell, LimitReached, Pager, Steps
from yelpscrape.coverage.web.boxes import BoxCover
from yelpscrape.errors import UnknownPlace, UserError
from yelpscrape.jobs.arguments import Search
from yelpscrape.places import names as places
from yelpscrape.places.geometry import Area, Box, Circle, Point
from yelpscrape.sources import Source
from yelpscrape.sources.pages import CAP, MAX_RADIUS, Page, PageQuery

# The API's rows name only their narrowest categories, so these never show in them.
TOP_CATEGORIES = frozenset(
    "active arts auto beautysvc education eventservices financialservices food health homeservices "
    "hotelstravel localflavor localservices massmedia nightlife pets professional "
    "publicservicesgovt realestate religiousorgs restaurants shopping".split()
)
# API calls for each page's worth of businesses, when the map is split.
USUAL_COST = {"box": 1.5, "place": 2.0}


def circle_around(box: Box) -> Circle:
    latitude, longitude = box.centre
    widest = Point(min(max(0, box.south), box.north), longitude)
    east, _ = widest.offset_to(Point(widest.latitude, box.east))
    radius = hypot(east, box.size[1] / 2) * 1.01
    return Circle(round(latitude, 7), round(longitude, 7), ceil(radius))


def check_reach(search: Search, source: str) -> None:
    radius = circle_around(search.bbox).radius if search.bbox else search.radius or 0
    if source == "api" and radius > MAX_RADIUS and not search.split:
        raise UserError("split=false can't cover this area: one API search reaches 40 km")


class Plan:
    def __init__(self, search: Search, source: Source, circles: list[Circle]) -> None:
        self.search, self.on_api = search, source.name == "api"
        self.circles = circles
        self.pager = Pager(search, source.sorts)
        self.area: Area | None = search.bbox
        self.resolved_place: str | None = None
        self.total: int | None = None
        self.towns: list[str] | None = None
        self.square: float | None = None
        self._page_size = 1
        self.stopped_at_cap = False
        self.ranked = not search.split or (search.limit or CAP + 1) <= CAP
        # Paging is in order of review count, the one order that holds still between requests.
        self._steady = PageQuery(price=search.price, category=search.category)

    def steps(self) -> Steps[None]:
        """Raises UnknownPlace if Yelp answers for somewhere or something else."""
        with suppress(LimitReached):
            yield from self._search()

    def _search(self) -> Steps[None]:
        search = self.search
        query = self._steady._replace(sort=search.sort) if self.ranked else self._steady
        if search.bbox:
            whole = circle_around(search.bbox) if self.on_api else search.bbox
            all_at_once = isinstance(whole, Box) or whole.radius <= MAX_RADIUS
            query = query._replace(area=whole if all_at_once else Circle(*whole.centre, MAX_RADIUS))
        else:
            query = query._replace(radius=search.radius and min(search.radius, MAX_RADIUS))
            all_at_once = not self.on_api or query.radius == search.radius
        page = yield from self._open(query)
        if page and search.radius:
            if not page.centre:
                raise UnknownPlace("Yelp does not say where this place is, so radius can't apply")
            self.area = self.pager.area = Circle(*page.centre, search.radius)
            if not self.on_api:
                query = query._replace(area=self.area.bounds)
                page = yield from self._open(query)
        if not page:
            return
        self.total, self._page_size = page.total, page.size
        self.area = self.area or page.bounds
        self.pager.ranked = query if self.ranked and all_at_once else None
        self.pager.take(query, page)
        if page.total < CAP and all_at_once:
            yield from self.pager.read(query, page)
            return
        if self.pager.ranked:
            yield from self.pager.page_through(query, page)
        if not search.split:
            self.stopped_at_cap = True
        elif self.on_api:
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
            self.pager.cells.append(Cell(query.area, "failed"))
            return None
        if self.search.place and not query.area:
            self.resolved_place = places.resolved(self.search.place, page)
            places.check(self.search.place, page)
        if self.on_api and query.category:
            yield from self._check_category(query, page)
        return page

    def _check_category(self, query: PageQuery, page: Page) -> Steps[None]:
        """The API ignores a category that it does not know, and answers as for no category."""
        wanted = set(str(query.category).split(","))
        listed = [row["categories"] for row in page.rows if isinstance(row.get("categories"), list)]
        shown = {str(category["alias"]) for categories in listed for category in categories}
        if shown and not wanted & (shown | TOP_CATEGORIES):
            [control] = yield [query._replace(category="nosuchcategory")]
            if control and control.total == page.total and set(control.ids) == set(page.ids):
                raise UnknownPlace(f"Yelp ignored the category {query.category!r}")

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
            counts = cover.belongs or (lambda row: row["id"] in self.pager.taken)
            yield from self.pager.cross_check(query, page, counts)

    def requests_left(self, requests_each: int) -> int:
        """An estimate. `requests_each` is what the details and reviews of one business take."""
        pager, search, total = self.pager, self.search, self.total or 0
        most = min(search.limit or inf, inf if search.split else CAP)
        unseen = total - len(pager.taken) if pager.unseen is None else pager.unseen
        unseen = max(min(unseen, most - len(pager.taken)), 0)
        splits = self.on_api and total >= CAP and most > CAP
        cost = USUAL_COST["box" if pager.area else "place"] if splits else 1
        return ceil(unseen * (cost / self._page_size + requests_each))
