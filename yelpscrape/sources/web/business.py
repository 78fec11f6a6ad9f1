"""A business's own page, and the Apollo entity that search pages share with it."""

from datetime import datetime
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

from yelpscrape.errors import Unreadable
from yelpscrape.items import RawFields, Span, timestamp
from yelpscrape.sources.pages import BusinessDetails
from yelpscrape.sources.reading import (
    Json,
    capped_rows,
    category,
    dig,
    join_lines,
    optional,
    reopening,
    week,
    without_blanks,
    year,
)
from yelpscrape.sources.web.embedded import Apollo, attribute, linked_data, tags, unescaped

# Where a full page holds the key and no value, Yelp says that there is none.
ERASABLE = {
    "phone": "phoneNumber",
    "price": "priceRange",
    "website": "externalResources",
    "menu_url": "externalResources",
}
# The amenities whose text is their value, such as "Moderate noise".
HAVE_VALUES = frozenset(
    """Alcohol Ambience BusinessParking GoodForMeal Music NoiseLevel RestaurantsAttire WiFi
    alcohol_options best_nights large_parties_gratuity num_vegetarian_options tips wifi_options
    """.split()
)


def page_id(body: bytes) -> str | None:
    return next(
        (attribute(tag, b"content") for tag, _ in tags(body, b"meta", b"yelp-biz-id")), None
    )


def read(body: bytes, *, with_reviews: bool = True) -> BusinessDetails:
    business_id = page_id(body)
    if not business_id:
        raise Unreadable("it is not a business page in a known layout")
    cache = Apollo(body)
    entity = cache.entity(f"Business:{business_id}")
    if not cache.get(entity, "name"):
        return BusinessDetails({"id": business_id, **_from_linked_data(body)}, is_whole=False)
    fields: RawFields = {"id": business_id, **from_entity(cache, entity)}
    fields |= _about(cache, entity)
    if "hours" in fields:
        fields = {name: None for name, key in ERASABLE.items() if key in entity} | fields
    for listed in cache.variants(entity, "reviews") if with_reviews else ():
        if dig(listed, "totalCount") is not None:
            nodes = [cache.get(edge, "node") for edge in capped_rows(listed.get("edges") or [])]
            reviews = [_review(cache, node) for node in nodes]
            total = int(listed["totalCount"])
            elsewhere = max(_by_language(cache, entity) - total, 0)
            return BusinessDetails(fields, reviews, total, in_other_languages=elsewhere)
    return BusinessDetails(fields)


def from_entity(cache: Apollo, entity: Json) -> RawFields:
    get = cache.get
    location = get(entity, "location")
    address = get(location, "address") or {}
    hours = get(entity, "operationHours")
    # Searches round to a tenth, so that variant is the one that agrees with them.
    tenths = [entity[key] for key in entity if key.startswith("rating(") and "TENTH" in key]
    point = optional(_map_centre, get(entity, "map", "src"))
    fields = without_blanks(
        {
            "alias": get(entity, "alias"),
            "name": get(entity, "name"),
            "rating": tenths[0] if tenths else get(entity, "rating"),
            "review_count": get(entity, "reviewCount"),
            "price": get(entity, "priceRange", "display") or None,
            "categories": optional(lambda node: _categories(cache, node), entity),
            "phone": get(entity, "phoneNumber", "formatted") or None,
            "website": real_site(get(entity, "externalResources", "website", "url")),
            "menu_url": real_site(get(entity, "externalResources", "menu", "url")),
            "image_url": get(entity, "primaryPhoto", "photoUrl", "url"),
            "street": join_lines(address.get(f"addressLine{line}") for line in (1, 2, 3)),
            "city": address.get("city") or None,
            "state": address.get("regionCode") or None,
            "postal_code": address.get("postalCode") or None,
            "country": get(location, "country", "code"),
            "neighborhoods": get(location, "neighborhoods") or None,
            "service_area": optional(_service_area, get(entity, "serviceArea", "areas")),
            "latitude": point[0] if isinstance(point, tuple) else point,
            "longitude": point[1] if isinstance(point, tuple) else point,
            "timezone": get(location, "timezone") or get(hours, "timezone"),
            "hours": optional(lambda node: _hours(cache, node), hours),
            "attributes": optional(lambda node: _attributes(cache, node), entity),
            "is_closed": get(entity, "isClosed"),
            "is_claimed": get(entity, "claimability", "isClaimed"),
        }
    )
    if "closedUntil" in entity:
        fields["closed_until"] = optional(reopening, entity["closedUntil"])
    return fields


def _about(cache: Apollo, entity: Json) -> RawFields:
    """What only the business's own page has."""
    get = cache.get
    return without_blanks(
        {
            "rating_counts": get(entity, "reviewCountsByRating"),
            "photo_count": get(entity, "media", "orderedMediaItems", "totalCount"),
            "year_established": optional(year, get(entity, "history", "yearEstablished")),
            "is_chain": get(entity, "isMultiloc"),
            "description": get(entity, "specialties") or get(entity, "summary", "text") or None,
            "health_score": get(dig(get(entity, "healthInspections"), 0), "formattedScore"),
            "popular_items": optional(_popular_items, cache),
        }
    )


def _popular_items(cache: Apollo) -> list[str] | None:
    for popular in cache.variants(cache.entity("ROOT_QUERY"), "popularX"):
        for carousel in cache.variants(popular, "carousel"):
            if cache.get(carousel, "title"):
                items = cache.get(carousel, "entities") or ()
                return [name for item in items if (name := cache.get(item, "displayName"))] or None
    return None


def _by_language(cache: Apollo, entity: Json) -> int:
    """How many reviews it has in all languages."""
    counts = (
        cache.get(each, "count") for each in cache.get(entity, "reviewCountsByLanguage") or ()
    )
    return sum(count for count in counts if isinstance(count, int))


def real_site(url: Any) -> Any:
    """Where a link leads, without Yelp's redirect."""
    if isinstance(url, str) and "/biz_redir?" in url:
        return dig(parse_qs(url.partition("?")[2]), "url", 0)
    return None if isinstance(url, str) and "/adredir?" in url else url or None


def alias_in(url: Any) -> str | None:
    _, found, alias = url.partition("?")[0].partition("/biz/") if url else ("", "", "")
    return unquote(alias) if found and alias else None


def _categories(cache: Apollo, entity: Json) -> list[RawFields] | None:
    nodes = map(cache.follow, cache.get(entity, "categories") or ())
    return [category(node.get("alias"), node["title"]) for node in nodes] or None


def _service_area(areas: list[Any] | None) -> str | None:
    return join_lines(area if isinstance(area, str) else area["name"] for area in areas or ())


def _map_centre(url: str | None) -> tuple[float, float] | None:
    if not url or not (centre := parse_qs(urlsplit(url).query).get("center")):
        return None
    latitude, longitude = centre[0].split(",")
    return float(latitude), float(longitude)


def _hours(cache: Apollo, hours: Json | None) -> list[Span] | None:
    days = cache.get(hours, "regularHoursMergedWithSpecialHoursForCurrentWeek") or ()
    spans = [span for day in days for span in cache.get(day, "regularHoursRaw") or ()]
    return week({(opens, closes) for opens, closes in spans}) or None


def _attributes(cache: Apollo, entity: Json) -> Json | None:
    # An inactive amenity keeps its positive wording, so its text says nothing.
    return {
        amenity["alias"]: amenity["isActive"]
        and ((amenity["alias"] in HAVE_VALUES and amenity.get("displayText")) or True)
        for group in cache.get(entity, "organizedProperties") or ()
        for amenity in map(cache.follow, cache.get(group, "properties") or ())
        if amenity.get("isActive") is not None
    } or None


def _review(cache: Apollo, node: Json) -> RawFields:
    get = cache.get
    reply = get(node, "bizUserPublicReply")
    return {
        "id": get(node, "encid"),
        "rating": get(node, "rating"),
        "text": get(node, "text", "full"),
        "language": get(node, "text", "language"),
        "created_at": optional(_moment, get(node, "createdAt")),
        "reply_text": get(reply, "text"),
        "replied_at": optional(_moment, get(reply, "createdAt")),
    }


def _moment(created: Json | None) -> str | None:
    if not created:
        return None
    moment = datetime.fromisoformat(
        created.get("utcDateTime") or created["localDateTimeForBusiness"]
    )
    if not moment.tzinfo:
        raise ValueError("no time zone")
    return timestamp(moment)


def _from_linked_data(body: bytes) -> RawFields:
    if b"</html>" not in body:
        # The cache comes later in a page, so may only have been cut off.
        raise Unreadable("the page is cut short")
    data = next((data for data in linked_data(body) if "address" in data and "name" in data), None)
    if not data:
        raise Unreadable("the business page has no data")
    address, ratings = data["address"] or {}, data.get("aggregateRating") or {}
    canonical = next((attribute(t, b"href") for t, _ in tags(body, b"link", b"canonical")), None)
    fields = {
        "alias": alias_in(canonical),
        "name": data["name"],
        "rating": optional(lambda n: n and float(n), ratings.get("ratingValue")),
        "review_count": optional(lambda n: n and int(n), ratings.get("reviewCount")),
        "price": data.get("priceRange"),
        "phone": data.get("telephone"),
        "image_url": data.get("image"),
        "street": join_lines((address.get("streetAddress") or "").splitlines()),
        "city": address.get("addressLocality"),
        "state": address.get("addressRegion"),
        "postal_code": address.get("postalCode"),
        "country": address.get("addressCountry"),
    }
    return without_blanks({name: unescaped(value) for name, value in fields.items() if value != ""})
