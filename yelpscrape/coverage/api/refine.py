"""Improving an earlier run's square cells, now that the businesses' positions are known.

Each pair of neighbours is tried as one square, and as two others. Squares are in flat metres, as
west, south, east and north.
"""

from math import inf

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from yelpscrape.coverage.api.density import Indexes
from yelpscrape.coverage.api.footprint import Floats
from yelpscrape.jobs.search import CAP
from yelpscrape.sources.api import PAGE_SIZE

PASSES = 2
COPIES = 3
# Where a pair's ground is tried for a cut, and where a square may sit along its spare side.
CUTS = np.linspace(0.1, 0.9, 9)
SLIDES = np.linspace(0, 1, 5)
# Room for new businesses in a cell, and for rounding at its edges.
GROWTH, SPARE, OVERLAP = 1.01, 2, 1.004
# Among covers of equal cost, the one with fewer results leaves more room for the next change.
TIE_BREAK = 1e-4
# In square metres.
SPECK = 1.0


class Refinery:
    def __init__(
        self, wanted: BaseGeometry, positions: Floats, halves: tuple[float, float]
    ) -> None:
        """`halves` are the least and the greatest half-side at which the square was shown."""
        self.wanted, self.halves = wanted, halves
        self._positions = positions[np.argsort(positions[:, 1], kind="stable")]

    def refined(self, squares: Floats) -> Floats:
        for _ in range(PASSES):
            for one in np.argsort(self._costs(squares), kind="stable"):
                for other in (one, *_touching(squares, squares[one])):
                    self._improve(squares, np.unique([one, other]))
        kept: Floats = squares[~np.isnan(squares[:, 0])]
        return kept

    def _improve(self, squares: Floats, group: Indexes) -> None:
        """Replace the group's squares by cheaper ones, and mark those left over as NaN."""
        own = squares[group]
        if np.isnan(own).any():
            return
        frame = np.concatenate([own[:, :2].min(axis=0), own[:, 2:].max(axis=0)])
        others = np.setdiff1d(_touching(squares, frame), group)
        ground = shapely.union_all(shapely.box(*own.T)).intersection(self.wanted)
        ground = ground.difference(shapely.union_all(shapely.box(*squares[others].T)))
        parts = shapely.get_parts(ground)
        ground = shapely.GeometryCollection(list(parts[shapely.area(parts) > SPECK]))
        if ground.is_empty:
            squares[group] = np.nan
            return
        covers = [np.array([[ground.bounds]]), *([_halved(ground)] if len(group) > 1 else [])]
        best = self._costs(own).sum()
        for bounds in covers:
            fitted, costs = self._fitted(bounds.reshape(-1, 4))
            totals = costs.reshape(len(bounds), -1).sum(axis=1)
            if totals.min() < best:
                best, chosen = totals.min(), fitted.reshape(bounds.shape)[totals.argmin()]
                squares[group] = np.nan
                squares[group[: len(chosen)]] = chosen

    def _fitted(self, bounds: Floats) -> tuple[Floats, Floats]:
        """For each box, the cheapest square that holds it, and its cost."""
        sizes = bounds[:, 2:] - bounds[:, :2]
        sides = np.maximum(sizes.max(axis=1, keepdims=True), 2 * self.halves[0])
        lows = bounds[:, None, :2] - (sides - sizes)[:, None] * SLIDES[:, None]
        rim = sides[:, None] * (OVERLAP - 1) / 2
        tried = np.concatenate([lows - rim, lows + sides[:, None] + rim], axis=2)
        costs = self._costs(tried.reshape(-1, 4)).reshape(len(bounds), -1)
        costs[sides[:, 0] > 2 * self.halves[1]] = inf
        rows, best = np.arange(len(bounds)), costs.argmin(axis=1)
        return tried[rows, best], costs[rows, best]

    def _costs(self, squares: Floats) -> Floats:
        """In calls."""
        if np.isnan(squares).all():
            return np.zeros(len(squares))
        south, north = np.nanmin(squares[:, 1]), np.nanmax(squares[:, 3])
        band = self._positions[slice(*np.searchsorted(self._positions[:, 1], [south, north]))]
        band = band[
            (band[:, 0] >= np.nanmin(squares[:, 0])) & (band[:, 0] <= np.nanmax(squares[:, 2]))
        ]
        x, y = band.T
        counts = np.array(
            [np.count_nonzero((x >= w) & (x <= e) & (y >= s) & (y <= n)) for w, s, e, n in squares]
        )
        results = counts * GROWTH + SPARE
        return np.where(
            results < CAP - SPARE, np.ceil(results / PAGE_SIZE) + TIE_BREAK * counts, inf
        )


def with_surroundings(positions: Floats, squares: Floats) -> Floats:
    """Adds made-up businesses beyond the squares, where nothing is known but it may be as dense."""
    rng, read = np.random.default_rng(0), shapely.union_all(shapely.box(*squares.T))
    spreads = np.zeros((len(positions), 1))
    for west, south, east, north in squares:
        inside = ((positions >= (west, south)) & (positions <= (east, north))).all(axis=1)
        spreads[inside] = (east - west) / 3
    copies = np.concatenate([rng.normal(positions, spreads) for _ in range(COPIES)])
    return np.concatenate([positions, copies[~shapely.intersects_xy(read, copies)]])


def _touching(squares: Floats, box: Floats) -> Indexes:
    return np.flatnonzero(
        (squares[:, :2] <= box[2:]).all(axis=1) & (squares[:, 2:] >= box[:2]).all(axis=1)
    )


def _halved(ground: BaseGeometry) -> Floats:
    """The bounds of the two sides of each cut."""
    whole = np.array(ground.bounds)
    sides = np.tile(whole, (2, len(CUTS), 2, 1))
    for axis in (0, 1):
        cuts = whole[axis] + CUTS * (whole[axis + 2] - whole[axis])
        sides[axis, :, 0, axis + 2] = sides[axis, :, 1, axis] = cuts
    clipped = [shapely.clip_by_rect(ground, *side) for side in sides.reshape(-1, 4)]
    bounds: Floats = shapely.bounds(clipped).reshape(-1, 2, 4)
    return np.where(np.isnan(bounds), sides.reshape(-1, 2, 4), bounds)
