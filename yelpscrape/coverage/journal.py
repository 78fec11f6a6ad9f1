"""The areas that a plan has chosen. The archive keeps them, so that no later attempt pays again."""

from dataclasses import dataclass, field

from yelpscrape.coverage.memory import PlaceMap
from yelpscrape.places.geometry import Area

# Raise it when the plan would choose other areas from the same answers.
PLAN_VERSION = 5


@dataclass
class Journal:
    areas: list[Area] = field(default_factory=list)
    # How many of them an earlier version of the plan chose. Those are read first.
    inherited: int = 0
    # What an earlier run learned, and then what this one did.
    known: PlaceMap | None = None
    learned: PlaceMap | None = None
