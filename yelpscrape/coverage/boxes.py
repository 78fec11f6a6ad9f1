"""Covering an area on the web, where a search takes a box and rows have no coordinates."""

from yelpscrape.coverage.pager import CROWDED_OUT, Cell, Pager, Steps
from yelpscrape.geo import Area, Box, Circle, Point
from yelpscrape.sources.pages import CAP, Ask, Page

SMALLEST_METRES = 25


class BoxCover:
    """Halves every capped box. A capped box costs one page, and no two boxes overlap."""

    def __init__(self, pager: Pager, ask: Ask, area: Area) -> None:
        self.pager, self.ask, self.area = pager, ask, area

    def steps(self, first: Page) -> Steps[None]:
        # The first cut is in four: few capped places fit in two.
        boxes = [quarter for half in self.area.bounds.halves() for quarter in half.halves()]
        if max(self.area.bounds.size) <= SMALLEST_METRES:
            yield from self.pager.exhaust(self.ask._replace(area=self.area.bounds), first)
        else:
            yield from self._cover(boxes)

    def _cover(self, boxes: list[Box]) -> Steps[None]:
        opened: list[tuple[Ask, Box, Page]] = []
        for box in filter(self._wanted, boxes):
            ask = self.ask._replace(area=box)
            page = yield from self.pager.fetch(ask)
            if page is None:
                self.pager.cells.append(Cell(box, "failed"))
            elif page.total < CAP:
                yield from self.pager.read(ask, page)
            else:
                opened.append((ask, box, page))
        hopeless = len(opened) > 1 and (yield from self._crowded_out(opened[0], opened[1]))
        for ask, box, page in opened:
            if hopeless or max(box.size) <= SMALLEST_METRES:
                yield from self.pager.exhaust(ask, page)
            else:
                yield from self._cover(list(box.halves()))

    def _wanted(self, box: Box) -> bool:
        latitude, longitude = self.area.centre
        nearest = Point(
            min(max(latitude, box.south), box.north), min(max(longitude, box.west), box.east)
        )
        return self.area.holds(nearest)

    def _crowded_out(self, one: tuple[Ask, Box, Page], other: tuple[Ask, Box, Page]) -> Steps[bool]:
        """Whether businesses that serve the whole area fill even an empty spot of it."""
        ask, box, page = one
        if 2 * len(set(page.ids) & set(other[2].ids)) <= len(page.ids):
            return False
        spot = yield from self.pager.fetch(ask._replace(area=Circle(*box.centre, 1).bounds))
        return spot is None or spot.total >= CROWDED_OUT
