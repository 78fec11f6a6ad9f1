"""Guessing the results of many squares at once, and what they would cost."""

from typing import NamedTuple

import numpy as np

from yelpscrape.coverage.api.footprint import Floats
from yelpscrape.jobs.search import CAP
from yelpscrape.sources.api import PAGE_SIZE

# Positions are sorted into this many bands each way, so a count is right to about one in a hundred.
BANDS = 160
# Even a count of known businesses is off by a few.
LEAST_VARIANCE = 9
# In calls a result. Of covers that cost the same, one with fewer results has more room to spare.
TIE_BREAK = 1e-4


class Guess(NamedTuple):
    """Of some searches' results."""

    results: Floats
    variance: Floats

    def calls(self, room: float, caution: float) -> tuple[Floats, Floats]:
        """The calls that each should take, and its chance of being capped, which takes one.

        `room` is the cap less the results from elsewhere. `caution` scales the uncertainty.
        """
        deviation = caution * np.sqrt(self.variance + LEAST_VARIANCE)

        def chance_of_more_than(results: float) -> Floats:
            normal_curve: Floats = np.tanh(0.85 * (self.results - results) / deviation)
            return (1 + normal_curve) / 2

        capped = chance_of_more_than(room)
        page_ends = range(PAGE_SIZE, CAP, PAGE_SIZE)
        further = [chance_of_more_than(end - CAP + room) - capped for end in page_ends]
        return 1 + np.sum(further, axis=0), capped


class Tally:
    """Each position stands for a number of businesses, which has a variance."""

    def __init__(self, positions: Floats, weights: Floats, variances: Floats) -> None:
        step = len(positions) // BANDS + 1
        self._middles = np.sort(positions, axis=0)[step // 2 :: step].T
        ranks = np.argsort(np.argsort(positions, axis=0, kind="stable"), axis=0) // step
        bands = self._middles.shape[1] + 2
        cells = (ranks + 1) @ (bands, 1)
        sums = np.array([np.bincount(cells, each, bands**2) for each in (weights, variances)])
        self._below = sums.reshape(2, bands, bands).cumsum(axis=1).cumsum(axis=2)

    def within(self, squares: Floats) -> Guess:
        west, east = np.searchsorted(self._middles[0], squares[:, ::2].T)
        south, north = np.searchsorted(self._middles[1], squares[:, 1::2].T)
        below = self._below
        sums = below[:, east, north] - below[:, west, north] - below[:, east, south]
        return Guess(*(sums + below[:, west, south]).clip(0))
