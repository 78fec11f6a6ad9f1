"""One line of advance over the unread ground. Several move at once, to keep the rate full."""

from dataclasses import dataclass
from typing import NamedTuple

import shapely
from shapely.geometry.base import BaseGeometry

from yelpscrape.coverage.api.footprint import Floats, Footprint
from yelpscrape.sources.pages import MAX_RADIUS

MIN_RADIUS = 10
# East and north. Each is a little askew, so that one corner of a level edge is the rearmost.
HEADINGS = [(0.001, 1.0), (-0.001, -1.0), (1.0, -0.001)]


class Limits(NamedTuple):
    """On the next search of a front."""

    # The cap, less the results that come from elsewhere.
    room: float
    least_half: float
    most_half: float
    # The least at which the footprint was shown.
    usual_half: float
    # Whether the density is an earlier run's census, rather than samples.
    is_exact: bool


@dataclass(eq=False)
class Front:
    heading: tuple[float, float]
    capped_in_a_row: int = 0
    largest: float = MAX_RADIUS
    last_radius: float = MAX_RADIUS
    # The last claim, if it left the corner unread that its search was meant to cover.
    fell_short: Footprint | None = None
    # The ground of its search that is under way, which the other fronts leave alone.
    reserved: BaseGeometry | None = None

    def anchor_in(self, unread: BaseGeometry) -> Floats:
        """The rearmost corner."""
        corners = shapely.get_coordinates(unread)
        anchor: Floats = corners[(corners @ self.heading).argmin()]
        return anchor

    def after_a_read(self, *, mostly_strays: bool) -> None:
        rate = 1.3 if mostly_strays else 4 if self.capped_in_a_row > 2 else MAX_RADIUS
        self.largest = min(max(self.largest, MIN_RADIUS) * rate, MAX_RADIUS)
        self.capped_in_a_row = 0

    def after_the_cap(self, radius: int, *, mostly_strays: bool) -> None:
        self.capped_in_a_row += 1
        # Where samples did not lead to a search that fits, only shrinking does.
        if mostly_strays or self.capped_in_a_row > 2:
            self.largest = radius * 0.5
        elif self.capped_in_a_row > 1:
            self.largest = radius * 0.85
