"""Areas on the map."""

from collections.abc import Mapping
from math import cos, hypot, radians
from typing import NamedTuple, Self

from msgspec import Struct

METRES_PER_DEGREE = 111_195.0


class Point(NamedTuple):
    latitude: float
    longitude: float

    def offset_to(self, other: Point) -> tuple[float, float]:
        """Metres east and north."""
        east = (other.longitude - self.longitude) * cos(radians(self.latitude))
        return east * METRES_PER_DEGREE, (other.latitude - self.latitude) * METRES_PER_DEGREE

    def shifted(self, east: float, north: float) -> Point:
        return Point(
            self.latitude + north / METRES_PER_DEGREE,
            self.longitude + east / METRES_PER_DEGREE / cos(radians(self.latitude)),
        )


class Box(NamedTuple):
    west: float
    south: float
    east: float
    north: float

    @property
    def centre(self) -> Point:
        return Point((self.south + self.north) / 2, (self.west + self.east) / 2)

    @property
    def bounds(self) -> Box:
        return self

    @property
    def size(self) -> tuple[float, float]:
        """Width and height in metres."""
        east, north = self.centre.offset_to(Point(self.north, self.east))
        return 2 * east, 2 * north

    def holds(self, point: Point) -> bool:
        latitude, longitude = point
        return self.west <= longitude <= self.east and self.south <= latitude <= self.north

    def joined(self, other: Box) -> Box:
        """The box around both."""
        return Box(
            *map(min, self[:2], other[:2], strict=True),
            *map(max, self[2:], other[2:], strict=True),
        )

    def widened(self, metres: float) -> Box:
        south, west = Point(self.south, self.west).shifted(-metres, -metres)
        north, east = Point(self.north, self.east).shifted(metres, metres)
        return Box(west, south, east, north)

    def halves(self) -> tuple[Box, Box]:
        """Cut across the longer side."""
        width, height = self.size
        latitude, longitude = self.centre
        if width > height:
            return self._replace(east=longitude), self._replace(west=longitude)
        return self._replace(north=latitude), self._replace(south=latitude)


class Circle(NamedTuple):
    latitude: float
    longitude: float
    radius: int

    @property
    def centre(self) -> Point:
        return Point(self.latitude, self.longitude)

    @property
    def bounds(self) -> Box:
        south, west = self.centre.shifted(-self.radius, -self.radius)
        north, east = self.centre.shifted(self.radius, self.radius)
        return Box(west, south, east, north)

    def holds(self, point: Point) -> bool:
        return hypot(*self.centre.offset_to(point)) <= self.radius


Area = Box | Circle


class AreaRecord(Struct, omit_defaults=True, kw_only=True):
    """An area as reports and archives hold it: the fields of a box, or those of a circle."""

    west: float | None = None
    south: float | None = None
    east: float | None = None
    north: float | None = None
    latitude: float | None = None
    longitude: float | None = None
    radius: int | None = None

    @classmethod
    def of(cls, area: Area, **more: object) -> Self:
        return cls(**area._asdict(), **more)  # type: ignore[arg-type]

    @property
    def area(self) -> Area:
        shape = Box if self.radius is None else Circle
        return shape(*(getattr(self, name) for name in shape._fields))


def position(fields: Mapping[str, object]) -> Point | None:
    latitude, longitude = fields.get("latitude"), fields.get("longitude")
    if isinstance(latitude, int | float) and isinstance(longitude, int | float):
        return Point(latitude, longitude) if abs(latitude) <= 90 and abs(longitude) <= 180 else None
    return None
