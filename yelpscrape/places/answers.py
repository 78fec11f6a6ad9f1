"""Whether Yelp answered a search by name for the place that was typed."""

import re
from collections import Counter
from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from yelpscrape.errors import UnknownPlace
from yelpscrape.items import RawFields
from yelpscrape.places.names import US_COUNTRIES, TypedPlace, plain, state_codes

# A few rows from across a border prove nothing about where Yelp looked.
TELLING_ROWS = 5
LOST_ZERO = "; a spreadsheet turns a ZIP code such as 01010 into 1010, so check for a lost zero"


class Place(NamedTuple):
    city: str | None
    state: str | None
    country: str | None

    def __str__(self) -> str:
        return ", ".join(part for part in (self.city, self.state or self.country) if part)


def place_of(row: RawFields) -> Place:
    values = map(row.get, Place._fields)
    return Place(*(value if isinstance(value, str) else None for value in values))


def resolved(typed: TypedPlace, named: Place | None, rows: Sequence[RawFields]) -> str | None:
    """The place that Yelp names; failing that, where the businesses are."""
    if named:
        return str(named)
    counts = Counter(place for place in map(place_of, rows) if place.city)
    if not counts:
        return None
    return str(
        max(counts, key=lambda place: (plain(place.city or "") in typed.names, counts[place]))
    )


def mistaken(typed: TypedPlace, named: Place | None, rows: Sequence[RawFields]) -> UnknownPlace:
    hint = LOST_ZERO if re.fullmatch(r"\d{3,4}", typed.text) else ""
    return UnknownPlace(f"Yelp took {typed.text!r} for {resolved(typed, named, rows)}{hint}")


def check_region(typed: TypedPlace, named: Place | None, rows: Sequence[RawFields]) -> None:
    """Raises UnknownPlace if the answer is from another state or country."""
    shown = [named] if named else [place for place in map(place_of, rows) if place.state]
    if not shown or any(plain(place.city or "") == plain(typed.text) for place in shown):
        return
    is_short_number = re.fullmatch(r"\d{3,4}", typed.text)
    if is_short_number and all(place.country in US_COUNTRIES for place in shown):
        raise mistaken(typed, named, rows)
    same_name = any(plain(place.city or "") in typed.names[:1] for place in shown)
    is_telling = named or same_name or len(shown) >= TELLING_ROWS
    if is_telling and not any(_lies_in(place, typed.codes) for place in shown):
        raise mistaken(typed, named, rows)


def _lies_in(place: Place, codes: Sequence[str]) -> bool:
    known = {place.state, place.country, "US" if place.country in US_COUNTRIES else None}
    for code in codes:
        # A page may name only one of the state and the country.
        is_state = code.lower() in state_codes()
        can_tell = place.state if is_state else place.country
        if can_tell and code not in known:
            return False
    return True


def check_town(typed: TypedPlace, named: Place | None, rows: Sequence[RawFields]) -> None:
    """Raises UnknownPlace if "Town, ST" came back as another town, with no trace of that one."""
    if not (named and named.city and named.country in ("US", "CA")):
        return
    if len(typed.names) != 1 or not typed.codes:
        return
    [town] = typed.names
    # Abbreviations, addresses and counties are not what Yelp names.
    if len(town) <= 4 or re.search(r"\d| county$", town):
        return
    traces = [named.city]
    for row in rows:
        traces += [str(row.get(field)) for field in ("city", "neighborhoods", "service_area")]
    for trace in map(plain, traces):
        if town in trace or f" {trace} " in f" {town} ":
            return
        if SequenceMatcher(None, town, trace).ratio() > 0.75:
            return
    raise mistaken(typed, named, rows)
