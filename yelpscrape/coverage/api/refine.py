"""Improving an earlier run's square cells, now that the businesses' positions are known.

Each cell's ground is cut anew, together with that of a few neighbours.
"""

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from yelpscrape.coverage.api.density import Indexes
from yelpscrape.coverage.api.footprint import Floats
from yelpscrape.coverage.api.ground import without_specks
from yelpscrape.coverage.api.tally import TIE_BREAK, Tally
from yelpscrape.coverage.api.tiling import cheapest_squares, cut_lines
from yelpscrape.jobs.search import CAP

# How many cells are taken together, in each pass, and how many bands they are cut into each way.
GROUPS, BANDS = (6, 4, 6, 3), 8
COPIES = 3
# Of the businesses that a position stands for: one that was found, and one that is made up.
FOUND_VARIANCE, MADE_UP_VARIANCE = 0.04, 15
CAUTION = 0.8
# The calls that are lost, beyond its own, when a cell turns out capped.
CAPPED_CALLS = 12


class Refinery:
    def __init__(
        self,
        wanted: BaseGeometry,
        found: Floats,
        made_up: Floats,
        halves: tuple[float, float],
        rows_each: float,
    ) -> None:
        """`halves` are the least and the greatest half-side at which the square was shown.

        `rows_each` is how many rows must be read for each position.
        """
        self.wanted, self.halves, self.rows_each = wanted, halves, rows_each
        positions = np.concatenate([found, made_up])
        order = np.argsort(positions[:, 1], kind="stable")
        self._positions = positions[order]
        self._variances = np.where(order < len(found), FOUND_VARIANCE, MADE_UP_VARIANCE)
        self._rng = np.random.default_rng(0)

    def refined(self, squares: Floats) -> Floats:
        for size in GROUPS:
            for square in squares:
                near = _touching(squares, square)
                gaps = abs(squares[near] - square).sum(axis=1)
                if len(near):
                    squares = self._improved(squares, near[np.argsort(gaps, kind="stable")[:size]])
        return squares

    def _improved(self, squares: Floats, group: Indexes) -> Floats:
        """With cheaper ones in place of the group, if there are any."""
        own, others = squares[group], np.delete(squares, group, axis=0)
        frame = np.concatenate([own[:, :2].min(axis=0), own[:, 2:].max(axis=0)])
        beside = shapely.union_all(shapely.box(*others[_touching(others, frame)].T))
        ground = shapely.union_all(shapely.box(*own.T)).intersection(self.wanted)
        ground = without_specks(ground.difference(beside))
        if ground.is_empty:
            return others
        reach = (frame[2:] - frame[:2]).max() / 2
        near = self._in_box(frame + reach * np.array([-1, -1, 1, 1]))
        tally = Tally(
            self._positions[near], np.full(len(near), self.rows_each), self._variances[near]
        )

        def cost_of(tried: Floats) -> Floats:
            guess = tally.within(tried)
            calls, capped = guess.calls(CAP, CAUTION)
            # An empty answer is asked for twice.
            calls += (guess.results < 1) + TIE_BREAK * guess.results
            calls += capped * CAPPED_CALLS * np.maximum(guess.results / CAP, 1)
            return np.where(tried[:, 2] - tried[:, 0] <= 2.01 * self.halves[1], calls, np.inf)

        # Other lines each time give each pass new ways to cut.
        shares = (np.arange(1, BANDS) + self._rng.uniform(-0.45, 0.45, BANDS - 1)) / BANDS
        lines = cut_lines(ground, self._positions[near], shares)
        better, cost = cheapest_squares(ground, lines, 2 * self.halves[0], cost_of)
        return np.concatenate([others, better]) if cost < cost_of(own).sum() else squares

    def _in_box(self, box: Floats) -> Indexes:
        band = np.arange(*np.searchsorted(self._positions[:, 1], box[1::2]))
        east = self._positions[band, 0]
        inside: Indexes = band[(east >= box[0]) & (east <= box[2])]
        return inside


def surroundings(positions: Floats, squares: Floats) -> Floats:
    """Made-up businesses beyond the squares, where nothing is known but it may be as dense."""
    rng, read = np.random.default_rng(0), shapely.union_all(shapely.box(*squares.T))
    spreads = np.zeros((len(positions), 1))
    for west, south, east, north in squares:
        inside = ((positions >= (west, south)) & (positions <= (east, north))).all(axis=1)
        spreads[inside] = (east - west) / 3
    copies = np.concatenate([rng.normal(positions, spreads) for _ in range(COPIES)])
    beyond: Floats = copies[~shapely.intersects_xy(read, copies)]
    return beyond


def _touching(squares: Floats, box: Floats) -> Indexes:
    return np.flatnonzero(
        (squares[:, :2] <= box[2:]).all(axis=1) & (squares[:, 2:] >= box[:2]).all(axis=1)
    )
