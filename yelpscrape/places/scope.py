"""Which businesses a search is for."""

from collections.abc import Mapping
from typing import NamedTuple

from yelpscrape.places.geometry import Area, position
from yelpscrape.places.membership import Membership
from yelpscrape.places.shape import Shape


class Scope(NamedTuple):
    """A business is in it if it is in any of its areas, or a member of any of its places."""

    areas: tuple[Area | Shape, ...] = ()
    places: tuple[Membership, ...] = ()
    # Whether those that are not in it are kept all the same, and marked.
    keeps_all: bool = False

    def judge(self, fields: Mapping[str, object]) -> bool | None:
        """None where that can't be told."""
        verdicts = [place.judge(fields) for place in self.places]
        if self.areas:
            point = position(fields)
            verdicts += [area.holds(point) if point else None for area in self.areas]
        if True in verdicts:
            return True
        return False if verdicts and None not in verdicts else None
