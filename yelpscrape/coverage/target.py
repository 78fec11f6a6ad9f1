"""The ground that a search must cover, in degrees, longitude first."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import cos, radians

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from yelpscrape.places.gazetteer import FARTHEST_ZIP_METRES, KnownPlace
from yelpscrape.places.geometry import METRES_PER_DEGREE, Area, Box, Circle, Point
from yelpscrape.places.membership import Kind, Membership
from yelpscrape.places.shape import Shape

type Floats = NDArray[np.float64]

# How far beyond the covered ground a detached part of the place is looked for, in metres.
SCOUTING_REACH = {Kind.TOWN: 20_000, Kind.REGION: 80_000, Kind.POSTCODES: 0}
# A ZIP code's ground is what is nearer to it than to any other. These limit and then widen that,
# in multiples of its distance from the nearest others.
ZIP_REACH, ZIP_WIDENING = 2.0, 0.15
# Where listings don't show who is a member, the ground can't grow, so it starts wider.
BLIND_WIDENING = 0.6


@dataclass
class Target:
    outline: BaseGeometry
    # The ground grows wherever its members reach the edge. None for a fixed area.
    membership: Membership | None = None
    # Whether the outline is given, rather than guessed from a sample of the members.
    is_mapped: bool = True
    known: KnownPlace | None = None

    @property
    def scouting_reach(self) -> int:
        if not self.membership or (self.is_mapped and self.membership.kind is Kind.REGION):
            return 0
        return SCOUTING_REACH[self.membership.kind]


def metres_per_degree(latitude: float) -> Floats:
    """East, then north."""
    return np.array([cos(radians(latitude)) * METRES_PER_DEGREE, METRES_PER_DEGREE])


def scaled(geometry: BaseGeometry, factors: Floats) -> BaseGeometry:
    return shapely.transform(geometry, lambda points: points * factors)


def outline_of(area: Area | Shape) -> BaseGeometry:
    """It holds the whole area, and has few corners."""
    if isinstance(area, Box):
        return shapely.box(*area)
    if isinstance(area, Circle):
        turns = np.linspace(0, 2 * np.pi, 48, endpoint=False)
        reach = area.radius / cos(np.pi / len(turns))
        rim = [area.centre.shifted(reach * np.cos(turn), reach * np.sin(turn)) for turn in turns]
        return shapely.Polygon([point[::-1] for point in rim])
    if shapely.count_coordinates(area.geometry) <= 500:
        return area.geometry
    return _smoothed(area.geometry, area.geometry.area**0.5 / 100)


def _smoothed(geometry: BaseGeometry, tolerance: float) -> BaseGeometry:
    # Simplifying moves an edge by up to the tolerance, so it is first moved outward by more.
    wider = geometry.simplify(tolerance / 4).buffer(1.3 * tolerance, join_style="mitre")
    return wider.simplify(tolerance)


def zip_outline(place: KnownPlace, *, lists_postcodes: bool) -> BaseGeometry:
    own = np.unique(np.array(place.positions + place.namesakes)[:, ::-1], axis=0)
    metres = metres_per_degree((own[:, 1].min() + own[:, 1].max()) / 2)
    nearby = place.surroundings
    others = [each.position[::-1] for each in nearby if each.is_standard and each.position]
    coordinates = np.unique(np.vstack([own, *others]), axis=0) * metres
    sites = shapely.MultiPoint(coordinates)
    frame = sites.envelope.buffer(FARTHEST_ZIP_METRES)
    cells = shapely.get_parts(shapely.voronoi_polygons(sites, extend_to=frame))
    cells = cells if len(coordinates) > 1 else np.array([frame])
    tree = shapely.STRtree(cells)

    blind = {
        each.position[::-1]
        for each in ([] if lists_postcodes else place.zips)
        if each.position and place.membership.judge({"city": each.town}) is None
    }
    parts, spacings = [], []
    for site, spot in zip(own, own * metres, strict=True):
        nearest = np.sort(np.hypot(*(coordinates - spot).T))[1:5]
        spacing = float(
            np.clip(nearest.mean() if len(nearest) else np.inf, 500, FARTHEST_ZIP_METRES)
        )
        point = shapely.Point(spot)
        reach = point.buffer(ZIP_REACH * spacing, quad_segs=3)
        cell = reach.intersection(cells[int(tree.nearest(point))])
        widening = BLIND_WIDENING if tuple(site) in blind else ZIP_WIDENING
        parts.append(cell.buffer(widening * spacing, quad_segs=2))
        spacings.append(spacing)
    outline = shapely.union_all(parts).simplify(float(np.median(spacings)) / 10)
    return scaled(outline, 1 / metres)


def without_outliers(points: Sequence[Point]) -> list[Point]:
    """Leaves out those beyond a wide gap, such as far-off businesses that serve the area."""
    if not points:
        return []
    middle = Point(*np.median(points, axis=0))
    spans = np.array([max(map(abs, middle.offset_to(point))) for point in points])
    ordered = np.sort(spans)[int(0.8 * (len(spans) - 1)) :]
    # Wide gaps come by chance in a small sample.
    gaps = np.flatnonzero(ordered[1:] > ordered[:-1] * (1.2 + 20 / len(spans)) + 100)
    limit = ordered[gaps[0]] if len(gaps) else ordered[-1]
    return [point for point, span in zip(points, spans, strict=True) if span <= limit]


def hull_of(points: Sequence[Point]) -> BaseGeometry:
    hull = shapely.MultiPoint(np.fliplr(without_outliers(points))).convex_hull
    return hull.buffer(100 / METRES_PER_DEGREE, quad_segs=1)


def box_around(points: Sequence[Point]) -> Box:
    """The likely edges of the area that these are a sample of."""
    corners = np.array(without_outliers(points))[:, ::-1]
    low, high = corners.min(axis=0), corners.max(axis=0)
    margin = (high - low) * min(4 / len(corners), 0.1) + 10 / METRES_PER_DEGREE
    return Box(*(low - margin).round(6).tolist(), *(high + margin).round(6).tolist())
