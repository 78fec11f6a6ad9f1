"""Invented businesses, placed the way real ones are: in a few dense knots, thinning outward."""

import base64
import hashlib
import random
import re
from dataclasses import dataclass, field
from datetime import datetime, timedelta, timezone
from math import cos, pi, sin, sqrt

from yelpscrape.places.geometry import Box, Point

FIRST_WORDS = "Amber Blue Copper Drowsy Early Foggy Golden Hidden Iron Jolly Little Velvet".split()
SECOND_WORDS = "Anchor Badger Comet Ferry Heron Kettle Lantern Meadow Otter Pebble Thistle".split()
KINDS = {
    "coffee": ("Coffee & Tea", "Coffee"),
    "cafes": ("Cafes", "Café"),
    "bakeries": ("Bakeries", "Bakery"),
    "coffeeroasteries": ("Coffee Roasteries", "Roasters"),
    "breakfast_brunch": ("Breakfast & Brunch", "Kitchen"),
}
# Each category's parent. Those without one are roots.
PARENTS = {
    **dict.fromkeys(("coffee", "bakeries", "coffeeroasteries"), "food"),
    **dict.fromkeys(("cafes", "breakfast_brunch"), "restaurants"),
    "gyms": "active",
    "barbers": "beautysvc",
    "florists": "shopping",
    "dentists": "health",
}
SUBURBS = ("Eastmere", "Northolt Vale", "Westbrook Hollow", "Southfen")
OPINIONS = ("Quick & friendly.", "Too loud to read in.", "The scones sell out by nine.")
DAY = 1_440


@dataclass
class Shop:
    id: str
    name: str
    alias: str
    position: Point | None
    city: str
    state: str = "TX"
    country: str = "US"
    street: list[str] = field(default_factory=list)
    postal_code: str = "78000"
    rating: float = 0.0
    review_count: int = 0
    price: int = 0
    categories: list[tuple[str, str]] = field(default_factory=list)
    phone: str | None = None
    website: str | None = None
    # Minutes from Monday 00:00.
    hours: list[tuple[int, int]] | None = None
    is_closed: bool = False
    closed_until: str | None = None
    # Where searches find a business that is based far away.
    serves: Point | None = None
    serves_everywhere: bool = False
    # The queries that find it. None for any.
    keywords: list[str] | None = None
    # The filters that it passes, by the API's names, open_now among them.
    features: list[str] = field(default_factory=list)
    # The language of its reviews.
    language: str = "en"
    # When its last reviews were written, where that matters. The others are older.
    newest_reviews: list[datetime] = field(default_factory=list)

    @property
    def photo(self) -> str:
        return f"https://photos.example/{self.id}.jpg"


def invent_id(seed: str) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(seed.encode()).digest())[:22].decode()


def invent_shop(seed: str, position: Point | None, city: str) -> Shop:
    rng = random.Random(seed)
    kinds = rng.choices(list(KINDS), weights=(8, 5, 3, 1, 2), k=2)
    name = f"{rng.choice(FIRST_WORDS)} {rng.choice(SECOND_WORDS)} {KINDS[kinds[0]][1]}"
    alias = re.sub(r"\W+", "-", f"{name} {city} {seed}".lower())
    opens = rng.choice((360, 420, 480))
    return Shop(
        id=invent_id(seed),
        name=name,
        alias=alias,
        position=position,
        city=city,
        street=[f"{rng.randint(1, 2400)} {rng.choice(SECOND_WORDS)} St"],
        postal_code=f"780{rng.randint(10, 19)}",
        rating=round(min(5.0, max(1.0, rng.gauss(4.1, 0.5))), 1),
        review_count=1 + int(rng.lognormvariate(3.5, 1.3)),
        price=rng.choices((0, 1, 2, 3, 4), weights=(20, 35, 35, 8, 2))[0],
        categories=[(kind, KINDS[kind][0]) for kind in dict.fromkeys(kinds)],
        phone=f"+1512555{rng.randint(100, 199):04}" if rng.random() < 0.9 else None,
        website=f"https://{invent_id(seed).lower()[:8]}.example" if rng.random() < 0.7 else None,
        hours=[(day * DAY + opens, day * DAY + opens + 600) for day in range(rng.randint(5, 7))],
    )


@dataclass
class City:
    name: str
    centre: Point
    bounds: Box
    shops: list[Shop]
    state: str = "TX"
    country: str = "US"
    # What a search by name covers, neighbours and all. Without it, that lists the city's own.
    named_area: Box | None = None

    @property
    def place(self) -> str:
        return f"{self.name}, {self.state}"


def city_at(positions: list[Point], name: str = "Larkspur Falls", seed: int = 0) -> City:
    """A city with one invented business at each position."""
    latitudes, longitudes = zip(*positions, strict=True)
    edge = 1e-4
    bounds = Box(
        min(longitudes) - edge, min(latitudes) - edge, max(longitudes) + edge, max(latitudes) + edge
    )
    shops = [invent_shop(f"{seed}-{n}", point, name) for n, point in enumerate(positions)]
    return City(name, bounds.centre, bounds, shops)


def invent_city(
    size: int,
    seed: int = 0,
    *,
    name: str = "Larkspur Falls",
    centre: Point = Point(30.5, -99.0),
    suburbs: int = 0,
    far_off: float = 0.0,
) -> City:
    """`size` businesses in the city, `suburbs` in a ring around it, and a share based far away."""
    rng = random.Random(seed)
    reach = 120 * sqrt(size) + 1_000

    def within(inner: float, outer: float) -> tuple[float, float]:
        angle, span = rng.uniform(0, 2 * pi), sqrt(rng.uniform(inner**2, outer**2))
        return span * cos(angle), span * sin(angle)

    knots = [(within(0, 0.7 * reach), rng.uniform(0.03, 0.2) * reach) for _ in range(7)]
    positions: list[Point] = []
    while len(positions) < size:
        (east, north), spread = rng.choices(knots, weights=(6, 3, 2, 2, 1, 1, 1))[0]
        east, north = rng.gauss(east, spread), rng.gauss(north, spread)
        if rng.random() < 0.3:
            east, north = within(0, reach)
        if east**2 + north**2 <= reach**2:
            positions.append(centre.shifted(east, north))
    city = city_at(positions, name, seed)
    for n in range(suburbs):
        east, north = within(reach, 2.5 * reach)
        suburb = SUBURBS[(east < 0) * 2 + (north < 0)]
        city.shops.append(invent_shop(f"{seed}-s{n}", centre.shifted(east, north), suburb))
    for n, served in enumerate(rng.sample(city.shops, int(far_off * len(city.shops)))):
        shop = invent_shop(f"{seed}-f{n}", centre.shifted(*within(4 * reach, 429_000)), "Farfield")
        shop.serves = served.position
        city.shops.append(shop)
    return city


@dataclass
class Review:
    id: str
    rating: int
    text: str
    written: datetime
    reply: str | None
    replied: datetime | None


def invent_review(shop: Shop, number: int) -> Review:
    seed = f"{shop.id}-review-{number}"
    rng = random.Random(seed)
    written = datetime(2026, 9, 1, tzinfo=timezone(timedelta(hours=-5)))
    written -= timedelta(minutes=rng.randint(0, 1_000_000))
    if (newest := number - shop.review_count + len(shop.newest_reviews)) >= 0:
        written = shop.newest_reviews[newest]
    answered = rng.random() < 0.3
    return Review(
        invent_id(seed),
        min(5, max(1, round(rng.gauss(shop.rating, 0.8)))),
        f"An invented review of {shop.name}. " + rng.choice(OPINIONS),
        written,
        "An invented thank-you from the owner." if answered else None,
        written + timedelta(hours=rng.randint(1, 200)) if answered else None,
    )
