"""Invented businesses with the addresses of particular places."""

import random

import zipcodes

from yelpscrape.places.geometry import Box, Circle, Point
from yelpscrape.practice.city import City, invent_shop


def zip_position(code):
    [record] = zipcodes.matching(code)
    return Point(float(record["lat"]), float(record["long"]))


def scatter(count, centre, metres, city, postal_code="78000", state="TX", country="US"):
    """Evenly over a square of this half-side."""
    seed = f"{city}-{postal_code}-{centre}"
    rng, shops = random.Random(seed), []
    for number in range(count):
        position = centre.shifted(rng.uniform(-metres, metres), rng.uniform(-metres, metres))
        shop = invent_shop(f"{seed}-{number}", position, city)
        shop.postal_code, shop.state, shop.country = postal_code, state, country
        shops.append(shop)
    return shops


def named(name, centre, metres, shops):
    """A world whose search by this name covers a square of this half-side, whatever is in it."""
    area: Box = Circle(*centre, metres).bounds
    return City(name, centre, area, shops, shops[0].state, shops[0].country, named_area=area)
