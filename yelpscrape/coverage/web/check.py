"""Checking the web's boxes against its other answers, before their ground is called covered.

Rows have no positions, so the check goes by ids: what any answer showed on read ground must have
been returned by some box.
"""

from collections import Counter

import shapely

from yelpscrape.coverage.outcome import Cell, CellState
from yelpscrape.coverage.reading import receipts_of
from yelpscrape.coverage.steps import Steps
from yelpscrape.coverage.web.boxes import BoxCover, Searched, parts_of
from yelpscrape.coverage.web.growth import Growth
from yelpscrape.coverage.web.probes import far_end, nudged, seam_strips
from yelpscrape.jobs.search import CAP
from yelpscrape.places.geometry import Box
from yelpscrape.sources.web.search import PAGE_SIZE

MOST_SUSPECTS = 3
LEAST_IN_A_HALF = 0.3
# What is found under a capped box must be this share of the cap.
ACCOUNTED_SHARE = 0.85
# When Yelp has covered less than a box, each search is widened by this share of its size.
CAREFUL_OVERLAP = 0.25
# A few members of a search by name have wrong positions, so no box returns them.
MOST_UNMAPPED, MOST_UNMAPPED_SHARE = 2, 0.03


def cover_and_check(cover: BoxCover) -> Steps[None]:
    check = BoxCheck(cover)
    try:
        while True:
            unread = cover.wanted.difference(cover.read)
            if parts_of(unread):
                yield from cover.cover(Box(*unread.bounds))
            yield from Growth(cover).grow()
            # The run is partial already. The resume that mends it does the rest.
            if cover.pager.has_failed or not (yield from check.finds_more_to_read()):
                return
    finally:
        check.count()


class BoxCheck:
    def __init__(self, cover: BoxCover) -> None:
        self.cover, self.pager = cover, cover.pager
        self._asked_again: set[Searched] = set()
        self._missed: set[str] = set()
        self._first_request = cover.earlier_probes

    def count(self) -> None:
        answers = Counter(key for searched in self.cover.searches for key in searched.ids)
        repeated = {key for key, count in answers.items() if count > 1}
        self.pager.check.seen += len(repeated | self._missed)
        self.pager.check.missed += len(self._missed)

    def finds_more_to_read(self) -> Steps[bool]:
        cover = self.cover
        empty = [leaf for leaf in self._without_their_own() if leaf not in self._asked_again]
        # A Yelp that has gone empty would confirm every empty box.
        if len(empty) > 1 and not (yield from self._is_alive(empty)):
            return False
        if (yield from self._confirm_empty(empty)):
            return True
        yield from self._account_for_capped()
        is_sampled = yield from self._lists_only_a_sample()
        if not ((yield from self._probe_leaves()) or (yield from self._is_alive([]))):
            return False
        if is_sampled or (yield from self._confirm_misses()):
            # Without positions, wider searches would take in businesses from outside an area.
            if cover.target.membership and not cover.overlap:
                cover.start_again(CAREFUL_OVERLAP)
                return True
            self._give_up(CellState.CONTRADICTED, cover.searches)
        elif self._is_unmapped():
            self._give_up(CellState.UNMAPPED, [s for s in cover.searches if s.box and not s.ids])
        return False

    @property
    def _leaves(self) -> list[Searched]:
        return [leaf for leaf in self.cover.leaves if leaf.state is CellState.READ]

    @property
    def _returned(self) -> set[str]:
        return {key for leaf in self.cover.leaves for key in leaf.ids}

    def _listed_once(self) -> set[str]:
        """Those that only one box lists. The others may serve the whole area."""
        boxes = Counter(key for leaf in self._leaves for key in leaf.ids)
        return {key for key, count in boxes.items() if count == 1}

    def _without_their_own(self) -> list[Searched]:
        """The boxes that list nothing, or only what another box lists too."""
        if self.cover.query.filters.min_reviews:
            return [leaf for leaf in self._leaves if not leaf.ids]
        once = self._listed_once()
        return [leaf for leaf in self._leaves if once.isdisjoint(leaf.ids)]

    def _probe(self, box: Box, sort: str) -> Steps[Searched | None]:
        query = self.cover.query._replace(area=box, sort=sort)
        page = yield from self.pager.probe(query)
        return self.cover.record(query, box, [page], None) if page else None

    def _is_alive(self, empty: list[Searched]) -> Steps[bool]:
        """Whether a box that had results still has them, at the corner of one as large as these.

        A Yelp that searches only the middle of a large box would leave it out.
        """
        known = [each for each in self.cover.searches if each.box and each.ids]
        if not known:
            return True
        control = max(known, key=lambda searched: searched.total)
        assert control.query.area
        boxes = [control.query.area.bounds, *(leaf.box for leaf in empty if leaf.box)]
        west, south, _, _ = boxes[0]
        east = west + max(box.east - box.west for box in boxes)
        north = south + max(box.north - box.south for box in boxes)
        others = [sort for sort in self.pager.sorts if sort != control.query.sort]
        # The archive would answer the same search, so the check's last probe has its own order.
        sort = others[0] if empty else others[-1]
        probe = yield from self._probe(Box(west, south, east, north), sort)
        if not probe:
            return False
        # Businesses that serve the whole area may come whatever else does.
        is_alive = bool(probe.ids) and 2 * probe.total >= control.total
        if not is_alive:
            lacking = [each for each in self.cover.searches if each.ids <= probe.ids]
            self._give_up(CellState.CONTRADICTED, lacking)
        return is_alive

    def _confirm_empty(self, empty: list[Searched]) -> Steps[bool]:
        """An empty answer has nothing to show for itself, so it is asked for again."""
        found = False
        for leaf in empty:
            assert leaf.box
            self._asked_again.add(leaf)
            query = self.pager.another_order(leaf.query)._replace(opening=False)
            page = yield from self.pager.fetch(query)
            if page and set(page.ids) - leaf.ids:
                found, leaf.state = True, None
                self.cover.wanted = shapely.union(self.cover.wanted, shapely.box(*leaf.box))
                yield from self.cover.cover(leaf.box, query, page)
            elif page:
                leaf.receipts |= receipts_of([page])
        return found

    def _account_for_capped(self) -> Steps[None]:
        """A capped box with too little found under it is sampled again, to show what is missing."""
        leaves = self.cover.leaves
        tree = shapely.STRtree([shapely.box(*leaf.box) for leaf in leaves if leaf.box])
        unaccounted = []
        for searched in self.cover.searches:
            if searched.state or searched.total < CAP or searched in self._asked_again:
                continue
            if searched.box and self.cover.has_read(searched.box):
                inner = shapely.box(*searched.box.widened(-1))
                found = sum(len(leaves[index].ids) for index in tree.query(inner))
                if found * (self.pager.overstatement or 1) < ACCOUNTED_SHARE * CAP:
                    unaccounted.append((searched, searched.box))
        for searched, box in unaccounted[:MOST_SUSPECTS]:
            self._asked_again.add(searched)
            yield from self._probe(box, "rating")

    def _lists_only_a_sample(self) -> Steps[bool]:
        """Whether the fullest box, made a hair narrower, has another total and other businesses.

        The rows of a few probes would seldom include one of a small share that each box leaves out.
        """
        exact = [s for s in self._leaves if s.total == len(s.ids) > PAGE_SIZE]
        leaf = max(exact, key=lambda each: len(each.ids - each.outsiders), default=None)
        if not (leaf and leaf.query.area):
            return False
        box = nudged(leaf.query.area.bounds)
        query = leaf.query._replace(area=box, opening=False)
        first = yield from self.pager.probe(query)
        if not first:
            return False
        if first.total == leaf.total:
            self.cover.record(query, box, [first], None)
            return False
        reading = yield from self.pager.page_through(query, first)
        again = self.cover.record(query, box, reading.pages, None)
        missed = self._unreturned(again, self._returned)
        # One business may have opened in between.
        if not missed or len(again.ids ^ leaf.ids) < 2:
            return False
        self._missed |= missed
        return True

    def _probe_leaves(self) -> Steps[bool]:
        """Returns whether the last probe shows that Yelp still answers."""
        # A neighbour that a box has missed is no loss.
        leaves = [(s.box, len(s.ids - s.outsiders)) for s in self._leaves if s.box and s.ids]
        spent = self.pager.check.requests - self._first_request
        # After a miss, every box is probed.
        budget = max(self.pager.probe_budget - spent, len(leaves) if self._missed else 1)
        if len(leaves) == 1 and self.cover.is_far_wider(leaves[0][0]):
            is_alive = yield from self._probe_halves(*leaves[0])
        else:
            is_alive, once = False, self._listed_once()
            end = far_end(leaves) if leaves else None
            strips = seam_strips(self.cover, leaves, max(budget - bool(end), 1))
            for box in filter(None, [end, *strips]):
                probe = yield from self._probe(box, "rating")
                is_alive = bool(probe and probe.ids & once) and not self._asked_again
        self._first_request = self.pager.check.requests
        return is_alive

    def _probe_halves(self, box: Box, listed: int) -> Steps[bool]:
        """For a box whose sides are far from any business. One of its halves must show them too."""
        for half in box.halves():
            if not (probe := (yield from self._probe(half, "rating"))):
                return False
            if probe.total > LEAST_IN_A_HALF * listed:
                return True
        self.pager.give_up(CellState.CONTRADICTED)

    def _unreturned(self, searched: Searched, returned: set[str]) -> set[str]:
        assert searched.box
        missed = searched.ids - returned - searched.outsiders
        if not missed:
            return missed
        # In a run of several days, they may have opened or closed between the two answers.
        outline = shapely.box(*searched.box)
        under = [
            leaf
            for leaf in self.cover.leaves
            if leaf.box and outline.intersects(shapely.box(*leaf.box))
        ]
        if any(leaf.state is not CellState.READ for leaf in under):
            return set()
        if not all(leaf.stamp.is_as_fresh_as(searched.stamp) for leaf in under):
            return set()
        return missed if self.cover.has_read(searched.box) else set()

    def _confirm_misses(self) -> Steps[bool]:
        """Whether a business that no box returned is shown again by a slightly smaller box."""
        returned = self._returned
        samples = [each for each in self.cover.searches if each.box and not each.state]
        missed = {sample: self._unreturned(sample, returned) for sample in samples}
        suspects = sorted(
            (s for s in samples if missed[s]), key=lambda sample: -len(missed[sample])
        )
        for sample in suspects[:MOST_SUSPECTS]:
            assert sample.box
            probe = yield from self._probe(sample.box.widened(-1), sample.query.sort)
            if probe and probe.ids & missed[sample]:
                self._missed.update(*missed.values())
                return True
        return False

    def _is_unmapped(self) -> bool:
        """Whether members that the search by name lists are in no box."""
        by_name = [each for each in self.cover.searches if not each.box]
        members = {key for searched in by_name for key in searched.members}
        returned = self._returned
        missed = members - returned
        if not returned and any(searched.ids - searched.outsiders for searched in by_name):
            return True
        if len(missed) <= max(MOST_UNMAPPED, MOST_UNMAPPED_SHARE * len(members)):
            return False
        self._missed |= missed
        return all(leaf.state is CellState.READ for leaf in self.cover.leaves)

    def _give_up(self, state: CellState, doubted: list[Searched]) -> None:
        self.pager.cells.append(Cell(None, state))
        for searched in doubted:
            self.pager.doubted |= searched.receipts
