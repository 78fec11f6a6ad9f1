"""Covering an area on the API, where a search takes a centre and a radius.

Each search is put where it should come out just under the cap. One that is capped all the same
costs one call, and its page is a sample of where the businesses are. Guesses only ever cost calls:
ground counts as read once a search over it was read to its end.
"""

from collections.abc import Callable
from itertools import count

import numpy as np
import shapely

from yelpscrape.coverage.api.density import DensityEstimate, Indexes, Points
from yelpscrape.coverage.api.footprint import WIDEST, Floats, FootprintEvidence
from yelpscrape.coverage.api.ground import Ground
from yelpscrape.coverage.api.outskirts import Outskirts
from yelpscrape.coverage.api.placement import Limits, place
from yelpscrape.coverage.outcome import Cell, CellState
from yelpscrape.coverage.pager import CROWDED_OUT, Pager, Steps
from yelpscrape.items import RawFields
from yelpscrape.places.geometry import Circle, Point, position
from yelpscrape.sources.pages import CAP, MAX_RADIUS, Page, PageQuery

MIN_RADIUS = 10
# A crowd is read within this radius, so that the smallest searches around it no longer touch it.
CROWD_RADIUS = 3 * MIN_RADIUS
# In smaller searches, the rounding of positions could pass for a wider footprint.
TELLING_RADIUS = 100


class CircleCover:
    """Covers the pager's area or, without one, the ground on which businesses `belong`."""

    def __init__(
        self,
        pager: Pager,
        query: PageQuery,
        centre: Point,
        belongs: Callable[[RawFields], bool] | None = None,
    ) -> None:
        self.pager, self.query, self.belongs = pager, query, belongs
        self.ground = Ground(centre, (pager.results.area or Circle(*centre, 3 * MAX_RADIUS)).bounds)
        self.density, self.evidence, self.outskirts = (
            DensityEstimate(),
            FootprintEvidence(),
            Outskirts(),
        )
        if pager.results.area:
            self.ground.want(self.ground.outline(pager.results.area))
        # Results that a search has besides those on its ground: far-off ones, or an overstatement.
        self._overhead = 0.0
        self._everywhere: int | None = None
        self._crowd: Floats | None = None
        self._misses = 0
        self._largest = float(MAX_RADIUS)

    def start_from_place(self, page: Page) -> bool:
        """Sample the first page of a search by name. False if it shows nothing of the place."""
        points = self._points([page])
        spans = np.hypot(*points.positions.T)
        if len(spans):
            near = points.where(spans <= 4 * np.quantile(spans, 0.75) + 1_000)
            self.density.add(near, self._total(page) / len(page.rows))
        return bool(self.density.local.any())

    def start_from_circle(self, circle: Circle, page: Page) -> None:
        self._sample(circle, page, self._learn(circle, [page]))

    def steps(self, chosen: list[Circle]) -> Steps[None]:
        """Follows the searches of earlier attempts in `chosen`, and adds its own to them."""
        for step in count():
            if self.belongs:
                self.ground.want(self.outskirts.outline(self.density))
            if self.ground.unread.is_empty:
                # The last word on the footprint may open ground again.
                self.evidence.weigh()
                self.ground.assume(self.evidence.proven)
            if step == len(chosen):
                if self.ground.unread.is_empty:
                    return
                chosen.append(self._choose())
            weights = self.density.weights[self.density.local if self.belongs else slice(None)]
            self.pager.unseen = float((weights - 1).sum())
            yield from self._visit(chosen[step])

    def _choose(self) -> Circle:
        ground, footprint = self.ground, self.ground.footprint
        least, most = MIN_RADIUS * footprint.scale, self._largest * footprint.scale
        # Searches that try to steer around a crowd keep catching it, so it is read first.
        if self._crowd is not None and shapely.intersects_xy(ground.unread, *self._crowd):
            return ground.circle(self._crowd, least)
        limits = Limits(CAP - self._overhead, least, most)
        return ground.circle(*place(ground.unread, self.density, footprint, limits))

    def _visit(self, circle: Circle) -> Steps[None]:
        query = self.query._replace(area=circle)
        page = yield from self.pager.fetch(query)
        smallest = circle.radius <= MIN_RADIUS
        if smallest and page and page.total >= CAP:
            circle = circle._replace(radius=CROWD_RADIUS)
            query = query._replace(area=circle)
            page = yield from self.pager.fetch(query)
        if page is None:
            self.pager.cells.append(Cell(circle, CellState.FAILED))
            self.ground.mark_read(circle)
            return
        points = self._learn(circle, [page])
        mostly_strays = 2 * len(points.ids) < len(page.rows)
        if page.total < CAP:
            pages = yield from self.pager.read(query, page)
            self._audit(circle, pages)
        elif smallest or (mostly_strays and (yield from self._crowded_out(circle))):
            pages = yield from self.pager.exhaust(query, page)
        else:
            self._sample(circle, page, points)
            self._misses += 1
            # Where samples did not lead to a search that fits, only shrinking does.
            if mostly_strays or self._misses > 1:
                self._largest = circle.radius * (0.5 if mostly_strays or self._misses > 2 else 0.85)
            return
        seen = [self.density.add(found, 1) for found in (points, self._learn(circle, pages[1:]))]
        settled = np.union1d(np.concatenate(seen), self._inside(circle))
        self.density.weights[settled] = 1
        if page.total < CAP:
            extra = min(max(page.total - len(settled), 0), CROWDED_OUT)
            self._overhead = (self._overhead + extra) / 2
        growth = 1.3 if mostly_strays else 4 if self._misses > 2 else MAX_RADIUS
        self._largest, self._misses = min(max(self._largest, MIN_RADIUS) * growth, MAX_RADIUS), 0
        self.ground.mark_read(circle)

    def _crowded_out(self, circle: Circle) -> Steps[bool]:
        """Whether businesses that serve the whole area fill even an empty spot of it."""
        if self._everywhere is None:
            spot = yield from self.pager.fetch(self.query._replace(area=circle._replace(radius=1)))
            self._everywhere = spot.total if spot else 0
            self._overhead = self._everywhere if self._everywhere < CROWDED_OUT else 0
        return self._everywhere >= CROWDED_OUT

    def _points(self, pages: list[Page]) -> Points:
        rows = {
            row["id"]: (row, at) for page in pages for row in page.rows if (at := position(row))
        }
        return Points(
            np.array(list(rows), dtype=object),
            self.ground.flat([at for _, at in rows.values()]),
            np.array([_reviews(row) for row, _ in rows.values()], dtype=float),
            np.array(
                [bool(self.belongs and self.belongs(row)) for row, _ in rows.values()], dtype=bool
            ),
        )

    def _learn(self, circle: Circle, pages: list[Page]) -> Points:
        """Weigh the results as evidence of the footprint, and return those that are not far off."""
        points = self._points(pages)
        offsets = self.ground.offsets(circle, points.positions)
        if circle.radius > TELLING_RADIUS:
            self.evidence.add(points.positions, offsets)
            self.ground.assume(self.evidence.proven)
        footprint = self.ground.footprint
        reach = footprint.scale * 1.1 if footprint.square else WIDEST
        return points.where(abs(offsets).max(axis=1, initial=0) <= reach)

    def _sample(self, circle: Circle, page: Page, points: Points) -> None:
        weight = self._total(page) / len(page.rows)
        self.density.add(points, weight)
        self.density.spread(self._inside(circle, 1.01), weight * len(points.ids), weight)
        spots, counts = np.unique(points.positions.round(), axis=0, return_counts=True)
        if counts.max(initial=0) >= max(10, CAP / 2 / weight):
            self._crowd = spots[counts.argmax()]

    def _total(self, page: Page) -> float:
        if page.total != CAP:
            return page.total
        # A total that sticks at the cap is guessed from how exclusive the page's review counts are.
        share = self.density.share_with(min(map(_reviews, page.rows)))
        least = CAP * 1.2 * 1.5 ** min(self._misses, 10)
        return max(least, len(page.rows) / share) if share else 3 * least

    def _inside(self, circle: Circle, stretch: float = 1) -> Indexes:
        footprint = self.ground.footprint
        [centre], half = (
            self.ground.flat([circle.centre]),
            circle.radius * footprint.scale * stretch,
        )
        near = self.density.in_square(centre, half)
        return near[footprint.distances(self.density.positions(near) - centre) <= half]

    def _audit(self, circle: Circle, pages: list[Page]) -> None:
        returned = {key for page in pages for key in page.ids}
        if self.ground.footprint.square and len(returned) >= pages[0].total:
            inside = self._inside(circle, 0.97)
            offsets = self.ground.offsets(circle, self.density.positions(inside))
            corners = [self.density.ids[n] for n in inside[np.hypot(*offsets.T) > 1].tolist()]
            self.evidence.audit(len(corners), len(set(corners) - returned))
            self.ground.assume(self.evidence.proven)


def _reviews(row: RawFields) -> int:
    reviews = row.get("review_count")
    return min(reviews, 10**9) if isinstance(reviews, int) else 0
