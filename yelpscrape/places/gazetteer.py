"""Places in the US, each a set of ZIP codes."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from statistics import median

from yelpscrape.errors import UnknownPlace
from yelpscrape.places.geometry import Box, Point
from yelpscrape.places.membership import Kind, Membership
from yelpscrape.places.names import TypedPlace, plain, state_codes, state_names
from yelpscrape.places.zip_codes import Zip, zip_with, zips_around, zips_in
from yelpscrape.utils.text import counted

# The boroughs of New York, and the county that each is.
BOROUGHS = {
    "manhattan": "New York County",
    "brooklyn": "Kings County",
    "queens": "Queens County",
    "bronx": "Bronx County",
    "staten island": "Richmond County",
}
# Postal towns that lie within a large city, by the Census's boundaries.
DISTRICTS = {
    ("los angeles", "CA"): """Canoga Park, Chatsworth, Encino, Granada Hills, Harbor City,
        Mission Hills, North Hills, North Hollywood, Northridge, Pacific Palisades, Pacoima,
        Panorama City, Playa del Rey, Playa Vista, Porter Ranch, Reseda, San Pedro, Sherman Oaks,
        Studio City, Sun Valley, Sunland, Sylmar, Tarzana, Tujunga, Valley Village, Van Nuys,
        Venice, West Hills, Wilmington, Winnetka, Woodland Hills""",
    ("san diego", "CA"): "La Jolla",
    ("houston", "TX"): "Kingwood",
    ("phoenix", "AZ"): "Laveen",
    ("memphis", "TN"): "Cordova",
    ("nashville", "TN"): "Antioch, Hermitage, Madison, Old Hickory, Joelton, Whites Creek",
}
NICKNAMES = {
    **dict.fromkeys(("nyc", "new york city"), ("new york", "NY")),
    "sf": ("san francisco", "CA"),
    "la": ("los angeles", "CA"),
    "dc": ("washington", "DC"),
}
COUNTY = re.compile(r" (county|parish|borough|census area|municipio|municipality)$")
# Without a state, the largest place of a name is meant if it has this many times the ZIP codes
# of the next.
CLEAR_LEAD = 10
MOST_CHOICES = 8
# How far from its position a ZIP code's ground may reach.
FARTHEST_ZIP_METRES = 80_000


@dataclass(eq=False)
class KnownPlace:
    title: str
    kind: Kind
    zips: list[Zip]
    # An address that names one of these is in the place, whatever its postcode.
    names: Iterable[str] = ()

    @property
    def understood_as(self) -> str:
        return f"{self.title} ({counted(len(self.zips), 'ZIP code')})"

    @cached_property
    def positions(self) -> list[Point]:
        standard = [each for each in self.zips if each.is_standard]
        points = [each.position for each in standard or self.zips if each.position]
        # A few Aleutian islands lie across the 180th meridian.
        middle = median(point.longitude for point in points) if points else 0
        return [point for point in points if point.longitude * middle > 0]

    @property
    def namesakes(self) -> list[Point]:
        """Other towns' codes whose addresses may give this name: Corona's may say Flushing."""
        membership = self.membership
        return [
            each.position
            for each in self.surroundings
            if each.is_standard and each.position and each.code not in membership.postcodes
            if each.state in membership.states and membership.names.intersection(each.other_names)
        ]

    @cached_property
    def surroundings(self) -> list[Zip]:
        """Its own codes and those around it, in any state."""
        latitudes, longitudes = zip(*self.positions, strict=True)
        bounds = Box(min(longitudes), min(latitudes), max(longitudes), max(latitudes))
        return zips_around(bounds.centre, max(bounds.size) + FARTHEST_ZIP_METRES)

    @property
    def in_its_states(self) -> list[Zip]:
        return [each for state in {own.state for own in self.zips} for each in zips_in(state)]

    @cached_property
    def membership(self) -> Membership:
        codes = frozenset(each.code for each in self.zips)
        states = frozenset(each.state for each in self.zips)
        # For each name that addresses may use: whether its codes are members, or not, or both.
        sides: defaultdict[str, set[bool]] = defaultdict(set)
        for each in self.in_its_states:
            for name in _names_for(each):
                sides[name].add(each.code in codes)
        # A web listing names its town, but not its state.
        for each in self.surroundings:
            sides.setdefault(plain(each.town), {False})
        return Membership(
            self.kind,
            country="US",
            states=states,
            postcodes=codes,
            names=frozenset(self.names),
            towns_inside=frozenset(name for name, side in sides.items() if side == {True}),
            towns_outside=frozenset(name for name, side in sides.items() if side == {False}),
        )


@lru_cache(256)
def look_up(typed: TypedPlace) -> KnownPlace | None:
    """None for what is not a US town, ZIP code, county, borough or state.

    Raises UnknownPlace for a name that fits several.
    """
    if not typed.may_be_in_us or typed.is_street_address:
        return None
    if typed.postcodes:
        return _by_postcodes(typed) if len(typed.names) <= 1 else None
    if not typed.names:
        return None
    name, *wider = typed.names
    choices = _choices(name, typed.state)
    if wider:
        # "Astoria, Queens, NY" is a postal town, but "Georgetown, Seattle, WA" is not.
        around = {each.county for place in _choices(wider[0], typed.state) for each in place.zips}
        choices = [place for place in choices if any(z.county in around for z in place.zips)]
    choices = [place for place in choices if place.positions]
    return _the_one_meant(typed, choices) if choices else None


def _by_postcodes(typed: TypedPlace) -> KnownPlace | None:
    found = {code: zip_with(code) for code in typed.postcodes}
    zips = [each for each in found.values() if each and each.position]
    if len(zips) < len(found):
        if not zips:
            return None
        unknown = next(code for code, each in found.items() if each not in zips)
        raise UnknownPlace(f"{unknown} is not a ZIP code that is known")
    first = zips[0]
    names_another_town = typed.names and typed.names[0] not in (
        plain(first.town),
        *first.other_names,
    )
    # As in "Berlin 10115" and "10115, DE".
    if typed.state not in (None, first.state) or (names_another_town and not typed.state):
        return None
    title = f"{', '.join(each.code for each in zips[:5])}{' and more' * (len(zips) > 5)}"
    return KnownPlace(f"{title} in {first.town}, {first.state}", Kind.POSTCODES, zips)


def _choices(name: str, state: str | None) -> list[KnownPlace]:
    nickname = NICKNAMES.get(name)
    if nickname and state in (None, nickname[1]):
        # "LA" alone is also Louisiana.
        also = [_state("LA")] if (name, state) == ("la", None) else []
        return _named(*nickname) + also
    is_state = state_codes().get(name.removesuffix(" state").removeprefix("state of "))
    if not state and is_state in state_names() and name != "new york":
        return [_state(str(is_state)), *(_named(name, "DC") if name == "washington" else ())]
    return [place for code in ([state] if state else state_names()) for place in _named(name, code)]


def _the_one_meant(typed: TypedPlace, choices: list[KnownPlace]) -> KnownPlace:
    def size(place: KnownPlace) -> int:
        return sum(each.is_standard for each in place.zips)

    first, *others = sorted(choices, key=size, reverse=True)
    is_state = first.kind is Kind.REGION
    if not others or (size(first) >= CLEAR_LEAD * max(size(others[0]), 1) and not is_state):
        return first
    titles = "; ".join(place.title for place in [first, *others][:MOST_CHOICES])
    more = f"; and {len(choices) - MOST_CHOICES} more" * (len(choices) > MOST_CHOICES)
    raise UnknownPlace(f"{typed.text!r} fits several places: {titles}{more}")


def _named(name: str, state: str) -> list[KnownPlace]:
    """The town, borough or county of this name in the state, if there is one."""
    zips = zips_in(state)
    if (name, state) == ("new york", "NY"):
        members = [each for each in zips if each.county in BOROUGHS.values()]
        return [
            KnownPlace("New York, NY, the five boroughs", Kind.TOWN, members, {name, *BOROUGHS})
        ]
    if state == "NY" and name in BOROUGHS:
        members = [each for each in zips if each.county == BOROUGHS[name]]
        return [KnownPlace(f"{name.title()}, NY", Kind.POSTCODES, members, {name})]

    names = {name, *_districts(name, state)}
    # Boston's districts are the codes that accept its name.
    accepted = name if (name, state) == ("boston", "MA") else None
    members = [each for each in zips if plain(each.town) in names or accepted in each.other_names]
    if members:
        town = next(each.town for each in members if plain(each.town) == name)
        return [KnownPlace(f"{town}, {state}", Kind.TOWN, members, names)]

    county = COUNTY.sub("", re.sub(r"^county of (.*)", r"\1 county", name))
    if county != name:
        members = [z for z in zips if COUNTY.search(plain(z.county)) and _county(z) == county]
    return [KnownPlace(f"{members[0].county}, {state}", Kind.POSTCODES, members)] if members else []


def _county(each: Zip) -> str:
    return COUNTY.sub("", plain(each.county))


def _state(code: str) -> KnownPlace:
    return KnownPlace(f"{state_names()[code]} State", Kind.REGION, zips_in(code))


def _names_for(each: Zip) -> list[str]:
    """The names that an address with this code may give as its town."""
    names = [plain(each.town), *each.other_names]
    if each.state == "NY" and each.county in BOROUGHS.values():
        names += ["new york", "new york city", "nyc"]
        names += [name for name, county in BOROUGHS.items() if county == each.county]
    return names + [
        city
        for city, state in DISTRICTS
        if state == each.state and names[0] in _districts(city, state)
    ]


@cache
def _districts(city: str, state: str) -> frozenset[str]:
    return frozenset(map(plain, DISTRICTS.get((city, state), "").split(","))) - {""}
