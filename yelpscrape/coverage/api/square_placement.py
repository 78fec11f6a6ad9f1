"""Where the next API search goes, if it covers a square.

The unread ground about one corner is cut into the squares that should cost least, and the one at
the corner is searched. The weights below were fitted on real and invented cities.
"""

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from yelpscrape.coverage.api.density import HEAVY, MAX_SAMPLE_WEIGHT, DensityEstimate, Indexes
from yelpscrape.coverage.api.footprint import Floats, Footprint
from yelpscrape.coverage.api.front import Limits
from yelpscrape.coverage.api.ground import without_specks
from yelpscrape.coverage.api.tally import TIE_BREAK, Tally
from yelpscrape.coverage.api.tiling import cheapest_squares, cut_lines
from yelpscrape.sources.api import PAGE_SIZE

SQUARE = Footprint(square=True)
# The ground that is planned should hold this many unseen businesses.
LOOKAHEAD = 1_300
# Cuts are tried at these shares of the way across it.
SHARES = np.arange(1, 14) / 14
# Scales the uncertainty of a guess.
CAUTION = 0.65
# A capped search's ground must be searched again, at this many calls a page.
CALLS_AGAIN = 2.0
# A sample is spread as this many copies, by this share of the way to its fourth nearest.
COPIES, SPREAD, NEAREST = 4, 0.45, 4
# More samples than this are left as they are, since finding the nearest compares every pair.
MOST_SPREAD = 1_000


def place_square(
    anchor: Floats,
    unread: BaseGeometry,
    read: BaseGeometry,
    density: DensityEstimate,
    limits: Limits,
) -> tuple[Floats, float]:
    """The centre and half-side."""
    reach = np.clip(
        _lookahead(anchor, unread, density), 4 * limits.least_half, 4 * limits.most_half
    )
    while reach > limits.least_half:
        ground = without_specks(unread.intersection(shapely.box(*anchor - reach, *anchor + reach)))
        if ground.is_empty:
            break
        centre, half, results = _square_at(anchor, ground, read, density, limits)
        if results <= limits.room and half <= 1.01 * limits.most_half:
            return centre, min(half, limits.most_half)
        # The cuts were too far apart.
        reach = min(2 * half, reach / 2)
    return anchor, limits.least_half


def _lookahead(anchor: Floats, unread: BaseGeometry, density: DensityEstimate) -> float:
    samples = np.flatnonzero(density.weights > 1)
    spans = SQUARE.distances(density.positions(samples) - anchor)
    nearest = np.argsort(spans, kind="stable")[: 3 * LOOKAHEAD]
    samples, spans = samples[nearest], spans[nearest]
    weights = np.minimum(density.weights[samples], MAX_SAMPLE_WEIGHT)
    unseen = (weights * shapely.contains_xy(unread, density.positions(samples))).cumsum()
    return float(spans[unseen >= LOOKAHEAD].min(initial=np.inf))


def _square_at(
    anchor: Floats,
    ground: BaseGeometry,
    read: BaseGeometry,
    density: DensityEstimate,
    limits: Limits,
) -> tuple[Floats, float, float]:
    """Its centre, its half-side, and the results that it should have."""
    low, high = np.reshape(ground.bounds, (2, 2))
    near = density.in_square((low + high) / 2, 1.5 * (high - low).max() + limits.least_half)
    positions, weights, variances = _smoothed(density, near, read)
    tally = Tally(positions, weights, variances)

    def cost_of(tried: Floats) -> Floats:
        guess = tally.within(tried)
        calls, capped = guess.calls(limits.room, CAUTION)
        calls += capped * (1 + CALLS_AGAIN * guess.results / PAGE_SIZE) + TIE_BREAK * guess.results
        # One that is wider than a search may be stands for several.
        widths = (tried[:, 2] - tried[:, 0]) / (2.01 * limits.most_half)
        return calls * np.where(widths <= 1, 1, 1 + 1.5 * widths**2)

    lines = cut_lines(ground, positions, SHARES)
    squares, _ = cheapest_squares(ground, lines, 2 * limits.least_half, cost_of)
    centres, halves = (squares[:, :2] + squares[:, 2:]) / 2, (squares[:, 2] - squares[:, 0]) / 2
    results = tally.within(squares).results
    gaps = (SQUARE.distances(centres - anchor) - halves).clip(0)
    best = np.lexsort((-results, gaps))[0]
    return centres[best], float(halves[best]), float(results[best])


def _smoothed(
    density: DensityEstimate, near: Indexes, read: BaseGeometry
) -> tuple[Floats, Floats, Floats]:
    """Positions, weights and variances. A sample stands for businesses all around it."""
    positions = density.positions(near)
    weights = np.minimum(density.weights[near], MAX_SAMPLE_WEIGHT)
    heavy = np.flatnonzero(weights > HEAVY)
    copies = np.ones(len(near), dtype=int)
    spreads = np.zeros(len(near))
    if 1 < len(heavy) <= MOST_SPREAD:
        spans = np.hypot(*(positions[heavy, None] - positions[heavy]).T)
        nearest = min(NEAREST, len(heavy) - 1)
        copies[heavy], spreads[heavy] = COPIES, SPREAD * np.partition(spans, nearest)[:, nearest]
    homes = positions.repeat(copies, axis=0)
    spots = np.random.default_rng(0).normal(homes, spreads.repeat(copies)[:, None])
    # Ground that has been read has no more than was found there.
    is_read = spreads.repeat(copies) > 0
    is_read[is_read] = shapely.contains_xy(read, spots[is_read])
    spots[is_read] = homes[is_read]
    shares = weights / copies
    return spots, shares.repeat(copies), (shares * (weights - 1)).repeat(copies)
