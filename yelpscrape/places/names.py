"""Whether Yelp answered for the place that was typed, and which businesses belong to it."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable
from difflib import SequenceMatcher
from functools import lru_cache
from typing import NamedTuple, Protocol

from yelpscrape.errors import UnknownPlace
from yelpscrape.items import RawFields

STATES = """AL Alabama, AK Alaska, AZ Arizona, AR Arkansas, CA California, CO Colorado,
    CT Connecticut, DE Delaware, DC District of Columbia, FL Florida, GA Georgia, HI Hawaii,
    ID Idaho, IL Illinois, IN Indiana, IA Iowa, KS Kansas, KY Kentucky, LA Louisiana, ME Maine,
    MD Maryland, MA Massachusetts, MI Michigan, MN Minnesota, MS Mississippi, MO Missouri,
    MT Montana, NE Nebraska, NV Nevada, NH New Hampshire, NJ New Jersey, NM New Mexico,
    NY New York, NC North Carolina, ND North Dakota, OH Ohio, OK Oklahoma, OR Oregon,
    PA Pennsylvania, PR Puerto Rico, RI Rhode Island, SC South Carolina, SD South Dakota,
    TN Tennessee, TX Texas, UT Utah, VT Vermont, VA Virginia, WA Washington, WV West Virginia,
    WI Wisconsin, WY Wyoming, AB Alberta, BC British Columbia, MB Manitoba, NB New Brunswick,
    NL Newfoundland and Labrador, NS Nova Scotia, NT Northwest Territories, NU Nunavut,
    ON Ontario, PE Prince Edward Island, QC Quebec, SK Saskatchewan, YT Yukon"""
COUNTRIES = """AR Argentina, AU Australia, AT Austria, BE Belgium, BR Brazil, CA Canada, CL Chile,
    CZ Czechia, CZ Czech Republic, DK Denmark, FI Finland, FR France, DE Germany, HK Hong Kong,
    IE Ireland, IT Italy, JP Japan, MY Malaysia, MX Mexico, NL Netherlands, NZ New Zealand,
    NO Norway, PH Philippines, PL Poland, PT Portugal, SG Singapore, ES Spain, SE Sweden,
    CH Switzerland, TW Taiwan, TR Turkey, GB United Kingdom, GB UK, GB England, GB Scotland,
    GB Wales, US United States, US USA"""
SHORT_FORMS = {"saint": "st", "sainte": "ste", "fort": "ft", "mount": "mt"}
# A few rows from across a border prove nothing about where Yelp looked.
TELLING_ROWS = 5
SIZABLE_SHARE = 0.1


class Place(NamedTuple):
    city: str | None
    state: str | None
    country: str | None

    def __str__(self) -> str:
        return ", ".join(part for part in (self.city, self.state or self.country) if part)


class Page(Protocol):
    """What an answer to a search by name shows of the place."""

    rows: list[RawFields]
    place: Place | None


@lru_cache(4_096)
def plain(name: str) -> str:
    """A name without its case, accents and punctuation."""
    letters = "".join(
        c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c)
    )
    words = re.findall(r"\w+", letters.casefold().replace(".", "").replace("'", ""))
    return " ".join(SHORT_FORMS.get(word, word) for word in words)


def _codes() -> dict[str, str]:
    entries = [entry.split(maxsplit=1) for entry in f"{STATES},{COUNTRIES}".split(",")]
    return {plain(form): code for code, name in entries for form in (code, name)}


def _split(typed: str) -> tuple[list[str], dict[str, str]]:
    """The names in a typed place, and the code of each state or country that follows them."""
    codes = _codes()
    parts = [plain(re.sub(r"\b\d[\d-]*\s*$", "", part)) for part in typed.split(",")]
    words = parts[0].split()
    if len(parts) == 1:
        # "Portland ME" and "Portland Maine"; but "New York" is a name, not a state alone.
        for cut in range(1, len(words)):
            if " ".join(words[cut:]) in codes and parts[0] not in codes:
                parts = [" ".join(words[:cut]), " ".join(words[cut:])]
                break
    return parts, {part: codes[part] for part in parts[1:] if part in codes}


def _place_of(row: RawFields) -> Place:
    return Place(*(value if isinstance(value := row.get(f), str) else None for f in Place._fields))


def resolved(typed: str, page: Page) -> str | None:
    """The place that Yelp names; failing that, where the page's businesses are."""
    if page.place:
        return str(page.place)
    counts = Counter(place for place in map(_place_of, page.rows) if place.city)
    names = _split(typed)[0]
    best = max(counts, key=lambda p: (plain(p.city or "") in names, counts[p]), default=None)
    return best and str(best)


def check(typed: str, page: Page) -> None:
    names, regions = _split(typed)
    shown = [page.place] if page.place else [p for p in map(_place_of, page.rows) if p.state]
    if not shown or any(plain(place.city or "") == plain(typed) for place in shown):
        return

    def agrees(place: Place) -> bool:
        known = (place.state, place.country)
        # A code can be a state's or a country's, and a page may name only one of the two.
        return all(
            code in known
            or name == plain(place.city or "")
            or not place.state
            or (not place.country and f"{code} " in COUNTRIES and f"{code} " not in STATES)
            for name, code in regions.items()
        )

    same_name = any(plain(place.city or "") == names[0] for place in shown)
    telling = page.place or same_name or len(shown) >= TELLING_ROWS
    if (telling and not any(map(agrees, shown))) or _another_town(names, regions, page):
        raise UnknownPlace(f"Yelp took {typed!r} for {resolved(typed, page)}")


def _another_town(names: list[str], regions: dict[str, str], page: Page) -> bool:
    """Whether "Town, ST" came back as a town of another name, with no trace of the one typed."""
    town = names[0]
    if not (page.place and page.place.city and page.place.country in ("US", "CA")):
        return False
    if len(names) != 2 or not regions or len(town) <= 4 or re.search(r"\d| county$", town):
        return False
    traces = [page.place.city]
    for row in page.rows:
        traces += [str(row.get(field)) for field in ("city", "neighborhoods", "service_area")]
    return not any(
        town in trace
        or f" {trace} " in f" {town} "
        or SequenceMatcher(None, town, trace).ratio() > 0.75
        for trace in map(plain, traces)
    )


def membership(typed: str, page: Page) -> Callable[[RawFields], bool]:
    """A test of whether a business is in the place: by its postcode, or by its town."""
    for code in re.findall(r"\b\d{4,5}\b", typed)[-1:]:
        if any(row.get("postal_code") == code for row in page.rows):
            return lambda row: row.get("postal_code") == code

    def town(row: RawFields) -> tuple[str, str | None]:
        place = _place_of(row)
        return plain(place.city or ""), place.state

    names, regions = _split(typed)
    counts = Counter(map(town, page.rows))
    named = {each for each in counts if each[0] and each[0] in names}
    towns = {each for each in named if each[1] in regions.values()} or named
    # A county or a district is named in no address, so it is the towns that Yelp shows for it.
    least = min(SIZABLE_SHARE * len(page.rows), max(counts.values(), default=0))
    towns = towns or {each for each in counts if counts[each] >= least}
    return lambda row: town(row) in towns
