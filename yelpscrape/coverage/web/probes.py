"""Where the web's check searches, to find what the boxes may have left out."""

import numpy as np
import shapely

from yelpscrape.coverage.web.boxes import BoxCover
from yelpscrape.coverage.web.growth import strips_around
from yelpscrape.places.geometry import Box

# A probe reaches this share of a box's width to each side of a seam. At the edge of the read
# ground, where businesses thin out, it is wider, and lies inside.
SEAM_WIDTH, EDGE_WIDTH = 0.04, 0.15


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
