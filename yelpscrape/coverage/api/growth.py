"""Finding the parts of a place that lie beyond the ground that was first wanted."""

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from yelpscrape.coverage.api.density import DensityEstimate
from yelpscrape.coverage.api.footprint import Floats, Footprint
from yelpscrape.coverage.api.ground import Ground
from yelpscrape.places.geometry import Circle
from yelpscrape.sources.pages import MAX_RADIUS

# The ground around each member must hold this many other businesses, within these distances. It
# is twice as many where the gazetteer does not say how far the place reaches.
OUTSIDE_COUNT = 6
NARROWEST_MARGIN, WIDEST_MARGIN = 50, 2_000
# A member with no other among this many of its nearest businesses has a wrong address.
LONE_AMONG = 15
# A member farther than this from the wanted ground has a wrong position.
FARTHEST_MEMBER = 100_000
# Scouting ends when this share of the surroundings is left.
UNSCOUTED_SHARE = 0.04
GRID = 24


def margins(
    ground: Ground, members: Floats, density: DensityEstimate, *, is_mapped: bool
) -> BaseGeometry | None:
    """The ground to add around those of the members that lie at or beyond the edge."""
    square = Footprint(square=True)
    shapely.prepare(ground.wanted)
    widest = square.outlines(members, np.full(len(members), WIDEST_MARGIN))
    members = members[~shapely.contains(ground.wanted, widest)]
    if not len(members):
        return None

    low, high = members.min(axis=0), members.max(axis=0)
    known = density.in_square((low + high) / 2, (high - low).max() / 2 + WIDEST_MARGIN)
    spans = square.distances(members[:, None] - density.positions(known))
    # The first of each row is the member itself.
    nearest = np.argsort(spans, axis=1, kind="stable")[:, 1 : LONE_AMONG + 1]
    is_lone = ~density.local[known][nearest].any(axis=1) & (nearest.shape[1] == LONE_AMONG)
    spans = np.take_along_axis(spans, nearest, axis=1)
    # A sample counts for several businesses.
    counts = density.weights[known][nearest].clip(max=3).cumsum(axis=1)
    has_enough = counts >= OUTSIDE_COUNT * (1 if is_mapped else 2)
    halves = np.where(has_enough, spans, WIDEST_MARGIN).min(axis=1, initial=WIDEST_MARGIN)
    halves = halves.clip(NARROWEST_MARGIN)

    needed = square.outlines(members, halves)
    # Also where it has been read by chance, so that a repeat plans for it.
    is_short = ~shapely.contains(ground.wanted, needed)
    # A lone member far from any other business may still be the first of a detached part.
    is_short &= ~is_lone | (halves == WIDEST_MARGIN)
    is_short[is_short] = shapely.dwithin(ground.wanted, needed[is_short], FARTHEST_MEMBER)
    if not is_short.any():
        return None
    return shapely.union_all(needed[is_short])


def around_strays(ground: Ground, members: Floats) -> BaseGeometry:
    """The least ground that takes in those of the members that lie off the wanted ground."""
    strays = members[~shapely.intersects_xy(ground.wanted, members)]
    spots = Footprint(square=True).outlines(strays, np.full(len(strays), NARROWEST_MARGIN))
    return shapely.union_all(spots[shapely.dwithin(ground.wanted, spots, FARTHEST_MEMBER)])


def scouts(
    ground: Ground, seen: BaseGeometry, members: Floats, reach: float, footprint: Footprint
) -> list[Circle]:
    """A few wide searches over the surroundings, which keep clear of the known members.

    `seen` is the ground that has been read or scouted.
    """
    surroundings = shapely.MultiPoint(members).convex_hull.buffer(reach)
    spots = _grid(surroundings.bounds)
    spots = spots[shapely.contains_xy(surroundings, spots)]
    enough = UNSCOUTED_SHARE * len(spots)
    spots = spots[~shapely.contains_xy(seen, spots)]
    if len(spots) <= enough:
        return []

    west, south, east, north = surroundings.bounds
    widest = min(max(east - west, north - south) / 2, MAX_RADIUS * footprint.scale)
    centres = _grid(surroundings.buffer(widest / 2).bounds)
    # A search may catch a few members, but not a page full.
    sample = members[:: len(members) // 2_000 + 1]
    allowed = min(20 * len(sample) // len(members), len(sample) - 1)
    clearance = np.sort(footprint.distances(centres[:, None] - sample), axis=1)[:, allowed]
    halves = np.minimum(clearance if len(members) > 20 else np.inf, np.full(len(centres), widest))
    covers = footprint.distances(centres[:, None] - spots) <= halves[:, None]

    circles = []
    while covers.any(axis=0).sum() > enough:
        best = int(covers.sum(axis=1).argmax())
        circles.append(ground.circle(centres[best], halves[best], footprint))
        covers = covers[:, ~covers[best]]
    return circles


def _grid(bounds: tuple[float, float, float, float]) -> Floats:
    west, south, east, north = bounds
    axes = np.meshgrid(np.linspace(west, east, GRID), np.linspace(south, north, GRID))
    return np.column_stack([axis.ravel() for axis in axes])
