"""What a plan covered."""

from enum import StrEnum
from typing import NamedTuple

from msgspec import Struct

from yelpscrape.errors import Problem
from yelpscrape.places.geometry import Area, AreaRecord


class CellState(StrEnum):
    READ = "read"
    FAILED = "failed"
    # It has more results than one search lists, and can't be split.
    CAPPED = "capped"
    # It lists fewer results than its total, in every order.
    SHORT = "short"
    # It has results that the searches of the map did not return.
    UNMAPPED = "unmapped"


class Cell(NamedTuple):
    """One search of the plan. Without an area it is the search by name."""

    area: Area | None
    state: CellState


class CellRecord(AreaRecord):
    state: CellState


class Coverage(Struct, kw_only=True):
    resolved_place: str | None = None
    total: int | None = None
    area: AreaRecord | None = None
    cells: list[CellRecord] = []
    # The towns that are the place, where the area was found by growing outward.
    towns: list[str] | None = None
    # Where the API was shown to search a square: its half-side, in radii.
    square: float | None = None
    # Whether it stopped at `limit`, or at the cap with split=false.
    limited: bool = False
    shortfalls: list[Problem] = []
    notes: list[str] = []
