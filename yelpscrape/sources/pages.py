"""What a source is asked for, and what it reads from the answer."""

from dataclasses import dataclass
from typing import NamedTuple

from yelpscrape.items import Fields
from yelpscrape.places.geometry import Area, Box, Point

CAP = 240
# The API's largest search radius, in metres.
MAX_RADIUS = 40_000


class PageQuery(NamedTuple):
    """One page of a search. Without an area it is a search of the place by name."""

    area: Area | None = None
    sort: str = "review_count"
    offset: int = 0
    price: tuple[int, ...] = ()
    category: str | None = None
    radius: int | None = None
    # The first page of a whole search, which must show rows or say that there are none.
    opening: bool = False


class Place(NamedTuple):
    city: str | None
    state: str | None
    country: str | None

    def __str__(self) -> str:
        return ", ".join(part for part in (self.city, self.state or self.country) if part)


@dataclass
class Page:
    """The organic rows of one page of a search."""

    rows: list[Fields]
    total: int
    size: int
    # Where the page says that it starts, if it says.
    offset: int | None = None
    past_the_end: bool = False
    place: Place | None = None
    centre: Point | None = None
    bounds: Box | None = None
    country: str | None = None
    url: str = ""
    fetched_at: str = ""

    @property
    def ids(self) -> list[str]:
        return [row["id"] for row in self.rows]


@dataclass
class BusinessDetails:
    """A business's own page or details."""

    fields: Fields
    # None when the response is of a kind that has no review text.
    reviews: list[Fields] | None = None
    review_total: int = 0


@dataclass
class Moved:
    """The API's word that a business now has another id."""

    new_id: str


@dataclass
class StopReason:
    """A response after which the run must send nothing more."""

    outcome: str
    cause: str
    next_step: str = ""
