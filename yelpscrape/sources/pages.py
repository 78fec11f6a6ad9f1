"""What a source is asked for, and what it reads from the answer."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

from yelpscrape.items import RawFields
from yelpscrape.jobs.search import Filters
from yelpscrape.places.answers import Place
from yelpscrape.places.geometry import Area, Box, Point

# The API's largest search radius, in metres.
MAX_RADIUS = 40_000
STILL = timedelta(hours=1)


class PageQuery(NamedTuple):
    """One page of a search. Without an area it is a search of the place by name."""

    area: Area | None = None
    sort: str = "review_count"
    offset: int = 0
    filters: Filters = Filters()
    radius: int | None = None
    # The first page of a whole search, which must show rows or say that there are none.
    opening: bool = False
    # Which of the search's places, if not all of its text.
    place: str | None = None
    # Asked only in case: a page past the total, or a name whose ground is known already. Yelp's
    # refusal then counts as a page with no results.
    optional: bool = False
    # For a control search, of whatever businesses are there.
    without_query: bool = False


@dataclass
class Page:
    """The organic rows of one page of a search."""

    rows: list[RawFields]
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
    # How many times the run had waited for a new day's quota by then.
    day: int = 0
    # Which attempt at the run fetched it.
    attempt: int = 0
    # A later page may lack the total that the first gave.
    has_total: bool = True
    # With `min_reviews`: Yelp's own total, and whether no later page can have a row that qualifies.
    claimed_total: int | None = None
    is_cut_off: bool = False

    @property
    def yelps_total(self) -> int:
        """`total` as Yelp gave it, before min_reviews replaced it."""
        return self.claimed_total or self.total

    def is_as_fresh_as(self, other: Page) -> bool:
        """Whether Yelp's listings can be taken to have stood still between the two."""
        if self.day != other.day:
            return False
        if not (self.fetched_at and other.fetched_at):
            return True
        times = [datetime.fromisoformat(page.fetched_at) for page in (self, other)]
        return abs(times[0] - times[1]) < STILL

    @property
    def ids(self) -> list[str]:
        return [str(row["id"]) for row in self.rows]


def review_count(row: RawFields) -> int:
    reviews = row.get("review_count")
    return min(max(reviews, 0), 10**9) if isinstance(reviews, int) else 0


@dataclass
class BusinessDetails:
    """A business's own page or details."""

    fields: RawFields
    # None when the response is of a kind that has no review text.
    reviews: list[RawFields] | None = None
    review_total: int = 0
    # Those in which it has reviews, where the answer says.
    languages: tuple[str, ...] = ()
    in_other_languages: int = 0
    # False for a page that has only its summary for search engines.
    is_whole: bool = True


@dataclass
class Moved:
    """The API's answer that a business now has another id."""

    new_id: str


@dataclass
class Withheld:
    """Yelp's final word that it does not give a business's details, or its reviews."""

    status: int
    # False where it may be about the API plan.
    is_about_the_business: bool = True
