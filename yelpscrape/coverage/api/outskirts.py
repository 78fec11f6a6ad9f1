"""How far a place reaches, judged from the businesses seen so far. The API does not say."""

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from yelpscrape.coverage.api.density import DensityEstimate

SIDES = 8
# A side is drawn behind this many businesses in a row that belong to other places...
OUTSIDE_COUNT = 30
# ...or behind empty ground: this much, and half the place's width.
EMPTY_METRES = 2_000
# One sample may stand for hundreds of businesses, but is one witness.
MAX_SAMPLE_WEIGHT = 15
THINNEST_MARGIN = 0.03

_TURNS = np.arange(SIDES) * 2 * np.pi / SIDES
_OUTWARD = np.column_stack([np.cos(_TURNS), np.sin(_TURNS)]).round(12)
_ALONG = np.column_stack([-_OUTWARD[:, 1], _OUTWARD[:, 0]])
_FAR = 1e7


class Outskirts:
    """An octagon around the place's businesses, each side a margin beyond the outermost."""

    def __init__(self) -> None:
        self._reach = [-np.inf] * SIDES

    def outline(self, density: DensityEstimate) -> BaseGeometry:
        members, outsiders = density.positions(density.local), density.positions(~density.local)
        weights = np.minimum(density.weights[~density.local], MAX_SAMPLE_WEIGHT)
        half_width = np.ptp(members, axis=0).max() / 2
        sides = []
        for side, (outward, along) in enumerate(zip(_OUTWARD, _ALONG, strict=True)):
            outermost, breadth = (members @ outward).max(), members @ along
            gaps, across = outsiders @ outward - outermost, outsiders @ along
            beyond = np.flatnonzero(
                (gaps > 0) & (across >= breadth.min()) & (across <= breadth.max())
            )
            beyond = beyond[np.argsort(gaps[beyond], kind="stable")]
            enough = np.searchsorted(weights[beyond].cumsum(), OUTSIDE_COUNT)
            margin = half_width + EMPTY_METRES
            if enough < len(beyond):
                margin = min(margin, max(gaps[beyond[enough]], THINNEST_MARGIN * half_width, 1))
            # A side that followed every new business would leave slivers, each costing a call.
            if not 0.5 * margin <= self._reach[side] - outermost <= 1.5 * margin:
                self._reach[side] = outermost + margin
            edge = outward * self._reach[side]
            corners = edge + np.array([along, -along, -along - outward, along - outward]) * _FAR
            sides.append(shapely.Polygon(corners))
        return shapely.intersection_all(sides)
