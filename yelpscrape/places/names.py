"""Reading a typed place: its names, the state or country after them, and a postcode."""

import re
import unicodedata
from functools import cache, lru_cache
from typing import NamedTuple

# Listed here, so that a search that needs no place data loads none.
US_STATES = """AL Alabama, AK Alaska, AZ Arizona, AR Arkansas, CA California, CO Colorado,
    CT Connecticut, DE Delaware, DC District of Columbia, FL Florida, GA Georgia, HI Hawaii,
    ID Idaho, IL Illinois, IN Indiana, IA Iowa, KS Kansas, KY Kentucky, LA Louisiana, ME Maine,
    MD Maryland, MA Massachusetts, MI Michigan, MN Minnesota, MS Mississippi, MO Missouri,
    MT Montana, NE Nebraska, NV Nevada, NH New Hampshire, NJ New Jersey, NM New Mexico,
    NY New York, NC North Carolina, ND North Dakota, OH Ohio, OK Oklahoma, OR Oregon,
    PA Pennsylvania, PR Puerto Rico, RI Rhode Island, SC South Carolina, SD South Dakota,
    TN Tennessee, TX Texas, UT Utah, VT Vermont, VA Virginia, WA Washington, WV West Virginia,
    WI Wisconsin, WY Wyoming, GU Guam, VI Virgin Islands"""
PROVINCES = """AB Alberta, BC British Columbia, MB Manitoba, NB New Brunswick,
    NL Newfoundland and Labrador, NS Nova Scotia, NT Northwest Territories, NU Nunavut,
    ON Ontario, PE Prince Edward Island, QC Quebec, SK Saskatchewan, YT Yukon"""
# Yelp gives a territory's own code as its country.
US_COUNTRIES = frozenset({"US", "PR", "GU", "VI"})
# Everyday names that ISO 3166 lacks, and the one that is typed most.
COUNTRY_NAMES = {
    **dict.fromkeys(("us", "usa", "united states", "america"), "US"),
    **dict.fromkeys(("uk", "england", "scotland", "wales", "northern ireland"), "GB"),
    "turkey": "TR",
    "holland": "NL",
}
SHORT_FORMS = {"saint": "st", "sainte": "ste", "fort": "ft", "mount": "mt"}
DIRECTIONS = {"n": "north", "s": "south", "e": "east", "w": "west"}
# Digits, as in most countries; or the Canadian, British and Dutch forms.
POSTCODE = re.compile(
    r"(?i)(?:^|(?<=[\s,]))"
    r"(\d{4} ?[a-z]{2}|\d{3,7}(?:[- ]\d{2,4})?|\d\d-\d{3}"
    r"|[a-z]\d[a-z](?: ?\d[a-z]\d)?|[a-z]{1,2}\d[a-z\d]?(?: ?\d[a-z]{2})?)"
    r"(?=\s*(?:,|$))"
)
ZIP_CODE = re.compile(r"(\d{5})(?:-\d{4})?")


class TypedPlace(NamedTuple):
    text: str
    # In plain form, the narrowest first.
    names: tuple[str, ...]
    # The code of each state or country that was typed. One such as CA may be either.
    codes: tuple[str, ...]
    postcodes: tuple[str, ...]

    @property
    def state(self) -> str | None:
        """The US state, if nothing that was typed says that it is elsewhere."""
        states = [code for code in self.codes if code != "US"]
        return states[0] if len(states) == 1 and states[0] in state_names() else None

    @property
    def may_be_in_us(self) -> bool:
        return bool(self.state) or set(self.codes) <= {"US"}

    @property
    def is_street_address(self) -> bool:
        return bool(self.names and re.match(r"\d+\w? \w+ \w", self.names[0]))

    @property
    def for_yelp(self) -> str:
        """Yelp takes one place, so a list of postcodes goes by its first."""
        return self.postcodes[0] if len(self.postcodes) > 1 else self.text


@lru_cache(8_192)
def plain(name: str) -> str:
    """A name without its case, accents and punctuation, and with one form of Saint or North."""
    decomposed = unicodedata.normalize("NFKD", name)
    letters = "".join(letter for letter in decomposed if not unicodedata.combining(letter))
    words = re.findall(r"\w+", re.sub(r"\.(?=\w\w)", " ", letters.casefold()).translate(_UNWRITTEN))
    if len(words) > 1:
        words[0] = DIRECTIONS.get(words[0], words[0])
    return " ".join(SHORT_FORMS.get(word, word) for word in words).removeprefix("the ")


_UNWRITTEN = str.maketrans("", "", ".'’")


def plain_postcode(postcode: str) -> str:
    zip_code = ZIP_CODE.fullmatch(postcode.strip())
    return zip_code[1] if zip_code else re.sub(r"\W", "", postcode).upper()


def _listed(table: str) -> dict[str, str]:
    return {entry.strip()[:2]: entry.strip()[3:] for entry in table.split(",")}


@cache
def state_names() -> dict[str, str]:
    """Of the US, by code."""
    return _listed(US_STATES)


@cache
def state_codes() -> dict[str, str]:
    """Of the US and Canada, by plain name and by plain code."""
    listed = state_names() | _listed(PROVINCES)
    return {plain(form): code for code, name in listed.items() for form in (code, name)}


@cache
def _country_codes() -> dict[str, str]:
    import pycountry

    forms = ("alpha_2", "name", "common_name", "official_name")
    return {
        plain(name): country.alpha_2
        for country in pycountry.countries
        for form in forms
        if (name := getattr(country, form, None))
    }


def code_of(name: str) -> str | None:
    """The code of the state or country that has this plain name."""
    return state_codes().get(name) or COUNTRY_NAMES.get(name) or _country_codes().get(name)


def split_places(text: str) -> list[TypedPlace]:
    parts = dict.fromkeys(part.strip() for part in text.split(";"))
    return [read_place(part) for part in parts if part]


def read_place(text: str) -> TypedPlace:
    if re.fullmatch(rf"(?:{ZIP_CODE.pattern}[\s,]*)+", text):
        return TypedPlace(text, (), (), tuple(ZIP_CODE.findall(text)))
    # What follows a street's name, as in "Highway 101", is no postcode.
    found = [m for m in POSTCODE.finditer(text) if _may_be_postcode(text[: m.start()], m[1])]
    rest = text
    for match in reversed(found):
        rest = rest[: match.start()] + rest[match.end() :]
    names = [name for name in map(plain, rest.split(",")) if name]
    if len(names) == 1 and names[0] not in state_codes():
        names = _split_off_region(names[0])
    codes: list[str] = []
    # The first name is the place itself, unless a postcode is.
    while len(names) > (not found) and len(codes) < 2 and (code := code_of(names[-1])):
        codes.insert(0, code)
        names.pop()
        # In "Georgetown, Washington, DC", the name before the state is a town's.
        if code in state_names() and code != "CA":
            break
        if names and code == "CA" and state_codes().get(names[-1]) not in _listed(PROVINCES):
            break
    return TypedPlace(text, tuple(names), tuple(codes), tuple(plain_postcode(m[1]) for m in found))


def _may_be_postcode(before: str, candidate: str) -> bool:
    is_short = len(candidate) < 4 or (len(candidate) == 4 and candidate.isdigit())
    last_part = plain(before.rpartition(",")[2])
    return not (is_short and last_part) or bool(code_of(last_part)) or "," in before


def _split_off_region(name: str) -> list[str]:
    """ "Portland ME" and "Portland Maine" lack only their comma."""
    words = name.split()
    for cut in range(1, len(words)):
        town, region = " ".join(words[:cut]), " ".join(words[cut:])
        # "Port Washington", "West New York" and "New Zealand" are names.
        if town not in ("port", "ft", "mt", "new", "west", "east", "north", "south") and code_of(
            region
        ):
            return [town, region]
    return [name]
