"""Whether the town on a web listing can be believed.

A listing has no postcode, and some give their neighbourhood as their town. Norwood is a part of the
Bronx, but also a town in New Jersey.
"""

from collections import Counter
from functools import lru_cache

import numpy as np

from yelpscrape.coverage.target import metres_per_degree
from yelpscrape.places.gazetteer import KnownPlace
from yelpscrape.places.geometry import Box
from yelpscrape.places.names import plain
from yelpscrape.sources.pages import Page

# A ZIP code may reach a box if fewer than this many others are nearer to that side of it.
NEAREST_ZIPS = 6
# Only this many of those around a box are tried.
TRIED_ZIPS = 60
# A town with this many ZIP codes is too well known to be mistaken.
LARGE_TOWN = 5


class TownMap:
    def __init__(self, place: KnownPlace) -> None:
        self._membership = place.membership
        self._zips = [each for each in place.surroundings if each.position]
        self._metres = metres_per_degree(place.positions[0].latitude)
        spots = [each.position[::-1] for each in self._zips if each.position]
        self._spots = np.array(spots) * self._metres
        self._standard = self._spots[[each.is_standard for each in self._zips]]
        known = {*place.surroundings, *place.in_its_states}
        sizes = Counter((each.town, each.state) for each in known if each.is_standard)
        self._large = {plain(town) for (town, _), size in sizes.items() if size >= LARGE_TOWN}
        # A box has up to 24 pages.
        self._reaching = lru_cache(16)(self._zips_reaching)

    def unlikely_towns(self, box: Box, page: Page) -> set[str]:
        """Small towns on the page that lie nowhere near its box, where that is on the place."""
        outside = [row for row in page.rows if self._membership.judge(row) is False]
        towns = {plain(str(row.get("city") or "")) for row in outside} - self._large
        if not towns:
            return towns
        near = [self._zips[index] for index in self._reaching(box)]
        if not any(each.code in self._membership.postcodes for each in near):
            return set()
        return towns - {name for each in near for name in (plain(each.town), *each.other_names)}

    def _zips_reaching(self, box: Box) -> list[int]:
        low, high = np.reshape(box, (2, 2)) * self._metres
        edges = self._spots.clip(low, high)
        gaps = np.hypot(*(self._spots - edges).T)
        inside = np.flatnonzero(gaps == 0)
        around = np.argsort(gaps, kind="stable")[len(inside) :][:TRIED_ZIPS]
        spans = np.linalg.norm(edges[around, None] - self._standard, axis=2)
        rivals = (spans < gaps[around, None]).sum(axis=1)
        return [*inside, *around[rivals < NEAREST_ZIPS]]


@lru_cache(16)
def town_map(place: KnownPlace) -> TownMap:
    return TownMap(place)
