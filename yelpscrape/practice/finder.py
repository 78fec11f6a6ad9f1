"""Which businesses a practice search finds, in what order, and what total it claims."""

from collections.abc import Callable
from math import cos, hypot, radians
from typing import NamedTuple

import numpy as np

from yelpscrape.places.geometry import METRES_PER_DEGREE, Area, Box
from yelpscrape.practice.city import City, Shop

# In metres.
FARTHEST_SERVED = 429_000


class Covered(NamedTuple):
    """What a search covers: a square or a circle, whose half-side is `scale` times the radius."""

    square: bool
    scale: float


# Each takes the radius, and how many businesses lie within it.
type FootprintRule = Callable[[int, int], Covered]
FOOTPRINTS: dict[str, FootprintRule] = {
    "circle": lambda _radius, _matches: Covered(False, 1.0),
    "square": lambda _radius, _matches: Covered(True, 1.0),
    "wide-square": lambda _radius, _matches: Covered(True, 1.5),
}
TOTALS: dict[str, Callable[[int], int]] = {
    "honest": lambda total: total,
    "rounded": lambda total: round(total, -2) if total > 1_000 else total,
    "overstated": lambda total: int(total * 1.1) + 3,
    "stuck": lambda total: min(total, 240),
}


class Finder:
    """An index of one city. Build another after changing the city's shops."""

    def __init__(self, city: City, footprint: str | FootprintRule = "square") -> None:
        self.city = city
        self.footprint = FOOTPRINTS[footprint] if isinstance(footprint, str) else footprint
        shops = self.shops = list(city.shops)
        nowhere = (np.nan, np.nan)
        spots = np.array([s.serves or s.position or nowhere for s in shops]).reshape(-1, 2)
        self.latitudes, self.longitudes = spots[:, 0].copy(), spots[:, 1].copy()
        self.everywhere = np.array([shop.serves_everywhere for shop in shops], dtype=bool)
        self.prices = np.array([shop.price for shop in shops])
        self.local = np.array(
            [s.city == city.name or bool(s.serves and city.bounds.holds(s.serves)) for s in shops],
            dtype=bool,
        )
        self.ranks = {
            "recommended": np.arange(len(shops)),
            "review_count": -np.array([shop.review_count for shop in shops]),
            "rating": -np.array([shop.rating for shop in shops]),
        }

    def find(self, area: Area | None, sort: str, price: tuple[int, ...] = ()) -> list[Shop]:
        centre = (area or self.city).centre
        east = (self.longitudes - centre.longitude) * cos(radians(centre.latitude))
        north = self.latitudes - centre.latitude
        area = area or self.city.named_area
        if area is None:
            inside = self.local
        elif isinstance(area, Box):
            inside = (self.longitudes >= area.west) & (self.longitudes <= area.east)
            inside &= (self.latitudes >= area.south) & (self.latitudes <= area.north)
        else:
            radii = np.hypot(east, north) * METRES_PER_DEGREE / area.radius
            square, scale = self.footprint(area.radius, int((radii <= 1).sum()))
            if square:
                radii = np.maximum(abs(east), abs(north)) * METRES_PER_DEGREE / area.radius
            inside = radii <= scale
        is_served = hypot(*self.city.centre.offset_to(centre)) <= FARTHEST_SERVED
        found = np.flatnonzero(inside | (self.everywhere & is_served))
        if price:
            found = found[np.isin(self.prices[found], price)]
        if sort == "distance":
            order = np.hypot(east[found], north[found])
        else:
            order = self.ranks[sort][found]
        return [self.shops[n] for n in found[np.argsort(order, kind="stable")].tolist()]
