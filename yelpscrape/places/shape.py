"""An area of any form: polygons, with holes and several parts."""

from functools import cached_property
from typing import TYPE_CHECKING

from msgspec import Struct

from yelpscrape.places.geometry import Box, Point

if TYPE_CHECKING:
    from shapely.geometry.base import BaseGeometry


class Shape(Struct, frozen=True, dict=True):
    # In degrees, longitude first.
    wkb: bytes

    @cached_property
    def geometry(self) -> BaseGeometry:
        # Imported here, so that a search without a shape does not wait for it.
        import shapely

        geometry = shapely.from_wkb(self.wkb)
        shapely.prepare(geometry)
        return geometry

    @property
    def bounds(self) -> Box:
        return Box(*self.geometry.bounds)

    def holds(self, point: Point) -> bool:
        import shapely

        return bool(shapely.intersects_xy(self.geometry, point.longitude, point.latitude))
