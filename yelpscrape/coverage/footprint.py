"""The ground that one API search covers, which is learned from its results.

Yelp's documentation implies a circle; measurements show squares of 1.0 and 1.5 times the radius.
The circle lies inside both, so it is assumed until results prove more.
"""

from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Outlines = NDArray[np.object_]

# Allows for another figure of the Earth than ours, and for a radius in whole metres.
SAFETY = 0.993
# No wider square has been measured.
WIDEST = 1.6
_TURNS = np.linspace(0, 2 * np.pi, 32, endpoint=False)
_ROUND = np.column_stack([np.cos(_TURNS), np.sin(_TURNS)])
_SQUARE = np.array([(1, 1), (-1, 1), (-1, -1), (1, -1)], dtype=float)
_SQUARE_EDGE = np.array(
    [(1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1), (1, 0)], dtype=float
)


class Footprint(NamedTuple):
    """`scale` is the half-side, or the radius, for a search radius of 1."""

    square: bool = False
    scale: float = SAFETY

    @property
    def directions(self) -> Floats:
        """Ways from a point on the edge to the centre, for a half-side of 1."""
        return _SQUARE_EDGE if self.square else _ROUND[::2]

    def distances(self, offsets: Floats) -> Floats:
        east, north = offsets[..., 0], offsets[..., 1]
        return np.maximum(abs(east), abs(north)) if self.square else np.hypot(east, north)

    def outlines(self, centres: Floats, halves: Floats) -> Outlines:
        corners = _SQUARE if self.square else _ROUND
        return np.asarray(shapely.polygons(centres[:, None] + halves[:, None, None] * corners))

    def entry_sizes(self, offsets: Floats) -> Floats:
        """For each direction and point, the half-side at which a footprint takes the point in.

        The footprint has the origin on its edge and grows in that direction.
        """
        ways = self.directions
        if self.square:
            along = offsets[None] * ways[:, None]
            sizes = np.where(ways[:, None] == 0, abs(offsets), along / 2)
            return np.where((along < 0).any(axis=2), np.inf, sizes.max(axis=2))
        along = ways @ offsets.T
        return np.where(along > 0, (offsets**2).sum(axis=1) / (2 * along.clip(1e-9)), np.inf)


class FootprintEvidence:
    def __init__(self) -> None:
        self.proven = Footprint()
        self._results = self._expected = self._missed = 0
        self._settled = False
        # For each position outside its search's circle: how far out, in radii, along an axis.
        self._beyond: dict[tuple[float, ...], float] = {}

    def add(self, positions: Floats, offsets: Floats) -> None:
        """Weigh the results of a search. `offsets` are from its centre, in radii."""
        if self._settled:
            return
        reach = abs(offsets).max(axis=1, initial=0)
        telling = (np.hypot(*offsets.T) > 1.02) & (reach <= WIDEST)
        self._results += len(positions)
        self._beyond.update(zip(map(tuple, positions[telling]), reach[telling], strict=True))
        # Far-off results land anywhere, so an edge is proven only by a crowd in a narrow band.
        crowd = 4 + self._results // 100
        reaches = np.sort(np.fromiter(self._beyond.values(), float))
        inner = reaches[: max(len(reaches) - crowd + 1, 0)]
        edges = inner[reaches[crowd - 1 :] <= inner * 1.1]
        if len(edges):
            scale = max(float(edges[-1]) * SAFETY, self.proven.scale)
            self.proven = Footprint(square=True, scale=scale)
            self._settled = self._results > 2_000

    def audit(self, expected: int, missed: int) -> None:
        """Of the known businesses in a square's corners, count those that its search left out."""
        self._expected += expected
        self._missed += missed
        if self._missed >= max(5, self._expected / 5):
            self.proven, self._settled = Footprint(), True
