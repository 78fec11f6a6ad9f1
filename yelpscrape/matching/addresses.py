"""Taking an address apart, and telling whether two are of one building."""

import re
from enum import Enum
from functools import lru_cache
from typing import NamedTuple

import usaddress
from rapidfuzz import fuzz

from yelpscrape.places.names import plain, plain_postcode, state_codes

DIRECTIONS = {
    **{name: name[0] for name in ("north", "south", "east", "west")},
    **{a + b: a[0] + b[0] for a in ("north", "south") for b in ("east", "west")},
}
ORDINALS = (
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth".split()
)
# The commonest kinds of street, whose difference makes another street of the same name.
STREET_KINDS = {
    "street": "st",
    "avenue": "ave",
    "av": "ave",
    "boulevard": "blvd",
    "road": "rd",
    "drive": "dr",
    "place": "pl",
    "lane": "ln",
    "court": "ct",
}
SAME_STREET = 80
# Directories may give either end of a building.
NEAR_NUMBERS = 8


class Address(NamedTuple):
    """In plain form. What it lacks is empty."""

    numbers: tuple[int, ...] = ()
    street: str = ""
    kind: str = ""
    direction: str = ""
    unit: str = ""
    town: str = ""
    state: str = ""
    postcode: str = ""


class Agreement(Enum):
    SAME = "the same address"
    # The same street, and a number that is close or missing.
    NEAR = "nearly the same address"
    UNKNOWN = "no street to compare"
    DIFFERENT = "another address"


@lru_cache(4_096)
def parse_address(text: str) -> Address:
    parts: dict[str, list[str]] = {}
    for word, label in usaddress.parse(text):
        parts.setdefault(label, []).append(word)

    def part(*labels: str) -> str:
        words = (plain(word) for label in labels for word in parts.get(label, ()))
        return " ".join(word for word in words if word)

    numbers = re.findall(r"\d{1,9}", " ".join(parts.get("AddressNumber", ())))
    street = part("StreetName")
    if not (numbers and street):
        # Abroad, the number may follow the street's name.
        line = plain(text.partition(",")[0])
        found = re.findall(r"\b(\d{1,4})[a-z]?\b", line)
        if found and (name := re.sub(r"\b\d+[a-z]?\b", "", line).strip()):
            numbers, street = found, name
    if len(numbers) == 2 and len(numbers[0]) > 2 and len(numbers[1]) < len(numbers[0]):
        # 3180-82 is 3180 to 3182.
        numbers[1] = numbers[0][: -len(numbers[1])] + numbers[1]
    street = " ".join(_street_word(word) for word in street.split())
    sides = part("StreetNamePreDirectional", "StreetNamePostDirectional").split()
    kind = part("StreetNamePostType")
    return Address(
        tuple(map(int, numbers)),
        street,
        STREET_KINDS.get(kind, kind),
        "".join(DIRECTIONS.get(side, side) for side in sides),
        part("OccupancyIdentifier"),
        part("PlaceName"),
        state_codes().get(part("StateName"), ""),
        plain_postcode(" ".join(parts.get("ZipCode", ())).strip(",")),
    )


def _street_word(word: str) -> str:
    if word in ORDINALS:
        return str(ORDINALS.index(word) + 1)
    return re.sub(r"^(\d+)(st|nd|rd|th)$", r"\1", re.sub(r"strasse$", "str", word))


def compare_streets(one: Address, other: Address) -> Agreement:
    """Their towns aside."""
    if not (one.street and other.street):
        return Agreement.UNKNOWN
    kinds = {one.kind, other.kind}
    sides = {one.direction, other.direction}
    is_same_street = (
        re.findall(r"\d+", one.street) == re.findall(r"\d+", other.street)
        and fuzz.token_set_ratio(one.street, other.street) >= SAME_STREET
        and (len(sides) == 1 or "" in sides)
    )
    if not is_same_street:
        return Agreement.DIFFERENT
    if not (one.numbers and other.numbers):
        return Agreement.NEAR
    gap = min(abs(a - b) for a in one.numbers for b in other.numbers)
    # In Queens, 35-02 and 35-20 share their first number.
    is_same_number = one.numbers == other.numbers or (
        not gap and min(len(one.numbers), len(other.numbers)) == 1
    )
    if is_same_number and not (len(kinds) == 2 and kinds <= set(STREET_KINDS.values())):
        return Agreement.SAME
    return Agreement.NEAR if gap <= NEAR_NUMBERS else Agreement.DIFFERENT
