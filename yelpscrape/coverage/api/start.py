"""The first searches of a cover, which are often all that a small town needs."""

from dataclasses import replace

import numpy as np

from yelpscrape.coverage.api.circles import CircleCover
from yelpscrape.coverage.api.footprint import Floats, Footprint
from yelpscrape.coverage.reading import Reading
from yelpscrape.coverage.steps import Steps
from yelpscrape.coverage.target import without_outliers
from yelpscrape.jobs.search import CAP
from yelpscrape.places.geometry import Circle
from yelpscrape.sources.pages import Page, PageQuery


def start_from_name(cover: CircleCover, reading: Reading) -> Steps[None]:
    """Take in the search by name. A small town is then tried in one wide search."""
    points = cover.points_on(reading.pages)
    spots = [cover.ground.point(spot) for spot in points.positions]
    near = set(without_outliers(spots))
    points = points.where(np.array([spot in near for spot in spots], dtype=bool) | points.local)
    weight = cover.likely_total(reading.pages[-1], reading.total) / max(len(reading.ids), 1)
    cover.density.add(points, 1.01 if cover.remembers else max(weight, 1.01))
    cover.witnesses.add(points.where(points.local), reading.pages[0])
    cover.grow(points)
    if reading.total >= CAP or cover.remembers or not cover.target.scouting_reach:
        return
    west, south, east, north = cover.ground.wanted.bounds
    half = np.hypot(east - west, north - south) / 2 + cover.target.scouting_reach
    centre = np.array([west + east, south + north]) / 2
    circle = _off_centre(cover, centre, half, max(east - west, north - south) / 2)
    query = cover.query._replace(area=circle)
    page = yield from cover.pager.fetch(query)
    if page and page.total < CAP:
        cover.scouted = cover.ground.under(circle, Footprint())
    if not (yield from _record_twin(cover, query, circle, page, reading)):
        yield from cover.visit(query, circle, page)


def start_from_area(
    cover: CircleCover, query: PageQuery, circle: Circle, page: Page
) -> Steps[None]:
    """Go on from the first search of a fixed area, which may be the only one needed."""
    reading = yield from cover.visit(query, circle, page)
    if not (reading and cover.claims.searches[-1].own_edge) or cover.ground.unread.is_empty:
        return
    # Its results stop short. That may be the edge of the search, or only of the town.
    [centre] = cover.ground.flat([circle.centre])
    wider = _off_centre(cover, centre, 1.1 * circle.radius, circle.radius / 2)
    query = cover.query._replace(area=wider)
    other = yield from cover.pager.fetch(query)
    if other and other.rows and not (yield from _record_twin(cover, query, wider, other, reading)):
        cover.record_sample(query, wider, [other])


def _off_centre(cover: CircleCover, centre: Floats, half: float, extent: float) -> Circle:
    """It holds this circle. Were Yelp to narrow it to `extent`, it would have other results."""
    shift = np.array([extent, extent]) / 3
    half = round(half + np.hypot(*shift), -1)
    return cover.ground.circle((centre + shift).round(-1), half, Footprint())


def _record_twin(
    cover: CircleCover, query: PageQuery, circle: Circle, page: Page | None, reading: Reading
) -> Steps[bool]:
    """Whether it has the results of a search that is read already, and needs no more pages."""
    if not (page and (yield from cover.pager.is_twin(reading, query, page))):
        return False
    cover.pager.check.requests += 1
    reading = replace(reading, pages=[page, *reading.pages])
    cover.record_read(query, circle, reading, has_twin=True)
    return True
