"""The ground that one API search covers, which is learned from its results.

Yelp's documentation implies a circle; measurements show squares of 1.0 and 1.5 times the radius.
The circle lies inside both, so it is assumed until results prove more. claims.py says where a
proven square holds, and where not even the circle does.
"""

from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray

type Floats = NDArray[np.float64]
type Outlines = NDArray[np.object_]

# Allows for another figure of the Earth than ours, and for a radius in whole metres.
SAFETY = 0.993
# No wider square has been measured.
WIDEST = 1.6
# Results up to this many radii away speak against an edge; those farther off say nothing.
NEARBY = 4
_TURNS = np.linspace(0, 2 * np.pi, 32, endpoint=False)
ROUND = np.column_stack([np.cos(_TURNS), np.sin(_TURNS)])
_SQUARE = np.array([(1, 1), (-1, 1), (-1, -1), (1, -1)], dtype=float)


class Footprint(NamedTuple):
    """`scale` is the half-side, or the radius, for a search radius of 1."""

    square: bool = False
    scale: float = SAFETY

    @property
    def area(self) -> float:
        return (4 if self.square else np.pi) * self.scale**2

    def distances(self, offsets: Floats) -> Floats:
        east, north = offsets[..., 0], offsets[..., 1]
        return np.maximum(abs(east), abs(north)) if self.square else np.hypot(east, north)

    def outlines(self, centres: Floats, halves: Floats) -> Outlines:
        corners = _SQUARE if self.square else ROUND
        return np.asarray(shapely.polygons(centres[:, None] + halves[:, None, None] * corners))


class FootprintEvidence:
    """Results beyond the circle prove a square only if they pile up against an edge.

    Far-off results land anywhere. Businesses that serve a whole city crowd around any one search,
    but show up far from some other. So each position counts at the farthest that it was ever seen.
    """

    def __init__(self) -> None:
        self.proven = Footprint()
        self._results = self._weighed = 0
        # For each position seen outside a search's circle: how far out, in radii, along an axis.
        self._farthest: dict[tuple[float, ...], float] = {}

    def add(self, positions: Floats, offsets: Floats) -> None:
        """Take in the results of a search. `offsets` are from its centre, in radii."""
        outside = np.hypot(*offsets.T) > 1.02
        reaches = abs(offsets[outside]).max(axis=1).tolist()
        for spot, reach in zip(map(tuple, positions[outside].tolist()), reaches, strict=True):
            self._farthest[spot] = max(reach, self._farthest.get(spot, 0))
        self._results += len(positions)

    @property
    def is_due(self) -> bool:
        """Whether enough has come in to be worth weighing."""
        return self._results > 1.05 * self._weighed

    def far_off(self, positions: Floats) -> NDArray[np.bool_]:
        """Which positions have turned up far from some search, and so show nothing of an edge."""
        spots = map(tuple, positions.tolist())
        return np.array([self._farthest.get(spot, 0) > WIDEST for spot in spots], dtype=bool)

    def weigh(self) -> None:
        self._weighed = self._results
        reaches = np.sort(np.fromiter(self._farthest.values(), float))
        band_ends = np.searchsorted(reaches, reaches * 1.1, side="right")
        past_the_band = (np.searchsorted(reaches, NEARBY) - band_ends).clip(0)
        support = (band_ends - np.arange(len(reaches)) - past_the_band / 2) * (reaches <= WIDEST)

        def edge(least_support: float) -> float:
            return float(reaches[support >= least_support].max(initial=0))

        # It takes more to widen the square than to keep it, so that its edge does not flicker.
        kept = self.proven.scale / SAFETY if self.proven.square else 0
        reach = min(max(kept, edge(4 + self._results / 100)), edge(4) and max(edge(4), 1))
        self.proven = Footprint(True, max(reach, 1) * SAFETY) if reach else Footprint()
