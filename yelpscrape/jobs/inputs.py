"""The files that users give: a table of searches, or a list of businesses."""

import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from yelpscrape.errors import UserError
from yelpscrape.items import ID_PATTERN
from yelpscrape.jobs import arguments
from yelpscrape.jobs.search import Search
from yelpscrape.jobs.tables import (
    MAX_TITLE_ROWS,
    WORKBOOKS,
    Rows,
    column_name,
    read_table,
    read_text,
)
from yelpscrape.places.names import state_codes

MAX_SEARCHES = 10_000
MAX_BUSINESSES = 100_000
COLUMNS = arguments.names(Search)
# Any other unknown column is refused: it may be meant to narrow a search.
REMARKS = re.compile(r"#|(note|remark|comment)s?$")
STATE_CODES = set(state_codes().values())
REFERENCE_COLUMN = re.compile(r"(yelp_|business_)?(ids?|urls?|alias(es)?)|business(es)?")


def read_searches(name: str) -> dict[str, dict[str, str]]:
    """Each row's arguments, under words that name the row."""
    path = Path(name).expanduser()
    if not (table := read_table(path, COLUMNS.__contains__)):
        raise UserError(f"{path} has no header row: name its columns, such as place and query")
    columns = table.columns
    named = [column for column in columns if column and not REMARKS.match(column)]
    arguments.check_names(named, COLUMNS, f"column in {path}:")
    if len(set(named)) < len(named):
        raise UserError(f"{path} has two columns named {max(named, key=named.count)!r}")
    if not 0 < len(table.rows) <= MAX_SEARCHES:
        raise UserError(f"{path} must have 1 to {MAX_SEARCHES:,} searches below its header")
    return dict(_searches(path, columns, table.rows))


def _searches(path: Path, columns: list[str], rows: Rows) -> Iterator[tuple[str, dict[str, str]]]:
    for number, cells in rows:
        where = f"{path.name}, row {number}"
        filled = {n: cell.strip() for n, cell in enumerate(cells) if cell.strip()}
        after_place = filled.get(columns.index("place") + 1, "") if "place" in columns else ""
        cut_place = after_place in STATE_CODES and "," not in cells[columns.index("place")]
        if cut_place or any(n >= len(columns) or not columns[n] for n in filled):
            raise UserError(f'{where}: its cells do not fit the header; quote commas: "Austin, TX"')
        yield where, {columns[n]: cell for n, cell in filled.items() if columns[n] in COLUMNS}


def read_businesses(given: str) -> list[str]:
    """Aliases and ids, from a comma-separated list, a file with one a line, or a table."""
    try:
        arguments.check_is_no_search_url(given[:1_000])
    except ValueError as error:
        raise UserError(f"bad businesses {given[:80]!r}: {error}") from None
    path = Path(given).expanduser()
    looks_like_file = "/biz/" not in given and re.search(r"[/\\]|\.(txt|csv|tsv|xlsx)$", given)
    if looks_like_file or (len(given) < 200 and path.is_file()):
        entries = _entries_in(path)
    else:
        entries = [entry.strip() for entry in given.split(",")]
    references = list(dict.fromkeys(_reference(entry) for entry in entries if entry))
    if not 0 < len(references) <= MAX_BUSINESSES:
        raise UserError(f"businesses must name 1 to {MAX_BUSINESSES:,} businesses")
    return references


def _entries_in(path: Path) -> list[str]:
    table = read_table(path, REFERENCE_COLUMN.fullmatch)
    is_workbook = path.suffix.lower() in WORKBOOKS
    if table and (is_workbook or sum(map(bool, table.columns)) > 1):
        chosen = [n for n, name in enumerate(table.columns) if REFERENCE_COLUMN.fullmatch(name)]
        return [
            _best_of(path, number, [cells[n] for n in chosen if n < len(cells)])
            for number, cells in table.rows
        ]
    if is_workbook:
        raise UserError(f"{path} has no column named id, alias or url")
    entries = [line.strip(" \t\"',;") for line in read_text(path).splitlines()]
    headers = [
        n
        for n, line in enumerate(entries[:MAX_TITLE_ROWS])
        if REFERENCE_COLUMN.fullmatch(column_name(line))
    ]
    # Above a header stands only a title, which has spaces, as no alias has.
    if headers and all(" " in line or not line for line in entries[: headers[0]]):
        return entries[headers[0] + 1 :]
    return entries


def _best_of(path: Path, number: int, cells: list[str]) -> str:
    """A table's own `id` or `url` may have nothing to do with Yelp."""
    # An earlier release put a quote before an id that starts with a dash.
    values = [cell.strip().removeprefix("'") for cell in cells]
    for pattern in (ID_PATTERN, r".*/biz/", r"[^\s/.A-Z]+-[^\s/.A-Z]+\Z"):
        for value in values:
            if re.match(pattern, value):
                return value
    raise UserError(f"{path.name}, row {number}: it has no Yelp id, alias or /biz/ URL")


def _reference(entry: str) -> str:
    link = re.match(r"(?i)(?:https?://[^/]+|[\w.]*yelp\.[a-z.]+)?/biz/([^/?#]+)", entry)
    reference = unquote(link[1] if link else entry)
    if not re.fullmatch(r"[^\s\x00-\x1f\ud800-\udfff/\\?#:;,.\"<>]{1,250}", reference):
        raise UserError(f"bad businesses entry {entry[:80]!r}: use a Yelp /biz/ URL, alias or id")
    return reference
