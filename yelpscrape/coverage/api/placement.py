"""Where the next API search goes."""

import numpy as np
from shapely.geometry.base import BaseGeometry

from yelpscrape.coverage.api.circle_placement import place_circle
from yelpscrape.coverage.api.density import DensityEstimate
from yelpscrape.coverage.api.footprint import Floats, Footprint
from yelpscrape.coverage.api.front import Limits
from yelpscrape.coverage.api.square_placement import place_square
from yelpscrape.jobs.search import CAP

# A search for a sliver is widened until it should have this many results, by up to this factor.
SLIVER_RESULTS, MOST_WIDENING = 25, 3


def place(
    anchor: Floats,
    unread: BaseGeometry,
    read: BaseGeometry,
    density: DensityEstimate,
    footprint: Footprint,
    limits: Limits,
) -> tuple[Floats, float]:
    """The centre and half-side of a footprint that covers the anchor."""
    if footprint.square:
        centre, half = place_square(anchor, unread, read, density, limits)
    else:
        centre, half = place_circle(anchor, unread, density, limits)
    return centre, _widened(centre, half, density, footprint, limits)


def _widened(
    centre: Floats, half: float, density: DensityEstimate, footprint: Footprint, limits: Limits
) -> float:
    """A sliver takes a call however small its search. One with results can show what it covered."""
    most = min(max(half * MOST_WIDENING, limits.usual_half), limits.most_half)
    near = density.in_square(centre, most)
    spans = footprint.distances(density.positions(near) - centre)
    order = np.argsort(spans, kind="stable")
    too_many = density.weights[near][order].cumsum() > SLIVER_RESULTS - (CAP - limits.room)
    return max(half, 0.99 * float(spans[order][too_many].min(initial=most)))
