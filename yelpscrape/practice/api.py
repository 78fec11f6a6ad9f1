"""The practice API's bodies."""

from yelpscrape.practice.city import DAY, KINDS, PARENTS, Review, Shop
from yelpscrape.practice.http import Reply
from yelpscrape.sources.reading import Json


def error(status: int, code: str, description: str = "An invented error.", **more: str) -> Reply:
    return Reply.of_json({"error": {"code": code, "description": description, **more}}, status)


def categories() -> Json:
    titles = {alias: title for alias, (title, _) in KINDS.items()}
    return {
        "categories": [
            {
                "alias": alias,
                "title": titles.get(alias, alias.title()),
                "parent_aliases": [PARENTS[alias]] if alias in PARENTS else [],
            }
            for alias in sorted({*PARENTS, *PARENTS.values()})
        ]
    }


def business(shop: Shop, *, detailed: bool = False, locale: str | None = None) -> Json:
    translated = f" ({locale})" if locale else ""
    latitude, longitude = shop.position or (None, None)
    lines = [*shop.street, "", None, None]
    data: Json = {
        "id": shop.id,
        "alias": shop.alias,
        "name": shop.name,
        "image_url": shop.photo,
        "is_closed": shop.is_closed,
        "url": f"https://www.yelp.com/biz/{shop.alias}?adjust_creative=CLIENT&utm_source=CLIENT",
        "review_count": shop.review_count,
        "categories": [
            {"alias": alias, "title": title + translated} for alias, title in shop.categories
        ],
        "rating": shop.rating,
        "coordinates": {"latitude": latitude, "longitude": longitude},
        "transactions": ["pickup"],
        "location": {
            **{f"address{n + 1}": lines[n] for n in range(3)},
            "city": shop.city,
            "zip_code": shop.postal_code,
            "country": shop.country,
            "state": shop.state,
        },
        "phone": shop.phone or "",
        "attributes": {"business_temp_closed": shop.closed_until},
    }
    if shop.price:
        data["price"] = "$" * shop.price
    if shop.hours:
        spans = [_span(opens, closes) for opens, closes in shop.hours]
        data["hours" if detailed else "business_hours"] = [{"open": spans, "hours_type": "REGULAR"}]
    if detailed:
        data["is_claimed"] = True
    return data


def _span(opens: int, closes: int) -> Json:
    start, end = (f"{minutes % DAY // 60:02}{minutes % 60:02}" for minutes in (opens, closes))
    return {"is_overnight": end <= start, "start": start, "end": end, "day": opens // DAY}


def excerpt(review: Review) -> Json:
    return {
        "id": review.id,
        "text": review.text[:30] + "...",
        "rating": review.rating,
        "time_created": f"{review.written:%Y-%m-%d %H:%M:%S}",
        "user": {"name": "Invented Author"},
    }
