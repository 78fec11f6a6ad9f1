"""The map, flattened to metres: the ground that is wanted, and the part still unread."""

from collections.abc import Sequence
from math import ceil

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from yelpscrape.coverage.api.footprint import Floats, Footprint
from yelpscrape.coverage.target import metres_per_degree
from yelpscrape.places.geometry import Box, Circle, Point
from yelpscrape.sources.pages import MAX_RADIUS

# Rounding leaves specks; in square metres.
SPECK = 0.01
# How far, in degrees of latitude, ground may grow towards the equator and still be drawn safely.
ROOM_TO_GROW = 1.0


class Ground:
    def __init__(self, outline: BaseGeometry, *, may_grow: bool) -> None:
        bounds = Box(*outline.bounds)
        self.origin = bounds.centre
        # Scaled at the latitude nearest the equator: elsewhere a search is wider than it is drawn.
        room = ROOM_TO_GROW if may_grow else 0
        self._metres = metres_per_degree(min(max(0, bounds.south - room), bounds.north + room))
        origin = np.array(self.origin[::-1])
        self.wanted = shapely.transform(outline, lambda points: (points - origin) * self._metres)
        self.read: BaseGeometry = shapely.Polygon()
        self._set_unread(self.wanted)

    def flat(self, points: Sequence[Point] | Floats) -> Floats:
        degrees: Floats = np.reshape(points, (-1, 2)) - self.origin
        return degrees[:, ::-1] * self._metres

    def degrees(self, flat: Floats) -> Floats:
        """Longitude first."""
        degrees: Floats = flat / self._metres + self.origin[::-1]
        return degrees

    def point(self, flat: Floats) -> Point:
        east, north = (flat / self._metres).tolist()
        return Point(round(self.origin.latitude + north, 7), round(self.origin.longitude + east, 7))

    def offsets(self, circle: Circle, flat: Floats) -> Floats:
        """True distances east and north of the circle's centre, in radii."""
        radii: Floats = metres_per_degree(circle.latitude) / self._metres / circle.radius
        return (flat - self.flat([circle.centre])) * radii

    def circle(self, centre: Floats, half: float, footprint: Footprint) -> Circle:
        return Circle(*self.point(centre), min(ceil(half / footprint.scale - 1e-6), MAX_RADIUS))

    def under(self, circle: Circle, footprint: Footprint) -> BaseGeometry:
        half = np.array([circle.radius * footprint.scale])
        outline: BaseGeometry = footprint.outlines(self.flat([circle.centre]), half)[0]
        return outline

    @property
    def bounds(self) -> Box:
        corners = np.reshape(shapely.total_bounds([self.wanted, self.read]), (2, 2))
        (south, west), (north, east) = map(self.point, corners)
        return Box(west, south, east, north)

    def want(self, more: BaseGeometry) -> None:
        self.wanted = shapely.union(self.wanted, more)
        self._set_unread(shapely.union(self.unread, more.difference(self.read)))

    def mark_read(self, outline: BaseGeometry) -> None:
        self.read = shapely.union(self.read, outline)
        self._set_unread(self.unread.difference(outline))

    def redraw(self, outlines: Sequence[BaseGeometry]) -> None:
        """Replace all that was read."""
        self.read = shapely.union_all(outlines)
        self._set_unread(self.wanted.difference(self.read))

    def unread_without(self, outlines: Sequence[BaseGeometry]) -> BaseGeometry:
        if not outlines:
            return self.unread
        return without_specks(self.unread.difference(shapely.union_all(outlines)))

    def _set_unread(self, ground: BaseGeometry) -> None:
        self.unread = without_specks(ground)


def without_specks(ground: BaseGeometry) -> BaseGeometry:
    parts = shapely.get_parts(ground)
    return shapely.MultiPolygon(list(parts[shapely.area(parts) > SPECK]))
