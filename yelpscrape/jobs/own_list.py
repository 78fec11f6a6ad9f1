"""A user's own list of businesses: which columns are what, and what each row says."""

import re
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from msgspec import Struct

from yelpscrape.errors import UserError
from yelpscrape.jobs.arguments import Columns
from yelpscrape.jobs.tables import WORKBOOKS, column_name, read_table
from yelpscrape.places.names import code_of, plain, state_names

MAX_BYTES = 20_000_000
MAX_ROWS = 100_000
_OF = (
    r"(?:(?:business|company|store|shop|branch|location|site|main|primary|work|office|physical)_?)?"
)
# For each role, its usual headings: the likeliest first.
HEADINGS = {
    "name": (
        r"(business|company|store|shop|restaurant|organi[sz]ation|trading)_?name|dba",
        r"business|company|store|shop|restaurant|organi[sz]ation|firm",
        r"name",
        r"(account|customer|client|branch|location)(_?name)?",
    ),
    "address": (rf"{_OF}(full_?|street_?)?(address|addr|street)(_?line)?_?1?",),
    "address2": (rf"{_OF}(street_?)?(address|addr|street)(_?line)?_?2|suite|unit",),
    "number": (r"(house|street|building)_?(number|no)",),
    "city": (rf"{_OF}(city|town|locality)(_town)?",),
    "state": (rf"{_OF}(state|province)(_province)?|st", r"region"),
    "postcode": (rf"{_OF}(zip|zip_?code|post_?code|postal(_?code)?|zip_postal(_code)?)",),
    "country": (r"country(_?code)?",),
    "phone": (rf"{_OF}(phone|tel|telephone)(_?(number|no|1))?", r"mobile|cell"),
}


class OwnList(Struct):
    headings: list[str]
    rows: list[list[str]]
    # The number of each role's column.
    roles: dict[str, int]

    def cell(self, row: list[str], role: str) -> str:
        """As one plain line, of no more than a look-up takes."""
        text = row[self.roles[role]] if role in self.roles else ""
        # A number that went through a spreadsheet.
        text = re.sub(r"^(\d+)\.0+$", r"\1", text.strip())
        return " ".join(re.sub("[\x00-\x1f\x7f-\x9f]", " ", text).split())[:200]

    def country(self, row: list[str], default: str) -> str:
        typed = plain(self.cell(row, "country"))
        code = typed.upper() if len(typed) == 2 and typed != "uk" else typed and code_of(typed)
        return code or default

    def address(self, row: list[str], country: str, place: str | None) -> str:
        street = " ".join(filter(None, (self.cell(row, "number"), self.cell(row, "address"))))
        town, state, postcode = (self.cell(row, role) for role in ("city", "state", "postcode"))
        if country == "US" or state.upper() in state_names():
            # A spreadsheet drops the leading zeros of a ZIP code.
            postcode = re.sub(
                r"^(\d{3,5})(-?\d{4})?$", lambda zip_code: zip_code[1].zfill(5), postcode
            )
            street = re.sub(r"(?<=\b[A-Z]{2} )(\d{4})$", r"0\1", street)
        if place and not (town or postcode or "," in street):
            town = place
        parts = (street, self.cell(row, "address2"), town, f"{state} {postcode}".strip())
        return ", ".join(filter(None, parts))[:250]


def _key(heading: str) -> str:
    return re.sub(r"[\W_]+", "_", heading).strip("_").lower()


def _is_usual(heading: str) -> bool:
    return any(re.fullmatch(form, _key(heading)) for forms in HEADINGS.values() for form in forms)


def read_own_list(name: str, columns: Columns, place: str | None) -> OwnList:
    path = Path(name).expanduser()
    named = {
        role.removesuffix("_column"): heading
        for role, heading in asdict(columns).items()
        if heading
    }
    typed = {column_name(heading) for heading in named.values()}
    table = read_table(path, lambda heading: heading in typed or _is_usual(heading), MAX_BYTES)
    if not table:
        raise UserError(f"{path} has no header row that is known: add name_column=HEADING")
    if not 0 < len(table.rows) <= MAX_ROWS:
        raise UserError(f"{path} must have 1 to {MAX_ROWS:,} rows below its header")
    roles = dict(_roles(path, table.headings, named))
    if "name" not in roles:
        raise UserError(f"{path} has no column of names that is known: add name_column=HEADING")
    if not (place or roles.keys() & {"address", "city", "postcode", "phone"}):
        raise UserError(
            f"{path} has no address or phone: add address_column=HEADING or phone_column=HEADING"
        )
    width = len(table.headings)
    for number, cells in table.rows:
        if path.suffix.lower() not in WORKBOOKS and "".join(cells[width:]).strip():
            raise UserError(
                f'{path.name}, row {number}: its cells do not fit the header; quote commas: "a, b"'
            )
    # An XLSX sheet may have cells under no heading, and empty columns that only have a format.
    lines = (table.headings, *(cells for _, cells in table.rows))
    width = max(n for cells in lines for n, cell in enumerate(cells, 1) if cell.strip())
    return OwnList(
        _padded(table.headings, width), [_padded(cells, width) for _, cells in table.rows], roles
    )


def _padded(cells: list[str], width: int) -> list[str]:
    return (cells + [""] * width)[:width]


def _roles(path: Path, headings: list[str], named: dict[str, str]) -> Iterator[tuple[str, int]]:
    keys = [_key(heading) for heading in headings]
    taken = {_key(heading) for heading in named.values()}
    for role, forms in HEADINGS.items():
        if role in named:
            if _key(named[role]) not in keys:
                raise UserError(
                    f"{path} has no column {named[role]!r}: it has {', '.join(headings)}"
                )
            yield role, keys.index(_key(named[role]))
            continue
        for form in forms:
            found = [
                n for n, key in enumerate(keys) if key not in taken and re.fullmatch(form, key)
            ]
            if len(found) > 1 and hasattr(Columns, f"{role}_column"):
                both = " and ".join(repr(headings[n]) for n in found)
                raise UserError(
                    f"{path}: {both} could each be the {role}: add {role}_column=HEADING"
                )
            if found:
                yield role, found[0]
                break
