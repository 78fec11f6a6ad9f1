"""Covering an area on the web, where a search takes a box and rows have no coordinates."""

from yelpscrape.coverage.outcome import Cell, CellState
from yelpscrape.coverage.pager import CROWDED_OUT, Pager, Steps
from yelpscrape.places.geometry import Area, Box, Circle, Point
from yelpscrape.sources.pages import CAP, Page, PageQuery

SMALLEST_METRES = 25
# A guess at what a capped box holds, for the progress line.
USUAL_CAPPED = 500


class BoxCover:
    """Quarters every capped box. A capped box costs one page, and no two boxes overlap."""

    def __init__(self, pager: Pager, query: PageQuery, area: Area) -> None:
        self.pager, self.query, self.area = pager, query, area
        self._waiting = 0

    def steps(self, first: Page) -> Steps[None]:
        yield from self._split(self.query._replace(area=self.area.bounds), self.area.bounds, first)

    def _split(self, query: PageQuery, whole: Box, first: Page) -> Steps[None]:
        if max(whole.size) <= SMALLEST_METRES:
            yield from self.pager.exhaust(query, first)
            return
        boxes = [quarter for half in whole.halves() for quarter in half.halves()]
        opened: list[tuple[PageQuery, Box, Page]] = []
        for box in filter(self._wanted, boxes):
            query = self.query._replace(area=box)
            page = yield from self.pager.fetch(query)
            if page is None:
                self.pager.cells.append(Cell(box, CellState.FAILED))
            elif page.total < CAP:
                yield from self.pager.read(query, page)
            else:
                opened.append((query, box, page))
        hopeless = len(opened) > 1 and (yield from self._crowded_out(opened[0], opened[1]))
        self._waiting += len(opened)
        for query, box, page in opened:
            self.pager.unseen = self._waiting * USUAL_CAPPED
            self._waiting -= 1
            yield from (
                self.pager.exhaust(query, page) if hopeless else self._split(query, box, page)
            )

    def _wanted(self, box: Box) -> bool:
        latitude, longitude = self.area.centre
        nearest = Point(
            min(max(latitude, box.south), box.north), min(max(longitude, box.west), box.east)
        )
        return self.area.holds(nearest)

    def _crowded_out(
        self, one: tuple[PageQuery, Box, Page], other: tuple[PageQuery, Box, Page]
    ) -> Steps[bool]:
        """Whether businesses that serve the whole area fill even an empty spot of it."""
        query, box, page = one
        if 2 * len(set(page.ids) & set(other[2].ids)) <= len(page.ids):
            return False
        spot = yield from self.pager.fetch(query._replace(area=Circle(*box.centre, 1).bounds))
        return spot is None or spot.total >= CROWDED_OUT
