"""Yelp's Places API."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any
from urllib.parse import quote, urlencode, urlsplit
from zoneinfo import ZoneInfo

import msgspec

from yelpscrape.errors import Outcome, StopReason, UnknownPlace, Unreadable
from yelpscrape.items import RawFields, Span, timestamp
from yelpscrape.jobs.search import CAP, Search
from yelpscrape.places.geometry import Circle, position
from yelpscrape.sources.base import Source
from yelpscrape.sources.categories import CategoryList
from yelpscrape.sources.pages import MAX_RADIUS, BusinessDetails, Moved, Page, PageQuery
from yelpscrape.sources.reading import (
    DAY,
    Json,
    capped_rows,
    category,
    count,
    dig,
    join_lines,
    load_json,
    optional,
    reader,
    reopening,
    row_id,
    week,
    without_blanks,
    year,
)

PAGE_SIZE = 50
# The API's reference gives review times in Pacific time, with no offset.
REVIEW_ZONE = "America/Los_Angeles"
# The attributes that hold the owner's name, photo and biography.
ABOUT_THE_OWNER = "about_this_biz_bio"
NEW_KEY = "Check YELP_API_KEY, and that its plan is active."


class ApiSource(Source):
    name = "api"
    title = "Yelp's Places API"
    url_setting = "YELP_API_URL"
    needs_key = True
    obeys_robots = False
    works_in_browser = False
    page_size = PAGE_SIZE
    sorts = ("review_count", "rating", "recommended", "distance")
    max_radius = MAX_RADIUS
    ignores_unknown_category = True
    lists_whole_addresses = True
    reviews_per_page = None
    has_whole_reviews = False
    listing_outlines = details_outlines = ("attributes",)

    def search_url(self, search: Search, query: PageQuery) -> str:
        where: dict[str, object] = {"location": query.place or search.place, "radius": query.radius}
        if isinstance(query.area, Circle):
            where = query.area._asdict()
        parameters = {
            "term": None if query.without_query else search.query,
            "categories": query.filters.category,
            **where,
            "price": ",".join(map(str, query.filters.price)),
            "attributes": ",".join(query.filters.attributes),
            "open_now": "true" if query.filters.open_now else None,
            "locale": search.foreign_locale,
            "sort_by": "best_match" if query.sort == "recommended" else query.sort,
            "limit": min(PAGE_SIZE, CAP - query.offset),
            "offset": query.offset,
        }
        given = {name: value for name, value in parameters.items() if value not in (None, "")}
        return f"{self.base}/v3/businesses/search?{urlencode(given)}"

    def phone_url(self, phone: str, search: Search) -> str:
        locale = f"&locale={search.locale}" if search.foreign_locale else ""
        return f"{self.base}/v3/businesses/search/phone?{urlencode({'phone': phone})}{locale}"

    def reference(self, business: RawFields) -> str:
        return str(business["id"])

    def business_url(self, reference: str, search: Search) -> str:
        return self._url(quote(reference, safe=""), search)

    def reviews_url(self, reference: str, search: Search, offset: int = 0) -> str:
        return self._url(f"{quote(reference, safe='')}/reviews", search)

    def _url(self, path: str, search: Search) -> str:
        locale = f"?locale={search.locale}" if search.foreign_locale else ""
        return f"{self.base}/v3/businesses/{path}{locale}"

    def categories_url(self) -> str:
        return f"{self.base}/v3/categories"

    def refusal(
        self, url: str, status: int, headers: Mapping[str, str], body: bytes
    ) -> StopReason | None:
        if status < 400:
            return None
        error = read_error(body)
        code = error.get("code")
        if code == "ACCESS_LIMIT_REACHED":
            reset = headers.get("RateLimit-ResetTime") or "midnight UTC"
            return StopReason(
                Outcome.INTERRUPTED, f"the API's daily quota is spent; it resets at {reset}"
            )
        if status in (401, 403) and urlsplit(url).path.endswith("/reviews"):
            # It may be the plan. crawl/reviews.py finds out.
            return None
        is_about_the_key = status == 401 and code != "UNAUTHORIZED_ACCESS_TOKEN"
        if status in (401, 403) and "&attributes=" in url and not is_about_the_key:
            # The filter is above the plan, which refuses only its own search.
            return None
        if status == 401 or error.get("field") == "Authorization" or "Bearer" in str(error):
            # Only the code is quoted: this body can echo the key.
            return StopReason(
                Outcome.REFUSED, f"the API rejected the key ({code or status})", NEW_KEY
            )
        if status == 403 and code != "BUSINESS_UNAVAILABLE":
            return StopReason(
                Outcome.REFUSED, f"the API forbade the request ({code or status})", NEW_KEY
            )
        return None

    def withholds(self, status: int, body: bytes) -> bool:
        return status == 404 or read_error(body).get("code") == "BUSINESS_UNAVAILABLE"

    @reader
    def read_search(self, status: int, body: bytes) -> Page:
        if status != 200 and read_error(body).get("code") == "LOCATION_NOT_FOUND":
            raise UnknownPlace("Yelp does not know this place")
        return _page(_answer(status, body))

    @reader
    def read_business(self, status: int, body: bytes) -> BusinessDetails | Moved:
        if status != 200 and (new_id := read_error(body).get("new_business_id")):
            return Moved(str(new_id))
        data = _answer(status, body)
        if not isinstance(data["id"], str) or not data["name"]:
            raise Unreadable("it holds no business")
        return BusinessDetails(read_row(data))

    @reader
    def read_reviews(self, status: int, body: bytes) -> BusinessDetails:
        data = _answer(status, body)
        reviews: list[RawFields] = [
            {
                "id": review.get("id"),
                "rating": review.get("rating"),
                "text": review.get("text"),
                "language": None,
                "created_at": optional(_review_time, review.get("time_created")),
                "reply_text": None,
                "replied_at": None,
            }
            for review in capped_rows(data["reviews"])
        ]
        languages = tuple(map(str, data.get("possible_languages") or ()))
        return BusinessDetails({}, reviews, count(data.get("total") or 0), languages)

    @reader
    def read_categories(self, status: int, body: bytes) -> CategoryList | None:
        return None if status == 404 else msgspec.convert(_answer(status, body), CategoryList)


def read_error(body: bytes) -> Json:
    """The API's account of an error. Some errors are HTML, and have none."""
    try:
        error: Json = reader(load_json)(body, dict[str, Json])["error"]
    except Unreadable, KeyError:
        return {}
    return error


def _answer(status: int, body: bytes) -> Any:
    if status != 200:
        raise Unreadable(str(read_error(body).get("code") or "")[:60])
    return load_json(body)


def _page(data: Json) -> Page:
    rows = [read_row(row) for row in capped_rows(data["businesses"][:])]
    if rows and not any(row.get("name") for row in rows):
        raise Unreadable("none of its rows can be read")
    centre = position(dig(data, "region", "center") or {})
    return Page(rows, max(count(data["total"]), len(rows)), PAGE_SIZE, centre=centre)


def read_row(data: Json) -> RawFields:
    get = data.get
    address = get("location") or {}
    coordinates = get("coordinates") or {}
    attributes = {
        name: value
        for name, value in (get("attributes") or {}).items()
        if value is not None and not name.startswith(ABOUT_THE_OWNER)
    }
    closed_until = attributes.pop("business_temp_closed", None)
    fields = without_blanks(
        {
            "id": row_id(get("id"), get("name")),
            "alias": get("alias") or None,
            "name": get("name"),
            "rating": get("rating"),
            "review_count": get("review_count"),
            "price": get("price") or None,
            "categories": optional(_categories, get("categories")),
            "phone": get("phone") or None,
            "website": attributes.pop("business_url", None) or None,
            "menu_url": attributes.pop("menu_url", None) or get("yelp_menu_url") or None,
            "image_url": get("image_url") or None,
            "street": join_lines(map(address.get, ("address1", "address2", "address3"))),
            "city": address.get("city") or None,
            "state": address.get("state") or None,
            "postal_code": address.get("zip_code") or None,
            "country": address.get("country") or None,
            "latitude": coordinates.get("latitude"),
            "longitude": coordinates.get("longitude"),
            "hours": optional(_hours, get("business_hours") or get("hours")),
            "attributes": attributes or None,
            "transactions": get("transactions"),
            "is_closed": get("is_closed"),
            "closed_until": optional(reopening, closed_until),
            "is_claimed": get("is_claimed"),
            "photo_count": get("photo_count"),
            "year_established": optional(year, attributes.get("about_this_biz_year_established")),
            "description": attributes.get("about_this_biz_specialties") or None,
        }
    )
    if "business_temp_closed" in (get("attributes") or ()):
        fields.setdefault("closed_until", None)
    # A row with hours is a full one, so its blanks mean that there is none.
    if "hours" in fields:
        fields.update((name, None) for name in ("phone", "image_url") if get(name) == "")
        if "business_url" in (get("attributes") or ()):
            fields.setdefault("website", None)
    return fields


def _categories(categories: list[Json] | None) -> list[RawFields] | None:
    return [category(c.get("alias"), c["title"]) for c in categories or ()] or None


def _hours(kinds: list[Json] | None) -> list[Span] | None:
    spans = []
    for kind in kinds or ():
        if kind.get("hours_type", "REGULAR") == "REGULAR":
            for span in kind["open"]:
                start, end, midnight = int(span["start"]), int(span["end"]), span["day"] * DAY
                opens, closes = start // 100 * 60 + start % 100, end // 100 * 60 + end % 100
                spans.append((midnight + opens, midnight + closes + DAY * (closes <= opens)))
    return week(spans) or None


def _review_time(value: str | None) -> str | None:
    if not value:
        return None
    moment = datetime.fromisoformat(value)
    return timestamp(moment if moment.tzinfo else moment.replace(tzinfo=ZoneInfo(REVIEW_ZONE)))
