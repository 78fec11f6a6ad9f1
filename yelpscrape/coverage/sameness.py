"""Signs that Yelp gives the same businesses, whichever area it is asked for."""

from yelpscrape.jobs.search import Filters
from yelpscrape.places.geometry import Area, Circle
from yelpscrape.sources.pages import Page, PageQuery

# With this many areas and one answer, it is time for a control.
TELLING_AREAS = 4
# Where a place has fewer results, Yelp looks farther than it is asked to, so answers may be alike.
FEW = 50
# Businesses that serve an area have been seen 4 degrees from it.
FAR_DEGREES = 10
# A plan is given up when its pages with rows exceed the fewest that could list them by this much.
MOST_PAGES_EACH, SPARE_PAGES = 25, 400

type Answer = tuple[int, frozenset[str]]


def answer_on(page: Page) -> Answer:
    # With min_reviews, `total` is only a guess from the rows.
    return page.yelps_total, frozenset(page.ids)


def far_from(area: Area) -> Area:
    """As large, and of the same kind, but towards the equator."""
    shift = -FAR_DEGREES if area.centre.latitude > 0 else FAR_DEGREES
    if isinstance(area, Circle):
        return area._replace(latitude=area.latitude + shift)
    return area._replace(south=area.south + shift, north=area.north + shift)


class Sameness:
    def __init__(self) -> None:
        # The first search of an area and its page, until some answer shows that the area counts.
        self.suspect: tuple[PageQuery, Page] | None = None
        self._is_cleared = False
        self._areas: set[Area] = set()
        self._firsts: dict[tuple[str, Filters], frozenset[str]] = {}
        self._ids: set[str] = set()
        self._pages = self._page_size = 0

    @property
    def needs_a_control(self) -> bool:
        return bool(self.suspect) and len(self._areas) >= TELLING_AREAS

    @property
    def is_futile(self) -> bool:
        """Whether pages go on repeating the same few businesses."""
        fewest = len(self._ids) / max(self._page_size, 1)
        return self._pages > MOST_PAGES_EACH * fewest + SPARE_PAGES

    def note(self, query: PageQuery, page: Page) -> None:
        self._ids.update(page.ids)
        self._pages += bool(page.rows)
        self._page_size = page.size
        if not query.area and answer_on(page)[0] < FEW and not query.offset:
            self.clear()
        if self._is_cleared or query.offset or not query.area:
            return
        self._areas.add(query.area)
        self.suspect = self.suspect or (query, page)
        total, ids = answer_on(page)
        in_this_order = self._firsts.setdefault((query.sort, query.filters), ids)
        # Businesses without a storefront may all serve every part of the ground.
        has_storefronts = sum(bool(row.get("street")) for row in page.rows) > 1
        if total != answer_on(self.suspect[1])[0] or ids != in_this_order or not has_storefronts:
            self.clear()

    def clear(self) -> None:
        self.suspect, self._is_cleared = None, True
