"""The practice site's searches for one business: by phone, and by name near a street address."""

import re
from collections import defaultdict
from functools import cached_property

from yelpscrape.places.names import plain
from yelpscrape.practice.city import Shop

MOST_FOUND = 50


class Directory:
    def __init__(self, shops: list[Shop]) -> None:
        self.shops = shops

    def with_phone(self, phone: str) -> list[Shop]:
        return self._index[phone]

    def near(self, name: str, address: str) -> list[Shop] | None:
        """Whatever shares a word of the name, or the street line. None for no street address."""
        line, _, town = address.partition(",")
        if not (town and re.match(r"\w?\d\S* \w", line)):
            return None
        words, street = set(plain(name).split()), plain(line).split()
        found = {shop.id: shop for key in (*words, " ".join(street)) for shop in self._index[key]}

        def rank(shop: Shop) -> tuple[float, str]:
            shared = len(words.intersection(plain(shop.name).split()))
            nearness = len(set(street).intersection(plain(" ".join(shop.street)).split()))
            return -(shared + nearness + (plain(shop.city) in plain(town))), shop.id

        return sorted(found.values(), key=rank)[:MOST_FOUND]

    @cached_property
    def _index(self) -> defaultdict[str, list[Shop]]:
        index = defaultdict(list)
        for shop in self.shops:
            for key in {
                shop.phone or "",
                plain("".join(shop.street[:1])),
                *plain(shop.name).split(),
            }:
                index[key].append(shop)
        return index
