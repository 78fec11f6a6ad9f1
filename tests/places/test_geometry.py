"""Against known distances, as the practice site shares this geometry and can't check it."""

import pytest
from msgspec import json

from yelpscrape.places.geometry import AreaRecord, Box, Circle, Point, position

# Geodesics on WGS 84: one degree along the equator, and along the parallel and meridian at 60°.
DEGREES = [
    (Point(0, 10), Point(0, 11), (111_319, 0)),
    (Point(60, 10), Point(60, 11), (55_800, 0)),
    (Point(59.5, 10), Point(60.5, 10), (0, 111_412)),
    (Point(-60, -10), Point(-60, -11), (-55_800, 0)),
]


@pytest.mark.parametrize(("start", "end", "metres"), DEGREES)
def test_a_degree_has_its_real_length(start, end, metres):
    assert start.offset_to(end) == pytest.approx(metres, rel=0.005)
    assert start.shifted(*metres) == pytest.approx(end, abs=0.005)


def test_a_circle_holds_what_is_within_its_radius():
    empire_state, liberty = Point(40.7484, -73.9857), Point(40.6892, -74.0445)
    assert Circle(*empire_state, 8_300).holds(liberty), "they are 8.24 km apart"
    assert not Circle(*empire_state, 8_200).holds(liberty)


def test_a_box_has_its_real_size():
    wyoming = Box(-111.05, 41, -104.05, 45)
    assert wyoming.size == pytest.approx((571_000, 444_000), rel=0.005)


@pytest.mark.parametrize("area", [Box(1.0, 2.0, 3.0, 4.0), Circle(0.0, 2.0, 30)])
def test_an_area_is_stored_and_read_back(area):
    assert json.decode(json.encode(AreaRecord.of(area)), type=AreaRecord).area == area


@pytest.mark.parametrize("latitude", [None, "30", 91])
def test_what_is_no_position(latitude):
    assert position({"latitude": latitude, "longitude": 1.0}) is None
