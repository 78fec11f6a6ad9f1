"""Reading the polygons of a `within` file."""

from collections.abc import Iterator
from pathlib import Path

import msgspec
import shapely
from shapely.errors import ShapelyError
from shapely.geometry.base import BaseGeometry

from yelpscrape.errors import UserError
from yelpscrape.jobs.arguments import MAX_SPAN_METRES
from yelpscrape.jobs.tables import read_text
from yelpscrape.places.shape import Shape

MAX_BYTES = 20_000_000
MAX_POINTS = 500_000


def read_shape(path: Path) -> Shape:
    """Everything that the file's polygons cover. Its points and lines are passed over."""
    try:
        polygons = list(_polygons(msgspec.json.decode(read_text(path, MAX_BYTES))))
    except msgspec.DecodeError, RecursionError:
        raise UserError(f"{path} is not GeoJSON: save it in that format") from None
    except LookupError, TypeError, ValueError, AttributeError, ShapelyError:
        raise UserError(f"{path} has a polygon that is not valid GeoJSON") from None
    if sum(shapely.count_coordinates(polygon) for polygon in polygons) > MAX_POINTS:
        raise UserError(f"{path} is over the limit of {MAX_POINTS:,} points: simplify it")
    # A ring drawn by hand often crosses itself.
    mended = [
        shapely.make_valid(each, method="structure", keep_collapsed=False) for each in polygons
    ]
    geometry = shapely.union_all(mended)
    if not geometry.area:
        raise UserError(f"{path} has no polygon: draw an area, or for a point use a radius")
    shape = Shape(shapely.to_wkb(shapely.normalize(geometry), byte_order=1))
    west, south, east, north = shape.bounds
    if max(abs(west), abs(east)) > 180 or max(abs(south), abs(north)) > 85:
        raise UserError(
            f"{path} is not in degrees of longitude, then latitude: save it as WGS 84 (EPSG:4326)"
        )
    if max(shape.bounds.size) > MAX_SPAN_METRES:
        raise UserError(f"{path} spans more than {MAX_SPAN_METRES // 1_000:,} km: split it")
    return shape


def _polygons(node: object) -> Iterator[BaseGeometry]:
    if isinstance(node, list):
        for each in node:
            yield from _polygons(each)
    elif isinstance(node, dict):
        if str(node.get("type")).lower() in ("polygon", "multipolygon"):
            yield shapely.force_2d(shapely.geometry.shape(node))
        else:
            yield from _polygons([node.get(key) for key in ("features", "geometry", "geometries")])
