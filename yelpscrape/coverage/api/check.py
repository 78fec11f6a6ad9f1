"""Checking the API's cells against its other answers, before their ground is called covered."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice

import numpy as np
import shapely

from yelpscrape.coverage.api.circles import CircleCover
from yelpscrape.coverage.api.claims import Searched, expected_beyond
from yelpscrape.coverage.api.footprint import Floats
from yelpscrape.coverage.api.front import MIN_RADIUS
from yelpscrape.coverage.api.witnesses import Miss
from yelpscrape.coverage.outcome import CellState, Contradiction
from yelpscrape.coverage.reading import receipts_of
from yelpscrape.coverage.steps import Steps
from yelpscrape.jobs.search import CAP
from yelpscrape.places.geometry import Circle
from yelpscrape.sources.pages import MAX_RADIUS, Page

MOST_ROUNDS = 6
# How many suspected misses a round asks about.
MOST_SUSPECTS = 4
# A probe is sized to hold this many known businesses, so that one page lists all that it finds.
PROBE_RESULTS = 40
# A probe with no result, where this many businesses are known, shows that Yelp has gone empty.
TELLING_WITNESSES = 3
# What is found under a capped search must be this share of its total.
ACCOUNTED_SHARE = 0.85
MOST_UNACCOUNTED = 3
# Above this share of the businesses that were seen twice, misses are not put down to chance.
MOST_INNER_MISSES = 0.0025
# Of the businesses seen, so many and this share more may be ones that no search of theirs returns.
MOST_STRAYS, STRAY_SHARE = 10, 0.2


def cover_and_check(cover: CircleCover) -> Steps[None]:
    check = CircleCheck(cover)
    try:
        while True:
            yield from cover.cover()
            # The run is partial already. The resume that mends it does the rest.
            if cover.pager.has_failed:
                return
            if (yield from cover.scout()) or (yield from check.finds_more_to_read()):
                continue
            if not cover.has_more_to_follow:
                return
            yield from cover.cover(follow_all=True)
    finally:
        check.count()


class CircleCheck:
    def __init__(self, cover: CircleCover) -> None:
        self.cover, self.pager, self.ground = cover, cover.pager, cover.ground
        self._rounds = 0
        self._probes_due = True
        self._first_request = cover.earlier_probes
        self._asked_again: set[Searched] = set()
        self._probed: Counter[Searched] = Counter()
        # Businesses that no search of their own position returns.
        self._strays: set[str] = set()
        self._missed: set[str] = set()
        self._missed_inside: set[str] = set()
        self._probe_pages: list[Page] = []

    def finds_more_to_read(self) -> Steps[bool]:
        for step in (self._confirm_empty, self._account_for_capped, self._mend, self._probe_seams):
            yield from step()
            if not self.ground.unread.is_empty:
                return True
        # The probes have shown more businesses to hold against the cells.
        yield from self._mend()
        return self._probes_due or not self.ground.unread.is_empty

    def count(self) -> None:
        self.pager.check.seen += len(self.cover.witnesses.repeated | self._missed)
        self.pager.check.missed += len(self._missed)

    @property
    def _cells(self) -> list[Searched]:
        return [cell for cell in self.cover.claims.cells if cell.state is CellState.READ]

    def _confirm_empty(self) -> Steps[None]:
        """An empty answer has nothing to show for itself, so it is asked for again."""
        empty = [cell for cell in self._cells if cell.is_empty and cell not in self._asked_again]
        if len(empty) > 1:
            # A Yelp that has gone empty would confirm them all.
            yield from self._probe_seams(most=1)
        yield from self.pager.side_by_side(map(self._ask_again, empty))

    def _ask_again(self, cell: Searched) -> Steps[None]:
        query = self.pager.another_order(cell.query)._replace(opening=False)
        page = yield from self.pager.fetch(query)
        self._asked_again.add(cell)
        if page and set(page.ids) - cell.ids:
            self.cover.reopen(cell)
            yield from self.cover.visit(query, cell.circle, page)
        elif page:
            cell.receipts |= receipts_of([page])

    def _account_for_capped(self) -> Steps[None]:
        """A capped search with too little found under it is sampled again, to show the rest."""
        for searched in list(islice(self._unaccounted(), MOST_UNACCOUNTED)):
            self._asked_again.add(searched)
            page = yield from self.pager.probe(self.pager.another_order(searched.query))
            if page:
                self._take_in(searched.circle, page)

    def _unaccounted(self) -> Iterator[Searched]:
        # Those totals are only guesses.
        if self.cover.query.filters.min_reviews:
            return
        positions = self.cover.witnesses.positions
        cells = self._cells
        # Totals also count far-off results, and may be overstated.
        listed = sum(cell.total for cell in cells) / max(
            sum(len(cell.offsets) for cell in cells), 1
        )
        for searched in self.cover.claims.searches:
            if searched.state or searched.total < CAP or searched in self._asked_again:
                continue
            proven = self.cover.claims.evidence.proven
            under = self.ground.under(searched.circle, proven)
            if under.difference(self.ground.read).area > 0.02 * under.area:
                continue
            found = shapely.contains_xy(under, positions).sum()
            if found * max(listed, 1) < ACCOUNTED_SHARE * searched.total:
                yield searched

    def _probe_seams(self, most: int | None = None) -> Steps[None]:
        """Search across the edges where a shortfall is likeliest."""
        if not self._probes_due:
            return
        spent = self.pager.check.requests - self._first_request
        budget = most or max(self.pager.probe_budget - spent, 1)
        cells = sorted((cell for cell in self._cells if len(cell.offsets)), key=self._doubt)
        edges = map(self._edge_of, (cells * budget)[:budget])
        yield from self.pager.side_by_side(self._probe(edge, "rating") for edge in edges)
        if not most:
            self._probes_due, self._first_request = False, self.pager.check.requests

    def _doubt(self, cell: Searched) -> tuple[int, float]:
        """Sorts first the cells with most room for unseen businesses inside their claim."""
        distances = np.sort(cell.claim.distances(cell.offsets))
        distances = distances[distances <= cell.claim.scale]
        return self._probed[cell], -expected_beyond(distances, cell.claim.scale)

    def _edge_of(self, cell: Searched) -> Floats:
        """A point in the cell's margin, beyond one of its outer results. No two are alike."""
        distances = cell.claim.distances(cell.offsets)
        order = np.argsort(-distances, kind="stable")
        turn = self._probed[cell]
        self._probed[cell] += 1
        outer = order[(3 * turn) % len(order)]
        [centre], radius = self.ground.flat([cell.circle.centre]), cell.circle.radius
        spot = centre + cell.offsets[outer] * radius
        margin = (cell.claim.scale / max(distances[outer], 1e-9) - 1) * (spot - centre)
        # From far out in an empty margin, a probe would take in the whole town.
        most = self._reach_for_a_page(spot) / 2
        edge: Floats = spot + margin * min(0.5, most / max(np.hypot(*margin), 1)) + turn
        return edge

    def _spans_from(self, centre: Floats) -> Floats:
        spans: Floats = np.hypot(*(self.cover.witnesses.positions - centre).T)
        return np.sort(spans)

    def _reach_for_a_page(self, centre: Floats) -> float:
        """A probe that held all that is known could only repeat an answer."""
        spans = self._spans_from(centre)
        return float(spans[min(PROBE_RESULTS, len(spans) // 3)])

    def _probe(self, centre: Floats, sort: str) -> Steps[Page | None]:
        reach = self._reach_for_a_page(centre) / self.cover.claims.evidence.proven.scale
        # An empty answer says nothing unless several known businesses lie well within the probe.
        telling = 2.5 * self._spans_from(centre)[:TELLING_WITNESSES].max()
        for metres in sorted({reach, max(reach, telling)}):
            circle = Circle(
                *self.ground.point(centre), int(np.clip(metres, 5 * MIN_RADIUS, MAX_RADIUS))
            )
            page = yield from self.pager.probe(self.cover.query._replace(area=circle, sort=sort))
            if not (page and self._take_in(circle, page)):
                return page
            if 0.8 * telling <= circle.radius:
                self._doubt_the_empty()
                raise Contradiction
        return page

    def _take_in(self, circle: Circle, page: Page) -> bool:
        """Returns whether it shows that there are none but far-off results."""
        points = self.cover.take_in(circle, [page])
        self.cover.density.add(points, 1)
        self.cover.grow(points)
        is_empty = len(page.rows) < page.size and not len(points.ids)
        if is_empty:
            self._probe_pages.append(page)
        return is_empty

    def _misses(self) -> list[Miss]:
        found = self.cover.witnesses.misses(self._cells, self.ground)
        misses = [miss for miss in found if miss.id not in self._strays]
        # Far-off results are seldom members, and are seldom seen twice.
        repeated = self.cover.witnesses.repeated
        return sorted(
            misses, key=lambda miss: (not miss.witness.is_member, miss.id not in repeated)
        )

    def _mend(self) -> Steps[None]:
        """Ask for some missed businesses at their positions, and act on those that are there."""
        misses = self._misses()
        confirmed: set[str] = set()

        def ask_for(miss: Miss) -> Steps[None]:
            page = yield from self._probe(miss.witness.position, "distance")
            if page and miss.id in page.ids:
                confirmed.add(miss.id)
            else:
                self._strays.add(miss.id)

        yield from self.pager.side_by_side(map(ask_for, self._suspects(misses)))
        if not confirmed:
            most = MOST_STRAYS + STRAY_SHARE * len(self.cover.witnesses.by_id)
            if len({miss.id for miss in misses}) > most:
                self.pager.give_up(CellState.CONTRADICTED)
            return
        misses = [miss for miss in misses if miss.id not in self._strays]
        self._missed.update(miss.id for miss in misses)
        self._rounds += 1
        self._probes_due = True
        for miss in misses:
            if miss.id in confirmed:
                self._act_on(miss)
        self.cover.revise_claims(force=True)
        seen = len(self.cover.witnesses.repeated)
        inside = len(self._missed_inside)
        if inside > 1:
            inside = max(inside, sum(not miss.is_in_margin for miss in misses))
        if self._rounds > MOST_ROUNDS or inside > max(1, MOST_INNER_MISSES * seen):
            # Any cell may lack some of its businesses.
            self.pager.give_up(CellState.CONTRADICTED)

    def _suspects(self, misses: list[Miss]) -> list[Miss]:
        """A few of each kind, each business once."""
        unique = list({miss.id: miss for miss in reversed(misses)}.values())[::-1]
        in_margin = [miss for miss in unique[:200] if miss.is_in_margin]
        inside = [miss for miss in unique[:200] if not miss.is_in_margin]
        half = MOST_SUSPECTS // 2
        return (in_margin[:half] + inside[:half] + in_margin[half:] + inside[half:])[:MOST_SUSPECTS]

    def _act_on(self, miss: Miss) -> None:
        if miss.cell.ids and miss.is_in_margin:
            self.cover.claims.distrust(miss.cell, float(np.hypot(*miss.offset)))
        elif miss.cell.state:
            self._missed_inside.add(miss.id)
            self.cover.reopen(miss.cell)

    def _doubt_the_empty(self) -> None:
        self.pager.doubted |= receipts_of(self._probe_pages)
        for cell in self.cover.claims.searches:
            if cell.is_empty:
                self.pager.doubted |= cell.receipts
