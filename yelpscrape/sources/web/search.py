"""A search page, in every layout from 2022 on. Rows are found by their shape."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import parse_qs

from yelpscrape.errors import UnknownPlace, Unreadable
from yelpscrape.items import RawFields
from yelpscrape.places.answers import Place
from yelpscrape.places.geometry import Box
from yelpscrape.sources.pages import Page
from yelpscrape.sources.reading import (
    Json,
    capped_rows,
    category,
    count,
    dig,
    optional,
    row_id,
    without_blanks,
)
from yelpscrape.sources.web import embedded
from yelpscrape.sources.web.business import alias_in, from_entity, real_site
from yelpscrape.sources.web.embedded import Apollo, unescaped

PAGE_SIZE = 10


def read(body: bytes) -> Page:
    props = embedded.props(body)
    page = dig(props, "legacyProps", "searchAppProps", "searchPageProps")
    if not page:
        raise Unreadable("it is not a search page in a known layout")
    if exception := page.get("searchExceptionProps"):
        kind = str(exception.get("exceptionType"))[:60]
        if kind == "excessivePaging":
            return Page([], 0, PAGE_SIZE, past_the_end=True)
        raise UnknownPlace(f"Yelp did not run the search ({kind})")
    entries = page["mainContentComponentsListProps"]
    parts = {entry.get("type"): entry.get("props") for entry in entries}
    cache = Apollo(body)
    markers = dig(page, "rightRailProps", "searchMapProps", "mapState", "markers") or ()
    pins = {marker.get("resourceId"): marker.get("location") for marker in markers}
    rows = [_business(row, cache, pins) for row in capped_rows(list(_organic_rows(entries)))]
    paging = (page.get("searchContext") or {}) | (parts.get("pagination") or {})
    says_none = dig(parts, "searchFeedback", "noSearchResults") is True
    if says_none and not paging.get("totalResults"):
        # Whatever such a page shows is a suggestion.
        rows = []
    start, total = paging.get("startResult"), paging.get("totalResults")
    if not rows and start and total and start >= total:
        return Page([], count(total), PAGE_SIZE, past_the_end=True)
    if not any(row.get("name") for row in rows):
        if rows or not (says_none or paging.get("totalResults") == 0):
            raise Unreadable("it has no readable result, and does not say that there are none")
        paging["totalResults"] = 0
    root = cache.entity("ROOT_QUERY")
    named = page.get("searchLocation") or cache.get(
        root, "searchPage", "preSearchContext", "locationInfo"
    )
    place = named and Place(*(_text(named.get(part)) for part in Place._fields))
    bounds = _bounds(page, cache.get(root, "searchPage", "preSearchContext", "defaultGeobox"))
    return Page(
        rows,
        count(paging.get("totalResults", 0)),
        count(paging.get("resultsPerPage") or PAGE_SIZE),
        offset=paging.get("startResult") if rows else None,
        has_total="totalResults" in paging,
        place=place or None,
        centre=bounds and bounds.centre,
        bounds=bounds,
        country=(place and place.country) or _country_of(props),
    )


def _organic_rows(entries: list[Json]) -> Iterator[Json]:
    for entry in entries:
        section = entry.get("props") if entry.get("type") == "searchResultSection" else None
        if section and not section.get("isAdOnly"):
            yield from _organic_rows(section["searchResults"])
        elif "bizId" in entry or entry.get("searchResultBusiness"):
            both = (entry, entry.get("searchResultBusiness") or {})
            if not any(r.get("isAd") or "/adredir" in (r.get("businessUrl") or "") for r in both):
                yield entry


def _business(row: Json, cache: Apollo, pins: Json) -> RawFields:
    business_id = row.get("bizId")
    listed = row.get("searchResultBusiness") or {}
    pin = pins.get(str(business_id)) or {}
    fields = {
        "id": row_id(business_id, listed.get("name")),
        "alias": listed.get("alias")
        or alias_in(listed.get("businessUrl") or row.get("businessUrl")),
        "name": listed.get("name"),
        "rating": listed.get("rating"),
        "review_count": listed.get("reviewCount"),
        "price": listed.get("priceRange"),
        "categories": optional(_categories, listed.get("categories")),
        "phone": listed.get("phone"),
        "website": real_site(unescaped(dig(listed, "website", "href"))),
        "image_url": dig(row, "scrollablePhotos", "photoList", 0, "src"),
        "street": listed.get("formattedAddress"),
        "neighborhoods": optional(_texts, listed.get("neighborhoods")),
        "service_area": _text(listed.get("serviceArea")),
        "latitude": pin.get("latitude"),
        "longitude": pin.get("longitude"),
    }
    fields = without_blanks(
        {name: unescaped(value) for name, value in fields.items() if value != ""}
    )
    entity = cache.entity(f"Business:{business_id}")
    return fields | from_entity(cache, entity) if entity else fields


def _text(value: Any) -> str | None:
    return value if isinstance(value, str) else None


def _texts(values: list[str] | None) -> list[str] | None:
    return [unescaped(value) for value in values or ()] or None


def _categories(categories: list[Json] | None) -> list[RawFields] | None:
    return [
        category(
            dig(parse_qs((c.get("url") or "").partition("?")[2]), "cflt", 0), unescaped(c["title"])
        )
        for c in categories or ()
    ] or None


def _bounds(page: Json, geobox: Json | None) -> Box | None:
    if geobox:
        edges = [geobox.get(f"{m}{a}itude") for m in ("min", "max") for a in ("Long", "Lat")]
    elif geobox := dig(page, "searchContext", "resultsGeobox"):
        edges = [geobox.get(edge) for edge in Box._fields]
    else:
        geobox = dig(page, "rightRailProps", "searchMapProps", "mapState", "geobox")
        corners = ("southWest", "northEast")
        edges = [dig(geobox, c, axis) for c in corners for axis in ("longitude", "latitude")]
    numbers = [edge for edge in edges if isinstance(edge, int | float) and abs(edge) <= 180]
    box = Box(*numbers) if len(numbers) == 4 else None
    return box if box and box.west < box.east and box.south < box.north else None


def _country_of(props: Json) -> str | None:
    """For reading phones on a page that does not name its place."""
    content = dig(props, "gaConfig", "dimensions", "www", "content_country", 1)
    return _text(content) or (_text(props.get("locale")) or "").partition("_")[2] or None
