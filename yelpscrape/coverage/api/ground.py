"""The map, flattened to metres: the ground that is wanted, and the part still unread."""

from math import ceil, cos, radians

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from yelpscrape.coverage.api.footprint import Floats, Footprint
from yelpscrape.places.geometry import METRES_PER_DEGREE, Area, Box, Circle, Point

# Rounding leaves specks; in square metres.
SPECK = 0.01


class Ground:
    def __init__(self, origin: Point, bounds: Box) -> None:
        self.origin = origin
        # Scaled at the latitude nearest the equator: elsewhere a search is wider than it is drawn.
        flattest = min(max(0, bounds.south), bounds.north)
        self._metres: Floats = np.array([cos(radians(flattest)), 1]) * METRES_PER_DEGREE
        self.footprint = Footprint()
        self.wanted: BaseGeometry = shapely.Polygon()
        self.unread: BaseGeometry = self.wanted
        self._covered: BaseGeometry = self.wanted
        self._read: list[Circle] = []

    def flat(self, points: list[Point]) -> Floats:
        degrees: Floats = np.reshape(points, (-1, 2)) - self.origin
        return degrees[:, ::-1] * self._metres

    def point(self, flat: Floats) -> Point:
        east, north = (flat / self._metres).tolist()
        return Point(round(self.origin.latitude + north, 7), round(self.origin.longitude + east, 7))

    def offsets(self, circle: Circle, flat: Floats) -> Floats:
        """True distances east and north of the circle's centre, in radii."""
        true_metres = np.array([cos(radians(circle.latitude)), 1]) * METRES_PER_DEGREE
        radii: Floats = true_metres / self._metres / circle.radius
        return (flat - self.flat([circle.centre])) * radii

    def circle(self, centre: Floats, half: float) -> Circle:
        return Circle(*self.point(centre), ceil(half / self.footprint.scale - 1e-6))

    @property
    def bounds(self) -> Box:
        (south, west), (north, east) = map(self.point, np.reshape(self.wanted.bounds, (2, 2)))
        return Box(west, south, east, north)

    def outline(self, area: Area) -> BaseGeometry:
        if isinstance(area, Box):
            corners = [Point(area.south, area.west), Point(area.north, area.east)]
            return shapely.box(*self.flat(corners).ravel())
        turns = np.linspace(0, 2 * np.pi, 48, endpoint=False)
        reach = area.radius / cos(np.pi / len(turns))
        rim = [area.centre.shifted(reach * np.cos(turn), reach * np.sin(turn)) for turn in turns]
        return shapely.Polygon(self.flat(rim))

    def want(self, outline: BaseGeometry) -> None:
        if outline != self.wanted:
            self.wanted = outline
            self._subtract(outline, self._covered)

    def assume(self, footprint: Footprint) -> None:
        """What was learned of the footprint holds for the searches already made, too."""
        if footprint != self.footprint:
            self.footprint = footprint
            self._covered = self._under(self._read)
            self._subtract(self.wanted, self._covered)

    def mark_read(self, circle: Circle) -> None:
        self._read.append(circle)
        under = self._under([circle])
        self._covered = shapely.union(self._covered, under)
        self._subtract(self.unread, under)

    def _under(self, circles: list[Circle]) -> BaseGeometry:
        halves = np.array([circle.radius for circle in circles]) * self.footprint.scale
        return shapely.union_all(
            self.footprint.outlines(self.flat([c.centre for c in circles]), halves)
        )

    def _subtract(self, ground: BaseGeometry, read: BaseGeometry) -> None:
        parts = shapely.get_parts(ground.difference(read))
        self.unread = shapely.MultiPolygon(list(parts[shapely.area(parts) > SPECK]))
