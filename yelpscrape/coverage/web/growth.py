"""Finding the parts of a place that lie beyond the boxes that were first wanted."""

from dataclasses import replace

import shapely

from yelpscrape.coverage.reading import Reading
from yelpscrape.coverage.steps import Steps
from yelpscrape.coverage.web.boxes import BoxCover, Searched, parts_of
from yelpscrape.jobs.search import CAP
from yelpscrape.places.geometry import Box
from yelpscrape.sources.pages import PageQuery

# The strip beside a box that has members should hold this many businesses, within these widths.
OUTSIDE_COUNT = 15
NARROWEST_STRIP, WIDEST_STRIP = 100, 3_000
# A scouting box with more results than this is only sampled.
MOST_SCOUTED = 60
# Without towns on its rows, a place's box is doubled up to this many times to find empty ground.
MOST_DOUBLINGS = 5


def strips_around(box: Box, metres: float) -> list[Box]:
    outer = box.widened(metres)
    return [
        outer._replace(north=box.south),
        outer._replace(south=box.north),
        box._replace(west=outer.west, east=box.west),
        box._replace(west=box.east, east=outer.east),
    ]


def start_from_name(cover: BoxCover, query: PageQuery, reading: Reading) -> Steps[None]:
    """Take in the search by name. A small town is then tried in one wide box."""
    cover.record(query, None, reading.pages, None)
    reach = cover.target.scouting_reach
    if reading.total >= CAP or not reach:
        return
    box = Box(*cover.wanted.bounds).widened(reach)
    query = cover.query_for(box)
    page = yield from cover.pager.fetch(query)
    first = reading.pages[0]
    is_twin = page and (yield from cover.pager.is_twin(reading, query, page))
    if page and is_twin and len(reading.pages) > 1:
        # It has the results of the search by name, which are read already.
        cover.record_reading(query, box, replace(reading, pages=[page, *reading.pages]))
    elif page and (is_twin or page.total <= first.total + MOST_SCOUTED < CAP):
        yield from cover.read_box(query, box, page)
    elif page:
        cover.record(query, box, [page], None)


def find_empty_edge(cover: BoxCover) -> Steps[bool]:
    """Where rows can't be told from a neighbour's, widen the box until nothing lies around it."""
    box = Box(*cover.wanted.bounds)
    for _ in range(MOST_DOUBLINGS):
        width = max(max(box.size) / 2, WIDEST_STRIP)
        pages = yield from cover.pager.ask([cover.query_for(s) for s in strips_around(box, width)])
        # Businesses that serve the whole area are in every strip.
        listings = [set(page.ids) for page in pages if page]
        if all(listing == listings[0] for listing in listings):
            cover.wanted = shapely.box(*box)
            return True
        box = box.widened(width)
    return False


class Growth:
    def __init__(self, cover: BoxCover) -> None:
        self.cover = cover
        self._done: set[Searched] = set()
        self._scouted: Box | None = None

    def grow(self) -> Steps[None]:
        """Read beside every box that has members, until such boxes have read ground all round."""
        cover = self.cover
        while cover.target.membership and not cover.pager.has_failed:
            yield from self._scout()
            leaves = [
                leaf for leaf in cover.leaves if leaf.is_on_the_place and leaf not in self._done
            ]
            if not leaves:
                return
            for leaf in leaves:
                self._done.add(leaf)
                yield from self._surround(leaf)

    def _surround(self, leaf: Searched) -> Steps[None]:
        assert leaf.box
        if self.cover.is_far_wider(leaf.box):
            return
        width, height = leaf.box.size
        metres = OUTSIDE_COUNT / len(leaf.ids) * (width * height) ** 0.5
        for strip in strips_around(leaf.box, min(max(metres, NARROWEST_STRIP), WIDEST_STRIP)):
            for box in parts_of(shapely.box(*strip).difference(self.cover.read)):
                yield from self.cover.want(box)

    def _scout(self) -> Steps[None]:
        """Look for detached parts of the place, once for each extent that its members have."""
        cover, reach = self.cover, self.cover.target.scouting_reach
        homes = [
            shapely.box(*leaf.box) for leaf in cover.leaves if leaf.box and leaf.is_on_the_place
        ]
        outsiders = sum(len(leaf.outsiders) for leaf in cover.leaves)
        # Among many neighbours, a first page would not show one; but the gazetteer has its code.
        if not (reach and homes) or (cover.target.is_mapped and outsiders >= CAP):
            return
        extent = Box(*shapely.union_all(homes).intersection(cover.wanted).bounds)
        if self._scouted and shapely.box(*self._scouted.widened(reach / 2)).covers(
            shapely.box(*extent)
        ):
            return
        self._scouted = Box(*cover.wanted.bounds)
        for strip in strips_around(self._scouted, reach):
            unread = shapely.box(*strip).difference(cover.read)
            if unread.area > 0.1 * shapely.box(*strip).area:
                yield from self._hunt(Box(*unread.bounds))

    def _hunt(self, box: Box) -> Steps[None]:
        """Read a box that has few results. In a fuller one, go only where members show."""
        cover = self.cover
        query = cover.query_for(box)
        page = yield from cover.pager.fetch(query)
        if not page:
            return
        sample = cover.record(query, box, [page], None)
        if page.total <= MOST_SCOUTED or (sample.is_on_the_place and page.total < CAP):
            if (yield from cover.read_box(query, box, page)) and cover.searches[-1].is_on_the_place:
                cover.wanted = shapely.union(cover.wanted, shapely.box(*box))
        elif sample.is_on_the_place and max(box.size) <= WIDEST_STRIP:
            yield from cover.want(box)
        elif sample.is_on_the_place:
            for half in box.halves():
                yield from self._hunt(half)
