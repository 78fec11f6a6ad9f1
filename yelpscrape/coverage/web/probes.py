"""Where the web's check searches, to find what the boxes may have left out."""

import numpy as np
import shapely
from shapely.ops import nearest_points

from yelpscrape.coverage.web.boxes import BoxCover
from yelpscrape.coverage.web.growth import strips_around
from yelpscrape.places.geometry import Box, Circle

# A probe reaches this share of a box's width to each side of a seam. At the edge of the read
# ground, where businesses thin out, it is wider, and lies inside.
SEAM_WIDTH, EDGE_WIDTH = 0.04, 0.15
# A box this many times as long as the fullest one is probed at an end, for a Yelp of limited reach.
FAR_LONGER = 1.5
# The middle of a long box, as a share of its length. Any reach would take that in.
MIDDLE = 0.4
# In degrees. A search's URL rounds its box to a millionth of one.
NUDGE = 2e-6


def seam_strips(cover: BoxCover, leaves: list[tuple[Box, int]], count: int) -> list[Box]:
    """Thin ones along the sides of these boxes, each given with the count of its wanted results."""
    # A full box has most to lose at its sides, and a large one is likeliest to be cut short.
    leaves = sorted(leaves, key=lambda leaf: -leaf[1] * max(leaf[0].size))
    outlines = np.array([shapely.box(*box) for box, _ in leaves])
    densities = np.array([size for _, size in leaves]) / shapely.area(outlines)

    def expected_in(strip: Box) -> float:
        return float(shapely.area(shapely.clip_by_rect(outlines, *strip)) @ densities)

    strips: list[Box] = []
    for box, _ in (leaves * count)[:count]:
        # Two boxes share a seam.
        free = [s for s in _strips_along(cover, box) if not any(t.holds(s.centre) for t in strips)]
        strips += [max(free, key=expected_in)] if free else []
    return strips


def far_end(leaves: list[tuple[Box, int]]) -> Box | None:
    """A patch of the longest box, away from its middle and near the fullest box.

    A strip would be as long as the box, and so be cut short in the same way.
    """
    fullest, _ = max(leaves, key=lambda leaf: leaf[1])
    longest = max((box for box, _ in leaves), key=lambda box: max(box.size))
    if max(longest.size) < FAR_LONGER * max(fullest.size):
        return None
    middle = Circle(*longest.centre, round(MIDDLE * max(longest.size) / 2)).bounds
    ends = shapely.box(*longest).difference(shapely.box(*middle))
    nearest, _ = nearest_points(ends, shapely.box(*fullest).centroid)
    around = Circle(nearest.y, nearest.x, round(max(fullest.size) / 2)).bounds
    return Box(*shapely.box(*around).intersection(shapely.box(*longest)).bounds)


def nudged(box: Box) -> Box:
    """Another search to Yelp and to the archive, of all but the same ground."""
    return box._replace(west=box.west + NUDGE)


def _strips_along(cover: BoxCover, box: Box) -> list[Box]:
    """Those across its seams with other boxes; if it has none, those just inside its edge."""
    seam = SEAM_WIDTH * min(box.size)
    inner, outer = box.widened(-seam), box.widened(seam)
    across = [
        inner._replace(south=outer.south, north=inner.south),
        inner._replace(south=inner.north, north=outer.north),
        inner._replace(west=outer.west, east=inner.west),
        inner._replace(west=inner.east, east=outer.east),
    ]
    seams = [strip for strip in across if cover.has_read(strip)]
    edge = EDGE_WIDTH * min(box.size)
    return seams or strips_around(box.widened(-edge), 0.99 * edge)
