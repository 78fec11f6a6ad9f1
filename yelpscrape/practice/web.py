"""The practice site's pages, in each layout that Yelp has used since 2022."""

import html
import json
from urllib.parse import quote

from yelpscrape.practice.city import DAY, City, Review, Shop
from yelpscrape.sources.reading import Json

LAYOUTS = ("2022", "2025", "2026-06", "2026-10")
# Ordinary pages hold such words too, so they must not pass for a block page.
MESSAGES = {"challenge": "Are you a human?", "vendor": "datadome"}
BLOCK_PAGE = b"<html><script>var dd={'host':'geo.captcha-delivery.com'}</script></html>"


def page(head: str, props: Json | None, cache: Json, layout: str) -> bytes:
    text = json.dumps({"locale": "en_US", "messages": MESSAGES, "legacyProps": props})
    if layout == "2022":
        escaped = text.replace("&", "&amp;").replace(">", "&gt;")
        carrier = f'<script data-hypernova-key="x__GondolaSearch"><!--{escaped}--></script>'
    else:
        escaped = text.replace("<", "\\u003c")
        carrier = (
            f"<script>window.yelp ||= {{}};\nwindow.yelp.react_root_props = {escaped};</script>"
        )
    state = html.escape(json.dumps(cache)).replace("/", "&#x2F;")
    return (
        f'<!DOCTYPE html><html><head><meta charset="utf-8"><title>Practice</title>{head}</head>'
        '<body><div data-hypernova-key="x__GondolaSearch">Everything here is invented.</div>'
        f'<script data-apollo-state="x" type="application/json"><!--{state}--></script>'
        f"{carrier}</body></html>"
    ).encode()


def _national(phone: str | None) -> str | None:
    return f"({phone[2:5]}) {phone[5:8]}-{phone[8:]}" if phone and phone.startswith("+1") else phone


def _row(shop: Shop, layout: str, *, ad: bool = False) -> Json:
    url = f"/adredir?ad_business_id={shop.id}" if ad else f"/biz/{quote(shop.alias)}?osq=practice"
    if layout.startswith("2026") and not ad:
        return {"bizId": shop.id, "searchResultBusiness": None, "isAd": False, "businessUrl": url}
    listed = {
        "isAd": ad,
        "name": shop.name,
        "businessUrl": url,
        "categories": [
            {"title": t, "url": f"/search?cflt={alias}"} for alias, t in shop.categories
        ],
        "priceRange": "$" * shop.price,
        "rating": 0.0 if ad else shop.rating,
        "reviewCount": shop.review_count,
        "formattedAddress": "".join(shop.street[:1]),
        "phone": _national(shop.phone) or "",
    }
    return {"bizId": shop.id, "searchResultBusiness": listed}


def _entity(shop: Shop) -> Json:
    """What a 2026 search page knows of a business."""
    days = [[span for span in shop.hours or () if span[0] // DAY == day] for day in range(7)]
    week = [{"regularHoursRaw": [(a, b % (7 * DAY)) for a, b in spans]} for spans in days]
    return {
        "alias": shop.alias,
        "name": shop.name,
        'rating({"roundingMethod":"NEAREST_TENTH"})': shop.rating,
        "reviewCount": shop.review_count,
        "categories": [{"title": title} for _, title in shop.categories],
        "priceRange": {"display": "$" * shop.price} if shop.price else None,
        "location": {"address": {"city": shop.city, "addressLine1": "".join(shop.street[:1])}},
        "operationHours": shop.hours and {"regularHoursMergedWithSpecialHoursForCurrentWeek": week},
    }


def search_page(
    city: City, shops: list[Shop], ads: list[Shop], start: int, total: int, layout: str
) -> bytes:
    rows, ad_rows = (
        [_row(shop, layout) for shop in shops],
        [_row(ad, layout, ad=True) for ad in ads],
    )
    paging = {"totalResults": total, "resultsPerPage": 10, "startResult": start}
    entries = [*ad_rows, *rows, {"type": "pagination", "props": paging}]
    if layout == "2026-10":
        entries = [
            {"type": "searchResultSection", "props": {"isAdOnly": ad, "searchResults": section}}
            for ad, section in ((True, ad_rows), (False, rows))
        ]
    entries.append({"type": "searchFeedback", "props": {"noSearchResults": not total}})
    props: Json = {"mainContentComponentsListProps": entries}
    cache: Json = {}
    west, south, east, north = city.bounds
    place = {"city": city.name, "state": city.state, "country": city.country}
    if layout == "2022":
        markers = [
            {"resourceId": s.id, "location": s.position and s.position._asdict()} for s in shops
        ]
        # The map follows the page's rows, so its bounds are not the place's.
        if spots := [shop.position for shop in shops if shop.position and not shop.serves]:
            latitudes, longitudes = zip(*spots, strict=True)
            west, east = min(longitudes) - 1e-3, max(longitudes) + 1e-3
            south, north = min(latitudes) - 1e-3, max(latitudes) + 1e-3
        geobox = {
            "southWest": {"latitude": south, "longitude": west},
            "northEast": {"latitude": north, "longitude": east},
        }
        props["rightRailProps"] = {
            "searchMapProps": {"mapState": {"markers": markers, "geobox": geobox}}
        }
        props["searchLocation"] = place
    elif layout == "2025":
        props["searchContext"] = {"resultsGeobox": city.bounds._asdict()}
    else:
        props["searchContext"] = paging
        box = {
            "minLongitude": west,
            "minLatitude": south,
            "maxLongitude": east,
            "maxLatitude": north,
        }
        cache = {f"Business:{shop.id}": _entity(shop) for shop in ads + shops}
        cache["ROOT_QUERY"] = {
            'searchPage({"id":1})': {"preSearchContext": {"locationInfo": place}},
            'searchPage({"id":2})': {"preSearchContext": {"defaultGeobox": box}},
        }
    return page("", {"searchAppProps": {"searchPageProps": props}}, cache, layout)


def exception_page(kind: str, layout: str) -> bytes:
    props = {"searchExceptionProps": {"exceptionType": kind}}
    return page("", {"searchAppProps": {"searchPageProps": props}}, {}, layout)


def business_page(shop: Shop, reviews: list[Review] | None) -> bytes:
    """Without reviews it is a "light" page."""
    address = {f"addressLine{n}": line for n, line in enumerate(shop.street, 1)}
    address |= {"city": shop.city, "regionCode": shop.state, "postalCode": shop.postal_code}
    centre = shop.position and "{}%2C{}".format(*shop.position)
    entity = _entity(shop) | {
        "categories": [{"__ref": f"BusinessCategory:{alias}"} for alias, _ in shop.categories],
        "location": {"__ref": f"BusinessLocation:{shop.id}"},
        "phoneNumber": {"formatted": _national(shop.phone)},
        "meteredPhoneNumber": {"phoneText": "(512) 555-0199"},
        "primaryPhoto": {"photoUrl": {'url({"size":"LARGE"})': shop.photo}},
        "externalResources": {"menu": None, "website": shop.website and {"url": shop.website}},
        'map({"width":315})': centre and {"src": f"https://maps.example/map?center={centre}"},
        'organizedProperties({"clientPlatform":"WWW"})': [
            {"properties": [{"alias": "has_outdoor_seating", "isActive": shop.price > 1}]}
        ],
        "isClosed": shop.is_closed,
        "closedUntil": shop.closed_until,
        "claimability": {"isClaimable": False},
        'claimability({"useConsumerClaimability":true})': {"isClaimed": True},
    }
    cache: Json = {
        f"Business:{shop.id}": entity,
        f"BusinessLocation:{shop.id}": {
            "address": address,
            "country": {"code": shop.country},
            "timezone": "America/Chicago",
        },
    }
    cache |= {f"BusinessCategory:{a}": {"alias": a, "title": title} for a, title in shop.categories}
    if reviews is not None:
        edges = [{"node": {"__ref": f"Review:{review.id}"}} for review in reviews]
        entity['reviews({"first":10,"after":null})'] = {
            "totalCount": shop.review_count if shop.language == "en" else 0,
            "edges": edges,
        }
        entity["reviewCountsByLanguage"] = [{"language": shop.language, "count": shop.review_count}]
        cache |= {f"Review:{review.id}": _review(review) for review in reviews}
    return page(f'<meta name="yelp-biz-id" content="{shop.id}">', None, cache, LAYOUTS[-1])


def _review(review: Review) -> Json:
    replied = review.replied and {"localDateTimeForBusiness": review.replied.isoformat()}
    return {
        "encid": review.id,
        "rating": review.rating,
        "text": {"full": review.text, "language": "en"},
        "author": {"displayName": "Invented Author"},
        "createdAt": {"localDateTimeForBusiness": review.written.isoformat()},
        "bizUserPublicReply": replied and {"text": review.reply, "createdAt": replied},
    }
