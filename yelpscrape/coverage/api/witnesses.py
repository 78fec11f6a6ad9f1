"""Every business that an answer has shown at a position. Each is a test of the cells there."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import shapely

from yelpscrape.coverage.api.claims import Searched
from yelpscrape.coverage.api.density import Points
from yelpscrape.coverage.api.footprint import Floats
from yelpscrape.coverage.api.ground import Ground
from yelpscrape.sources.pages import Page


class Witness(NamedTuple):
    east: float
    north: float
    is_member: bool
    # The page that first showed it, without its rows.
    stamp: Page

    @property
    def position(self) -> Floats:
        return np.array([self.east, self.north])


class Miss(NamedTuple):
    """A business within a cell's claim that the cell did not return."""

    id: str
    witness: Witness
    cell: Searched
    # From the cell's centre, in radii.
    offset: Floats

    @property
    def is_in_margin(self) -> bool:
        """Whether it lies beyond the cell's own results, as if the footprint were smaller."""
        own = self.cell.offsets
        # One of the cell's results in fifty may be a far-off one.
        strays = len(own) // 50
        farther_along = abs(own).max(axis=1, initial=0) > abs(self.offset).max()
        farther_out = np.hypot(*own.T) > np.hypot(*self.offset)
        return bool(min(farther_along.sum(), farther_out.sum()) <= strays)


class Witnesses:
    def __init__(self) -> None:
        self.by_id: dict[str, Witness] = {}
        # Those that more than one answer has shown.
        self.repeated: set[str] = set()
        # In the order of `by_id`.
        self.positions: Floats = np.empty((0, 2))

    def add(self, points: Points, page: Page) -> None:
        stamp = replace(page, rows=[])
        rows = zip(
            points.ids.tolist(), points.positions.tolist(), points.local.tolist(), strict=True
        )
        new = []
        for key, (east, north), is_member in rows:
            if key in self.by_id:
                self.repeated.add(key)
            else:
                self.by_id[key] = Witness(east, north, is_member, stamp)
                new.append((east, north))
        self.positions = np.concatenate([self.positions, np.reshape(new, (-1, 2))])

    def misses(self, cells: list[Searched], ground: Ground) -> Iterator[Miss]:
        keys, positions = list(self.by_id), self.positions
        tree = shapely.STRtree(np.asarray(shapely.points(positions)))
        for cell in cells:
            for index in np.sort(tree.query(ground.under(cell.circle, cell.claim), "contains")):
                key = keys[index]
                if key in cell.ids:
                    continue
                witness = self.by_id[key]
                # In a run of several days, it may have opened after the cell was read.
                is_later = witness.stamp.fetched_at > cell.stamp.fetched_at
                if not is_later or witness.stamp.is_as_fresh_as(cell.stamp):
                    [offset] = ground.offsets(cell.circle, positions[index : index + 1])
                    yield Miss(key, witness, cell, offset)
