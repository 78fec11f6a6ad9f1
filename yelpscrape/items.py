"""The records. An absent field was not mentioned; None means that Yelp says there is none."""

from datetime import UTC, datetime
from typing import Annotated, Any, Literal, TypedDict

from msgspec import Meta

from yelpscrape.places.geometry import Point

Fields = dict[str, Any]

ID_PATTERN = r"^[A-Za-z0-9_-]{22}\Z"
DAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")

Id = Annotated[str, Meta(pattern=ID_PATTERN)]
Text = Annotated[str, Meta(min_length=1, max_length=2_000)]
Prose = Annotated[str, Meta(max_length=50_000)]
Link = Annotated[str, Meta(pattern=r"^(?i:https?)://\S", max_length=4_000)]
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
    review_count: Annotated[int, Meta(ge=0, le=10**9)] | None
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
    attributes: (
        dict[
            Annotated[str, Meta(pattern=r"^\w[\w.-]*\Z")],
            bool | Annotated[int, Meta(ge=-(10**15), le=10**15)] | float | str,
        ]
        | None
    )
    transactions: list[Text] | None
    is_closed: bool | None
    closed_until: Text | None
    is_claimed: bool | None
    place: Text | None
    query: Text | None
    rank: int | None
    source: Literal["web", "api"]
    scraped_at: str


class ReviewRecord(TypedDict):
    id: Annotated[str, Meta(pattern=r"^[A-Za-z0-9_-]{1,64}\Z")]
    business_id: Id
    rating: Annotated[int, Meta(ge=1, le=5)] | None
    text: Prose | None
    language: Text | None
    created_at: str | None
    reply_text: Prose | None
    replied_at: str | None


FIELDS = tuple(BusinessRecord.__annotations__)
REVIEW_FIELDS = tuple(ReviewRecord.__annotations__)
# These describe one sighting, not the business.
SIGHTING_FIELDS = frozenset({"place", "query", "rank", "source", "scraped_at"})
BLANK: Fields = dict.fromkeys(FIELDS)


class Business(Fields):
    """One sighting on its way through the pipelines: the fields, and how they were come by."""

    found_at = ""
    country_hint: str | None = None
    detailed = False
    # What the listing called the business when its details were fetched; see merge.identity.
    listed_as: str | None = None
    # Fields copied from the store under `max_age`. They are not news, so are not merged back.
    reused: tuple[str, ...] = ()
    reviews: tuple[Fields, ...] = ()
    moved_to: str | None = None
    in_feed = True


def position(fields: Fields) -> Point | None:
    latitude, longitude = fields.get("latitude"), fields.get("longitude")
    if isinstance(latitude, int | float) and isinstance(longitude, int | float):
        return Point(latitude, longitude) if abs(latitude) <= 90 and abs(longitude) <= 180 else None
    return None


def timestamp(moment: datetime | None = None) -> str:
    """UTC to the millisecond, MongoDB's precision, in a form that sorts as text."""
    moment = (moment or datetime.now(UTC)).astimezone(UTC)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
