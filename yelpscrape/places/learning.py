"""Understanding a place that the gazetteer lacks, from the addresses in Yelp's answer."""

import gettext
from collections import Counter
from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from yelpscrape.errors import UnknownPlace
from yelpscrape.items import RawFields
from yelpscrape.places.answers import Place, mistaken, place_of, resolved
from yelpscrape.places.membership import Kind, Membership
from yelpscrape.places.names import US_COUNTRIES, TypedPlace, code_of, plain, plain_postcode

# Some addresses give a neighbourhood as their town. A real town's name is on at least this share
# of the addresses in its postcodes, and a town that shares its region's name on this share there.
TOWN_SHARE = 0.3
# How alike a town's English and local names must be, as Munich and München are.
SIMILAR = 0.7


class LearnedPlace(NamedTuple):
    understood_as: str
    membership: Membership


def no_extent(typed: TypedPlace, reason: str) -> UnknownPlace:
    return UnknownPlace(
        f"the extent of {typed.text!r} can't be learned, as {reason}: give a radius, bbox or within"
    )


def learn(typed: TypedPlace, named: Place | None, rows: Sequence[RawFields]) -> LearnedPlace | None:
    """None where no address names it, as for a neighbourhood, a landmark or a street address."""
    if typed.is_street_address:
        return None
    if typed.postcodes and len(typed.names) <= 1:
        return _postcode(typed, rows)
    if not typed.names:
        return None
    name = typed.names[0]
    town, region = _town(typed, name, named, rows), _region(name, named, rows)
    if town and region:
        in_town, in_region = (
            sum(bool(p.membership.judge(r)) for r in rows) for p in (town, region)
        )
        return town if in_town >= TOWN_SHARE * in_region else region
    return town or region or _similar_town(typed, named, rows)


def check_is_local(typed: TypedPlace, named: Place | None, rows: Sequence[RawFields]) -> None:
    """Raises UnknownPlace unless the area that Yelp means by the place can stand for it."""
    if not rows or typed.is_street_address:
        return
    if typed.postcodes and len(typed.names) <= 1:
        raise mistaken(typed, named, rows)
    if len(typed.names) != 1:
        return
    if not typed.codes and code_of(typed.names[0]):
        raise no_extent(typed, "it is a whole country or province")
    countries = {place.country for place in (named, *map(place_of, rows)) if place} - {None}
    if typed.codes and countries and not countries & US_COUNTRIES:
        # It may be a region or a town under another name, of which Yelp searched only the middle.
        raise no_extent(typed, f"no address names it (Yelp shows {resolved(typed, named, rows)})")


def _postcode(typed: TypedPlace, rows: Sequence[RawFields]) -> LearnedPlace | None:
    membership = Membership(
        Kind.POSTCODES, postcodes=frozenset(typed.postcodes), towns_outside=frozenset()
    )
    members = [row for row in rows if membership.judge(row)]
    if not members and any(row.get("postal_code") for row in rows):
        return None
    where = f" in {place_of(members[0])}" if members else ""
    return LearnedPlace(f"the postcode {', '.join(typed.postcodes)}{where}", membership)


def _town(
    typed: TypedPlace, name: str, named: Place | None, rows: Sequence[RawFields]
) -> LearnedPlace | None:
    members = [row for row in rows if plain(place_of(row).city or "") == name]
    places = Counter(map(place_of, members))
    if not members:
        # Pages before 2026 give no business's town, but may name their own.
        if named and plain(named.city or "") == name and not any(row.get("city") for row in rows):
            places[named] = 1
        else:
            return None
    postcodes = {_postcode_of(row) for row in members} - {""}
    nearby = sum(_postcode_of(row) in postcodes for row in rows)
    if len(members) < TOWN_SHARE * nearby or any(
        name in _districts(row) for row in rows[:50] if row not in members
    ):
        return None
    place = max(places, key=lambda each: (each.state in typed.codes, places[each]))
    # Abroad, one town's addresses may give different regions.
    in_us = place.state and place.country in US_COUNTRIES
    states = frozenset({str(place.state)} if in_us else ())
    membership = Membership(Kind.TOWN, place.country, states, names=frozenset({name}))
    return LearnedPlace(f"the town {place}, by its addresses", membership)


def _similar_town(
    typed: TypedPlace, named: Place | None, rows: Sequence[RawFields]
) -> LearnedPlace | None:
    towns = Counter(plain(place_of(row).city or "") for row in rows)
    if len(typed.names) == 1:
        for town, _ in towns.most_common(1):
            # "East Austin" is a part of Austin, not another spelling of it.
            is_part = set(town.split()) < set(typed.names[0].split())
            if SequenceMatcher(None, typed.names[0], town).ratio() >= SIMILAR and not is_part:
                return _town(typed, town, named, rows)
    return None


def _region(name: str, named: Place | None, rows: Sequence[RawFields]) -> LearnedPlace | None:
    places = [place for place in (named, *map(place_of, rows)) if place and place.country]
    country = Counter(place.country for place in places).most_common(1)
    if not country or country[0][0] in US_COUNTRIES:
        return None
    import pycountry

    english = gettext.translation("iso3166-2", pycountry.LOCALES_DIR, ["en"], fallback=True)
    regions = pycountry.subdivisions.get(country_code=country[0][0]) or ()
    for region in sorted(regions, key=lambda region: str(region.code)):
        # ISO 3166 adds other forms of a name in brackets.
        forms = f"{region.name}[{english.gettext(region.name)}".split("[")
        if name not in {plain(form) for form in forms}:
            continue
        # Addresses may give the code of a part of the region.
        parts = [region, *(each for each in regions if each.parent_code == region.code)]
        codes = frozenset(str(each.code).partition("-")[2] for each in parts)
        if any(place.state in codes for place in places):
            membership = Membership(
                Kind.REGION, region.country_code, codes, towns_outside=frozenset()
            )
            return LearnedPlace(
                f"the region {region.name} ({region.code}), by its code", membership
            )
    return None


def _postcode_of(row: RawFields) -> str:
    return plain_postcode(str(row.get("postal_code") or ""))


def _districts(row: RawFields) -> list[str]:
    listed = row.get("neighborhoods")
    return [plain(str(name)) for name in listed] if isinstance(listed, list) else []
