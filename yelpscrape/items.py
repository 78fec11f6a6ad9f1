"""The records. An absent field was not mentioned; None means that Yelp says there is none."""

from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Annotated, Literal, TypedDict, cast

from msgspec import Meta

# A record as a reader found it: any value may be of the wrong type until it is validated.
RawFields = dict[str, object]
SourceName = Literal["web", "api"]

ID_PATTERN = r"^[A-Za-z0-9_-]{22}\Z"
DAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")

Id = Annotated[str, Meta(pattern=ID_PATTERN)]
Text = Annotated[str, Meta(min_length=1, max_length=2_000)]
Prose = Annotated[str, Meta(max_length=50_000)]
Link = Annotated[str, Meta(pattern=r"^(?i:https?)://\S", max_length=4_000)]
Count = Annotated[int, Meta(ge=0, le=10**9)]
Rating = Annotated[float, Meta(ge=1, le=5)]


class Category(TypedDict):
    alias: Text | None
    title: Text


class Span(TypedDict):
    day: str
    opens: str
    closes: str


class BusinessRecord(TypedDict, total=False):
    id: Id
    alias: Text | None
    name: Text
    url: Link | None
    rating: Rating | None
    review_count: Count | None
    price: Annotated[str, Meta(pattern=r"^[^\d\s]{1,12}\Z")] | None
    categories: list[Category] | None
    phone: Text | None
    website: Link | None
    menu_url: Link | None
    image_url: Link | None
    street: Text | None
    city: Text | None
    state: Text | None
    postal_code: Text | None
    country: Annotated[str, Meta(pattern=r"^[A-Z]{2}\Z")] | None
    neighborhoods: list[Text] | None
    service_area: Text | None
    latitude: Annotated[float, Meta(ge=-90, le=90)] | None
    longitude: Annotated[float, Meta(ge=-180, le=180)] | None
    timezone: Text | None
    hours: list[Span] | None
    # Any JSON value.
    attributes: dict[str, object] | None
    transactions: list[Text] | None
    is_closed: bool | None
    closed_until: Text | None
    is_claimed: bool | None
    place: Text | None
    query: Text | None
    rank: int | None
    source: SourceName
    scraped_at: str
    in_place: bool | None
    rating_counts: Annotated[list[Count], Meta(min_length=5, max_length=5)] | None
    photo_count: Count | None
    year_established: Annotated[int, Meta(ge=1, le=9_999)] | None
    is_chain: bool | None
    description: Prose | None
    health_score: Text | None
    popular_items: list[Text] | None


class ReviewRecord(TypedDict):
    id: Annotated[str, Meta(pattern=r"^[A-Za-z0-9_-]{1,64}\Z")]
    business_id: Id
    rating: Annotated[int, Meta(ge=1, le=5)] | None
    text: Prose | None
    language: Text | None
    created_at: str | None
    reply_text: Prose | None
    replied_at: str | None


class StoredReview(ReviewRecord):
    source: SourceName
    scraped_at: str


class SearchLabel(TypedDict):
    """Names the search that found a business."""

    key: str
    place: str | None
    query: str | None
    category: str | None


FIELDS = tuple(BusinessRecord.__annotations__)
REVIEW_FIELDS = tuple(ReviewRecord.__annotations__)
# These describe one sighting, not the business.
SIGHTING_FIELDS = frozenset({"place", "query", "rank", "source", "scraped_at", "in_place"})
BLANK = cast(BusinessRecord, dict.fromkeys(FIELDS))


class Reviewed(TypedDict):
    """That a business's reviews were read, and how far."""

    at: str
    review_count: int | None
    most: int
    # "" for all of them.
    since: str
    locale: str | None


@dataclass(slots=True)
class ScrapedBusiness:
    """The item that spiders yield: what one search read of one business, not yet validated."""

    fields: RawFields
    search: SearchLabel
    # The response that it was last read from.
    url: str
    # For reading a phone in national form, where the fields name no country.
    country: str | None = None
    # The time of each value that came from an older response than `scraped_at`.
    field_times: dict[str, str] = field(default_factory=dict)
    # When its own page or details were fetched.
    detailed_at: str | None = None
    # What the listing called the business then; see merge.identity.
    listed_as: str | None = None
    # Fields copied from the store under `max_age`. They are not merged back.
    reused: tuple[str, ...] = ()
    reviews: list[RawFields] = field(default_factory=list)
    reviewed: Reviewed | None = None
    locale: str | None = None
    moved_to: str | None = None
    # The search has passed it on already. This only renews its current record in the store.
    is_repeat: bool = False
    is_for_feed: bool = True

    @property
    def id(self) -> str:
        return str(self.fields["id"])

    @property
    def scraped_at(self) -> str:
        return str(self.fields["scraped_at"])


def timestamp(moment: datetime | None = None) -> str:
    """UTC to the millisecond, MongoDB's precision, in a form that sorts as text."""
    moment = (moment or datetime.now(UTC)).astimezone(UTC)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def just_before(at: str) -> str:
    return timestamp(datetime.fromisoformat(at) - timedelta(milliseconds=1))


def horizon() -> str:
    """A later time than this can only be from a clock that was wrong."""
    return timestamp(datetime.now(UTC) + timedelta(minutes=1))


def is_earlier(at: str, other: str, horizon: str) -> bool:
    """A time beyond the horizon was written by a wrong clock, some time ago."""
    return at < other or at > horizon >= other
