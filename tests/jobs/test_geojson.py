"""`within` files, as map programs save them."""

import json

import pytest

from yelpscrape.errors import UserError
from yelpscrape.jobs.geojson import read_shape
from yelpscrape.places.geometry import Point

OUTER = [[0, 0], [1, 0], [1, 1], [0, 1], [0, 0]]
HOLE = [[0.4, 0.4], [0.6, 0.4], [0.6, 0.6], [0.4, 0.6], [0.4, 0.4]]
ISLAND = [[2, 0], [3, 0], [3, 1], [2, 0]]
BOTH = {"type": "MultiPolygon", "coordinates": [[OUTER, HOLE], [ISLAND]]}


def polygon(*rings):
    return {"type": "Polygon", "coordinates": rings}


def feature(geometry):
    return {"type": "Feature", "properties": {"NAME": "Peñasco"}, "geometry": geometry}


def read(tmp_path, content):
    text = content if isinstance(content, str) else json.dumps(content, ensure_ascii=False)
    (tmp_path / "area.geojson").write_text(text, encoding="utf-8-sig")
    return read_shape(tmp_path / "area.geojson")


@pytest.mark.parametrize(
    "content",
    [
        feature(BOTH),
        {"type": "GeometryCollection", "geometries": [polygon(ISLAND), polygon(OUTER[::-1], HOLE)]},
        {
            "type": "FeatureCollection",
            "crs": {"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::4269"}},
            "features": [
                feature(polygon([[x, y, 0] for x, y in ISLAND])),
                feature(polygon(OUTER, HOLE)),
                feature({"type": "Point", "coordinates": [9, 9]}),
                feature(None),
            ],
        },
    ],
)
def test_every_form_of_one_area_gives_the_same_shape(tmp_path, content):
    shape = read(tmp_path, content)
    assert shape == read(tmp_path, BOTH)
    spots = [(0.1, 0.1), (0.5, 0.5), (0.1, 1.5), (0.1, 2.9)]
    assert [shape.holds(Point(*spot)) for spot in spots] == [True, False, False, True]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("<kml></kml>", "is not GeoJSON"),
        ("[" * 100_000, "is not GeoJSON"),
        (" " * 20_000_001, "over the limit of 20 MB"),
        ({"type": "Point", "coordinates": [1, 2]}, "has no polygon"),
        (polygon([["a", "b"]] * 4), "not valid GeoJSON"),
        (polygon([[x * 1e5, y * 1e5] for x, y in OUTER]), "WGS 84"),
        (polygon([[x * 60, y] for x, y in OUTER]), "spans more than 2,000 km"),
    ],
    ids=range(7),
)
def test_a_bad_file_names_its_fault(tmp_path, content, words):
    with pytest.raises(UserError, match=words):
        read(tmp_path, content)
