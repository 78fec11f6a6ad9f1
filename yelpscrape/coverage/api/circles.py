"""Covering ground on the API, where a search takes a centre and a radius.

Each search is put where it should come out just under the cap. One that is capped all the same
costs one call, and its page is a sample of where the businesses are. A wrong guess only costs
calls: ground counts as read once a search over it was read to its end.
"""

from dataclasses import replace

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from yelpscrape.coverage.api import growth
from yelpscrape.coverage.api.claims import TELLING_RADIUS, Claims, Searched
from yelpscrape.coverage.api.density import DensityEstimate, Indexes, Points
from yelpscrape.coverage.api.footprint import WIDEST, Floats, Footprint
from yelpscrape.coverage.api.front import HEADINGS, MIN_RADIUS, Front, Limits
from yelpscrape.coverage.api.ground import Ground
from yelpscrape.coverage.api.placement import place
from yelpscrape.coverage.api.witnesses import Witnesses
from yelpscrape.coverage.cutoff import ROWS_EACH
from yelpscrape.coverage.outcome import Cell, CellState
from yelpscrape.coverage.pager import CROWDED_OUT, Pager
from yelpscrape.coverage.reading import Reading, receipts_of
from yelpscrape.coverage.results import without_storefront
from yelpscrape.coverage.steps import Steps
from yelpscrape.coverage.target import Target
from yelpscrape.jobs.search import CAP
from yelpscrape.places.geometry import Area, Circle, position
from yelpscrape.sources.pages import Page, PageQuery, review_count

# A crowd is read within this radius, so that the smallest searches around it no longer touch it.
CROWD_RADIUS = 3 * MIN_RADIUS
# A scouting search with more results than this is only sampled.
MOST_SCOUTED = 150
# With this many rows that are not on the earlier run's map, a sample shows where the map is wrong.
TELLING_STRANGERS = 5


class CircleCover:
    def __init__(self, pager: Pager, query: PageQuery, target: Target, chosen: list[Area]) -> None:
        """It follows the searches of earlier attempts in `chosen`, and adds its own to them."""
        self.pager, self.query, self.target = pager, query, target
        self.ground = Ground(target.outline, may_grow=bool(target.membership))
        self.density, self.claims, self.witnesses = DensityEstimate(), Claims(), Witnesses()
        # Whether the density started from an earlier run's map.
        self.remembers = False
        self.earlier_requests, self.earlier_probes = pager.requests, pager.check.requests
        self._chosen, self._followed = chosen, 0
        self.scouted: BaseGeometry = shapely.Polygon()
        # Results that a search has besides those on its ground: far-off ones, or an overstatement.
        self._overhead = 0.0
        self._everywhere: int | None = None
        self._crowd: Floats | None = None
        self._fronts = [Front(heading) for heading in HEADINGS]

    @property
    def cells(self) -> list[Cell]:
        return [Cell(each.circle, each.state) for each in self.claims.searches if each.state]

    @property
    def has_more_to_follow(self) -> bool:
        return self._followed < len(self._chosen)

    def follow(self, circles: list[Circle]) -> None:
        """Search these first."""
        self._chosen.extend(circles)

    def cover(self, *, follow_all: bool = False) -> Steps[None]:
        """Search until no wanted ground is unread."""
        yield from self.pager.side_by_side(self._advance(f, follow_all) for f in self._fronts)

    def _advance(self, front: Front, follow_all: bool) -> Steps[None]:
        while True:
            others = [each.reserved for each in self._fronts if each.reserved is not None]
            if (self.ground.unread.is_empty and not others) or self.claims.evidence.is_due:
                self.revise_claims()
            free = self.ground.unread_without(others)
            # Searches that were placed for a hoped footprint may yet turn out to cover it.
            is_early = bool(others) and self.claims.is_hoping and not self.has_more_to_follow
            if not (free.is_empty or is_early) or (follow_all and self.has_more_to_follow):
                yield from self._search_next(front, free)
            elif others:
                # One of their searches may be capped, and leave its ground to share.
                yield []
            else:
                return

    def _search_next(self, front: Front, free: BaseGeometry) -> Steps[None]:
        if not self.has_more_to_follow:
            self._chosen.append(self._choose(front, free))
        circle = self._chosen[self._followed]
        assert isinstance(circle, Circle)
        self._followed += 1
        front.last_radius = circle.radius
        front.reserved = self.ground.under(circle, self.claims.expected(circle.radius))
        self.pager.unseen = self._unseen()

        query, known = self.query._replace(area=circle), len(self.witnesses.by_id)
        yield from self.visit(query, circle, (yield from self.pager.fetch(query)), front)
        front.reserved = None
        last = self.claims.searches[-1]
        if last.state and not free.is_empty:
            is_covered = shapely.intersects_xy(self.ground.read, *front.anchor_in(free))
            front.fell_short = None if is_covered else last.claim
            if front.fell_short and last.own_edge and len(self.witnesses.by_id) == known:
                # A still wider search would stop at the same businesses.
                front.largest = circle.radius / 2

    def _unseen(self) -> float:
        """By the samples. Until they reach all of the ground, the ZIP codes may say more."""
        counted = self.density.local if self.target.membership else slice(None)
        weights = self.density.weights[counted]
        by_samples = float(weights[weights > 1].sum())
        if self.remembers or not self.target.known:
            return by_samples
        sites = self.ground.flat(self.target.known.positions)
        is_unread = shapely.contains_xy(self.ground.unread, sites)
        read = len(is_unread) - int(is_unread.sum())
        by_sites = (weights == 1).sum() * is_unread.sum() / read if read >= 3 else 0
        return max(by_samples, float(by_sites))

    def scout(self) -> Steps[bool]:
        """Look for detached parts of the place. Returns whether any ground is unread again."""
        members = self.density.positions(self.density.local)
        members = members[shapely.intersects_xy(self.ground.wanted, members)]
        # Among many neighbours, a first page would not show one; but the gazetteer has its code.
        is_hopeless = self.target.is_mapped and (~self.density.local).sum() >= CAP
        reach = self.target.scouting_reach
        if is_hopeless or not (reach and len(members)):
            return False
        footprint = self.claims.evidence.proven
        seen = shapely.union(self.ground.read, self.scouted)
        circles = growth.scouts(self.ground, seen, members, reach, footprint)
        outlines = [self.ground.under(circle, footprint) for circle in circles]
        self.scouted = shapely.union_all([self.scouted, *outlines])
        yield from self.pager.side_by_side(map(self._scout, circles))
        return not self.ground.unread.is_empty

    def _scout(self, circle: Circle) -> Steps[None]:
        query = self.query._replace(area=circle)
        page = yield from self.pager.fetch(query)
        if page and page.total > MOST_SCOUTED:
            self.record_sample(query, circle, [page])
        else:
            yield from self.visit(query, circle, page)

    def revise_claims(self, *, force: bool = False) -> None:
        if self.claims.revise() or force:
            self.ground.redraw([self.ground.under(c.circle, c.claim) for c in self.claims.cells])

    def take_in(self, circle: Circle, pages: list[Page]) -> Points:
        """Learn from a search's results, and return those that are not far off."""
        points = self.points_on(pages)
        offsets = self.ground.offsets(circle, points.positions)
        evidence = self.claims.evidence
        if circle.radius > TELLING_RADIUS:
            evidence.add(points.positions, offsets)
        reach = evidence.proven.scale * 1.1 if evidence.proven.square else WIDEST
        is_near = abs(offsets).max(axis=1, initial=0) <= reach
        self.witnesses.add(points.where(is_near), pages[0])
        if self.query.filters.min_reviews:
            # Those with too few reviews still show how far the place reaches.
            self.grow(self.points_on(pages, qualifying=False))
        return points.where(is_near)

    def visit(
        self, query: PageQuery, circle: Circle, page: Page | None, front: Front | None = None
    ) -> Steps[Reading | None]:
        """Go on from a search's first page. Returns its pages, if they had all its results."""
        front = front or self._fronts[0]
        is_smallest = circle.radius <= MIN_RADIUS
        if is_smallest and page and page.total >= CAP:
            circle = circle._replace(radius=CROWD_RADIUS)
            query = query._replace(area=circle)
            page = yield from self.pager.fetch(query)
        if page is None:
            self._record(Searched(query, circle, 0, CellState.FAILED))
            return None
        pages, mostly_strays = [page], self._is_mostly_strays(circle, page)
        if page.total < CAP or self._fits_by_the_map(circle, page):
            reading = yield from self.pager.read(query, page)
            if not reading.hit_cap:
                self.record_read(query, circle, reading)
                front.after_a_read(mostly_strays=mostly_strays)
                return reading
            pages = reading.pages
        if is_smallest or (mostly_strays and (yield from self._crowded_out(circle))):
            self.record_read(query, circle, (yield from self.pager.exhaust(query, page)))
            front.after_a_read(mostly_strays=mostly_strays)
            return None
        self.record_sample(query, circle, pages, front.capped_in_a_row)
        front.after_the_cap(circle.radius, mostly_strays=mostly_strays)
        return None

    def _fits_by_the_map(self, circle: Circle, page: Page) -> bool:
        """With min_reviews a total is only a guess, and an earlier run's count is a better one."""
        if not (self.remembers and page.claimed_total):
            return False
        inside = self._inside(circle, self.claims.expected(circle.radius))
        return bool(ROWS_EACH * self.density.weights[inside].sum() < CAP)

    def reopen(self, searched: Searched) -> None:
        """Take back a search's claim. Smaller searches then cover its ground."""
        searched.state = None
        for front in self._fronts:
            front.largest = searched.circle.radius * 0.7
        self.revise_claims(force=True)

    def _choose(self, front: Front, free: BaseGeometry) -> Circle:
        ground, anchor = self.ground, front.anchor_in(free)
        # Searches that try to steer around a crowd keep catching it, so it is read first.
        if self._crowd is not None and shapely.intersects_xy(free, *self._crowd):
            return Circle(*ground.point(self._crowd), MIN_RADIUS)

        def placed(footprint: Footprint) -> Circle:
            least, most = MIN_RADIUS * footprint.scale, front.largest * footprint.scale
            least_shown, _ = self.claims.shown_between or (0, 0)
            usual = least_shown * footprint.scale
            limits = Limits(CAP - self._overhead, least, most, usual, self.remembers)
            centre, half = place(anchor, free, ground.read, self.density, footprint, limits)
            return ground.circle(centre, half, footprint)

        footprint = front.fell_short or self.claims.expected(front.last_radius)
        circle = placed(footprint)
        if not front.fell_short and (other := self.claims.expected(circle.radius)) != footprint:
            circle = placed(other)
        # A search that has been made already would only fall short again.
        while circle in self._chosen[-50:] and circle.radius > 1:
            circle = Circle(*ground.point(anchor), circle.radius // 2)
        return circle

    def _is_mostly_strays(self, circle: Circle, page: Page) -> bool:
        spots = self.ground.flat([spot for spot in map(position, page.rows) if spot])
        reaches = abs(self.ground.offsets(circle, spots)).max(axis=1, initial=0)
        return bool(2 * (reaches <= WIDEST).sum() < len(page.rows))

    def _crowded_out(self, circle: Circle) -> Steps[bool]:
        """Whether businesses that serve the whole area fill even an empty spot of it."""
        if self._everywhere is None:
            spot = yield from self.pager.fetch(self.query._replace(area=circle._replace(radius=1)))
            self._everywhere = spot.total if spot else 0
            self._overhead = self._everywhere if self._everywhere < CROWDED_OUT else 0
        return self._everywhere >= CROWDED_OUT

    def record_read(
        self, query: PageQuery, circle: Circle, reading: Reading, *, has_twin: bool = False
    ) -> None:
        points = self.take_in(circle, reading.pages)
        searched = self._searched(query, circle, reading.pages, points, reading.state)
        if has_twin:
            # Another area had the same results, so where they stop the businesses do.
            searched.unreturned = np.empty((0, 2))
        elif self.remembers:
            searched.unreturned = self._unreturned(circle, searched.ids)
        self._record(searched)
        settled = np.union1d(self.density.add(points, 1), self._inside(circle, searched.claim))
        self.density.weights[settled] = 1
        self.grow(points)
        if searched.total < CAP:
            extra = min(max(searched.total - len(settled), 0), CROWDED_OUT)
            self._overhead = (self._overhead + extra) / 2

    def _unreturned(self, circle: Circle, ids: set[str]) -> Floats:
        near = self._inside(circle, Footprint(True, WIDEST))
        lacking = np.array([self.density.ids[index] not in ids for index in near], dtype=bool)
        return self.ground.offsets(circle, self.density.positions(near[lacking]))

    def record_sample(
        self, query: PageQuery, circle: Circle, pages: list[Page], capped_before: int = 0
    ) -> None:
        rows = sum(len(page.rows) for page in pages)
        last = next((page for page in reversed(pages) if page.rows), pages[0])
        # Pages that ran on to the cap show that the total was too low.
        total = max(pages[0].total, CAP) if len(pages) > 1 else pages[0].total
        weight = max(self.likely_total(last, total, capped_before) / max(rows, 1), 1.01)
        points = self.take_in(circle, pages)
        searched = self._searched(query, circle, pages, points, None)
        self._record(searched)
        strangers = self.density.count_new(points)
        footprint = self.claims.expected(circle.radius)
        around = footprint._replace(scale=footprint.scale * 1.01)
        if self.remembers and strangers >= TELLING_STRANGERS:
            # What the map does not account for is where they are.
            known = self.density.weights[self._inside(circle, around)].sum()
            self.density.add(points, max((weight * len(points.ids) - known) / strangers, 1.01))
        else:
            self.density.add(points, 1.01 if self.remembers else weight)
            self.density.spread(self._inside(circle, around), weight * len(points.ids), weight)
        self.grow(points)
        spots, counts = np.unique(points.positions.round(), axis=0, return_counts=True)
        if counts.max(initial=0) >= max(10, CAP / 2 / weight):
            self._crowd = spots[counts.argmax()]

    def _searched(
        self,
        query: PageQuery,
        circle: Circle,
        pages: list[Page],
        points: Points,
        state: CellState | None,
    ) -> Searched:
        telling = points.positions[~self.claims.evidence.far_off(points.positions)]
        return Searched(
            query,
            circle,
            pages[0].total,
            state,
            ids={key for page in pages for key in page.ids},
            offsets=self.ground.offsets(circle, telling),
            stamp=replace(pages[0], rows=[]),
            receipts=receipts_of(pages),
        )

    def _record(self, searched: Searched) -> None:
        self.claims.add(searched)
        if searched.state:
            self.ground.mark_read(self.ground.under(searched.circle, searched.claim))

    def grow(self, points: Points) -> None:
        """Want the ground around these members."""
        members = points.positions[points.local]
        if not len(members):
            return
        if more := growth.margins(
            self.ground, members, self.density, is_mapped=self.target.is_mapped
        ):
            self.ground.want(more)

    def points_on(self, pages: list[Page], *, qualifying: bool = True) -> Points:
        """A business without a storefront is found where it serves, not at its position.

        One with too few reviews may lie beyond where a cell's pages were cut off.
        """
        placed = {}
        for page in pages:
            for row, roams in zip(page.rows, without_storefront(page), strict=True):
                qualifies = review_count(row) >= self.query.filters.min_reviews
                if not roams and qualifies == qualifying and (spot := position(row)):
                    placed[row["id"]] = row, spot
        rows = [row for row, _ in placed.values()]
        membership = self.target.membership
        return Points(
            np.array(list(placed), dtype=object),
            self.ground.flat([spot for _, spot in placed.values()]),
            np.array([review_count(row) for row in rows], dtype=float),
            np.array([bool(membership and membership.judge(row)) for row in rows], dtype=bool),
        )

    def likely_total(self, page: Page, total: int, capped_before: int = 0) -> float:
        if total != CAP or not page.rows:
            return total
        # A total that sticks at the cap is guessed from how exclusive the page's review counts are.
        share = self.density.share_with(min(map(review_count, page.rows)))
        least = CAP * 1.2 * 1.5 ** min(capped_before, 10)
        return max(least, len(page.rows) / share) if share else 3 * least

    def _inside(self, circle: Circle, footprint: Footprint) -> Indexes:
        [centre], half = self.ground.flat([circle.centre]), circle.radius * footprint.scale
        near = self.density.in_square(centre, half)
        return near[footprint.distances(self.density.positions(near) - centre) <= half]
