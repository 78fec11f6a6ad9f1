"""The US ZIP codes of the `zipcodes` package, through a copy that is far quicker to load."""

import zlib
from bisect import bisect_left
from contextlib import suppress
from functools import cache
from operator import attrgetter, itemgetter
from string import digits
from typing import NamedTuple

import msgspec
import platformdirs

from yelpscrape import __version__
from yelpscrape.places.geometry import Point
from yelpscrape.places.names import plain
from yelpscrape.utils.files import whole_file

METRES_A_MILE = 1_609


class Zip(NamedTuple):
    code: str
    town: str
    other_names: tuple[str, ...]
    county: str
    state: str
    # Only a code that has street addresses has a position that can be trusted.
    is_standard: bool
    position: Point | None


class _Row(msgspec.Struct, array_like=True, gc=False):
    """A code under the package's own field names."""

    zip_code: str
    city: str
    acceptable_cities: tuple[str, ...]
    county: str
    state: str
    zip_code_type: str
    active: bool
    lat: float
    long: float

    def as_zip(self) -> Zip:
        return Zip(
            self.zip_code,
            self.city,
            tuple(map(plain, self.acceptable_cities)),
            self.county,
            self.state,
            self.zip_code_type == "STANDARD" and self.active,
            Point(self.lat, self.long) if self.lat else None,
        )


@cache
def zips_in(state: str) -> list[Zip]:
    return [row.as_zip() for row in _rows() if row.state == state]


def zip_with(code: str) -> Zip | None:
    rows = _rows()
    at = bisect_left(rows, code, key=attrgetter("zip_code"))
    return next((row.as_zip() for row in rows[at : at + 1] if row.zip_code == code), None)


def zips_around(centre: Point, metres: float) -> list[Zip]:
    from zipcodes import haversine

    miles = metres / METRES_A_MILE
    return [
        row.as_zip()
        for row in _rows()
        if haversine(row.long, row.lat, centre.longitude, centre.latitude) <= miles
    ]


@cache
def _rows() -> list[_Row]:
    """In the order of their codes. The package takes a third of a second to unpack them."""
    import zipcodes

    name = f"zip-codes-{zipcodes.__version__}-{__version__}"
    copy = platformdirs.user_cache_path("yelpscrape", appauthor=False) / name
    with suppress(OSError, zlib.error, msgspec.DecodeError):
        return msgspec.msgpack.decode(zlib.decompress(copy.read_bytes()), type=list[_Row])
    rows: list[_Row] = []
    fields = itemgetter(*_Row.__struct_fields__)
    # A tenth at a time, as the package's records are large.
    for records in map(zipcodes.similar_to, digits):
        rows += msgspec.convert([fields(each) for each in records], list[_Row], strict=False)
    rows.sort(key=attrgetter("zip_code"))
    with suppress(OSError), whole_file(copy) as file:
        # Level 0 only adds the checksum that shows a damaged copy.
        file.write(zlib.compress(msgspec.msgpack.encode(rows), 0))
    return rows
