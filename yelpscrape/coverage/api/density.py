"""Where the businesses are: those already seen, each standing for some that are not."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from yelpscrape.coverage.api.footprint import Floats

type Mask = NDArray[np.bool_]
type Indexes = NDArray[np.intp]
ENOUGH_FOR_A_SHARE = 50
# A census keeps every sample that stands for more than this many.
HEAVY = 2.5
# Above this weight, searches would keep avoiding a lone sample as if it were a crowd.
MAX_SAMPLE_WEIGHT = 60


class Points(NamedTuple):
    """Businesses that have a position."""

    ids: NDArray[np.object_]
    positions: Floats
    reviews: Floats
    # Whether each is a member of the place that is being crawled.
    local: Mask

    def where(self, chosen: Mask) -> Points:
        return Points(
            self.ids[chosen], self.positions[chosen], self.reviews[chosen], self.local[chosen]
        )


class DensityEstimate:
    """A business on ground that has been read has weight 1.

    One that came as a sample, on the first page of a capped search, weighs its share of the total.
    """

    def __init__(self) -> None:
        self.ids: list[str] = []
        self._index: dict[str, int] = {}
        self._east, self._north, self._reviews, self.weights = (np.empty(0) for _ in range(4))
        self.local: Mask = np.empty(0, dtype=bool)

    def add(self, points: Points, weight: float) -> Indexes:
        """Count those that are new, at this weight. Returns where all of them stand."""
        fresh = points.where(np.array([key not in self._index for key in points.ids], dtype=bool))
        self._index.update((key, n) for n, key in enumerate(fresh.ids, len(self.ids)))
        self.ids.extend(fresh.ids)
        self._east = np.append(self._east, fresh.positions[:, 0])
        self._north = np.append(self._north, fresh.positions[:, 1])
        self._reviews = np.append(self._reviews, fresh.reviews)
        self.local = np.append(self.local, fresh.local)
        self.weights = np.append(self.weights, np.full(len(fresh.ids), weight))
        return np.array([self._index[key] for key in points.ids], dtype=np.intp)

    def count_new(self, points: Points) -> int:
        return sum(key not in self._index for key in points.ids)

    def positions(self, chosen: Indexes | Mask) -> Floats:
        return np.column_stack([self._east[chosen], self._north[chosen]])

    def points(self, chosen: Mask) -> Points:
        ids = np.array(self.ids, dtype=object)[chosen]
        return Points(ids, self.positions(chosen), self._reviews[chosen], self.local[chosen])

    def around(self, centre: Floats, most: int) -> tuple[Indexes, Floats]:
        """A census of bounded size: the nearest, all samples, and a share of the rest.

        Also returns how many of the whole census each one stands for.
        """
        stride = len(self.ids) // most + 1
        kept = np.full(len(self.ids), stride == 1) | (self.weights > HEAVY)
        if stride > 1:
            spans = (self._east - centre[0]) ** 2 + (self._north - centre[1]) ** 2
            kept |= spans <= np.partition(spans, most - 1)[most - 1]
        chosen = np.union1d(np.flatnonzero(kept), np.arange(0, len(self.ids), stride))
        return chosen, np.where(kept[chosen], 1.0, stride)

    def in_square(self, centre: Floats, half: float) -> Indexes:
        band = np.flatnonzero(abs(self._north - centre[1]) <= half)
        across: Mask = abs(self._east[band] - centre[0]) <= half
        return band[across]

    def spread(self, inside: Indexes, total: float, weight: float) -> None:
        """Reweigh the samples in a capped area, so that its weights add up to its total."""
        samples = inside[self.weights[inside] > 1]
        if len(samples):
            weights = np.minimum(self.weights[samples], weight)
            unread = total - (len(inside) - len(samples))
            self.weights[samples] = np.maximum(weights * unread / weights.sum(), 1.01)

    def share_with(self, reviews: float) -> float | None:
        """The share of businesses that have this many reviews or more, once enough are known."""
        counts = self._reviews[self.weights == 1]
        if len(counts) < ENOUGH_FOR_A_SHARE:
            return None
        return max(int((counts >= reviews).sum()), 1) / len(counts)
