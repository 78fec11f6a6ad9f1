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
    # Its answer and another can't both be true.
    CONTRADICTED = "contradicted"
    # A search of another area, far away, had the same answer.
    IGNORED = "ignored"


class Contradiction(Exception):
    """Answers that can't all be true, and that no further search can settle."""

    def __init__(self, state: CellState = CellState.CONTRADICTED) -> None:
        self.state = state


class Cell(NamedTuple):
    """One search of the plan. Without an area it is the search by name."""

    area: Area | None
    state: CellState


class CellRecord(AreaRecord):
    state: CellState


class CheckFigures(Struct):
    """The check of a search's coverage."""

    # Its probes.
    requests: int = 0
    # Businesses that another answer showed on ground that a cell had read.
    seen: int = 0
    # Those of them that the cell had not returned.
    missed: int = 0


class Coverage(Struct, kw_only=True):
    resolved_place: str | None = None
    understood_as: str | None = None
    # Equal for two runs that took the same businesses to be in the place.
    scope: str | None = None
    total: int | None = None
    area: AreaRecord | None = None
    cells: list[CellRecord] = []
    # In format 1: the towns that were the place, where the area was found by growing outward.
    towns: list[str] | None = None
    # Where the API was shown to search a square: its half-side, in radii.
    square: float | None = None
    # Whether it stopped at `limit`, or at the cap with split=false.
    limited: bool = False
    check: CheckFigures | None = None
    # For the listing, in all attempts; and whether it started from an earlier run's map.
    requests: int | None = None
    is_repeat: bool = False
    shortfalls: list[Problem] = []
    notes: list[str] = []
