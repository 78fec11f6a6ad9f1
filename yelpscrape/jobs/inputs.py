"""The files that users give: a table of searches, or a list of businesses."""

import csv
import io
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from yelpscrape.errors import UserError
from yelpscrape.jobs import arguments
from yelpscrape.jobs.search import Search
from yelpscrape.places.names import state_codes

MAX_BYTES = 5_000_000
MAX_UNZIPPED_BYTES = 50_000_000
MAX_SEARCHES = 10_000
MAX_BUSINESSES = 100_000
MAX_TITLE_ROWS = 50
MAX_COLUMNS = 100
COLUMNS = arguments.names(Search)
# Any other unknown column is refused: it may be meant to narrow a search.
REMARKS = re.compile(r"#|(note|remark|comment)s?$")
STATE_CODES = set(state_codes().values())
LIST_HEADERS = {"id", "ids", "url", "urls", "alias", "aliases", "business", "businesses"}

Rows = list[tuple[int, list[str]]]


def _bytes(path: Path, most: int = MAX_BYTES) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(most + 1)
    except OSError as error:
        raise UserError(f"can't read {path}: {error.strerror}") from None
    if len(content) > most:
        raise UserError(f"{path} is over the limit of {most // 1_000_000} MB")
    return content


def read_text(path: Path, most: int = MAX_BYTES) -> str:
    try:
        return _bytes(path, most).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text: save it as UTF-8") from None


def _column(cell: str) -> str:
    return re.sub(r"[\s-]+", "_", cell.strip().lower())


def _header(rows: Rows) -> tuple[int, int]:
    """How many known columns the likeliest header has, and its index."""
    known = [sum(_column(cell) in COLUMNS for cell in cells) for _, cells in rows[:MAX_TITLE_ROWS]]
    return max(known, default=0), known.index(max(known)) if known else 0


def _csv_rows(path: Path) -> Rows:
    text = read_text(path)

    def split(separator: str, text: str) -> Rows:
        reader = csv.reader(
            io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True
        )
        return [(reader.line_num, cells) for cells in reader if "".join(cells).strip()]

    try:
        # Tab comes first, so that in a file of one column a comma is part of the place.
        return split(max("\t,;|", key=lambda mark: _header(split(mark, text[:20_000]))[0]), text)
    except csv.Error as error:
        raise UserError(f"{path} is not a readable table: {error}") from None


def _xlsx_rows(path: Path) -> Rows:
    import openpyxl

    def shown(cell: Any) -> str:
        value = "" if cell.value is None else str(cell.value)
        # A postcode typed as a number keeps its zeros only in its format.
        padded = value.isdigit() and set(cell.number_format) == {"0"}
        return value.zfill(len(cell.number_format)) if padded else value

    content = io.BytesIO(_bytes(path))
    try:
        if sum(part.file_size for part in zipfile.ZipFile(content).infolist()) > MAX_UNZIPPED_BYTES:
            raise UserError(f"{path} unpacks to more than {MAX_UNZIPPED_BYTES // 1_000_000} MB")
        tables = []
        for sheet in openpyxl.load_workbook(content, read_only=True, data_only=True).worksheets:
            sheet.reset_dimensions()
            cells = ([shown(cell) for cell in row[:MAX_COLUMNS]] for row in sheet.iter_rows())
            rows = [(number, row) for number, row in enumerate(cells, 1) if "".join(row).strip()]
            tables += [rows] if _header(rows)[0] else []
    except (zipfile.BadZipFile, KeyError, ValueError, OSError, SyntaxError):
        raise UserError(f"{path} is not a readable .xlsx file") from None
    if len(tables) > 1:
        raise UserError(f"{path} has searches on {len(tables)} sheets: keep them on one")
    return tables[0] if tables else []


def read_searches(name: str) -> dict[str, dict[str, str]]:
    """Each row's arguments, under words that name the row."""
    path = Path(name).expanduser()
    rows = _xlsx_rows(path) if path.suffix.lower() in (".xlsx", ".xlsm") else _csv_rows(path)
    known, at = _header(rows)
    if not known:
        raise UserError(f"{path} has no header row: name its columns, such as place and query")
    columns = [_column(cell) for cell in rows[at][1]]
    named = [column for column in columns if column and not REMARKS.match(column)]
    arguments.check_names(named, COLUMNS, f"column in {path}:")
    if len(set(named)) < len(named):
        raise UserError(f"{path} has two columns named {max(named, key=named.count)!r}")
    if not 0 < len(rows) - at - 1 <= MAX_SEARCHES:
        raise UserError(f"{path} must have 1 to {MAX_SEARCHES:,} searches below its header")
    return dict(_searches(path, columns, rows[at + 1 :]))


def _searches(path: Path, columns: list[str], rows: Rows) -> Iterator[tuple[str, dict[str, str]]]:
    for number, cells in rows:
        if [_column(cell) for cell in cells] == columns:
            continue
        where = f"{path.name}, row {number}"
        filled = {n: cell.strip() for n, cell in enumerate(cells) if cell.strip()}
        after_place = filled.get(columns.index("place") + 1, "") if "place" in columns else ""
        cut_place = after_place in STATE_CODES and "," not in cells[columns.index("place")]
        if cut_place or any(n >= len(columns) or not columns[n] for n in filled):
            raise UserError(f'{where}: its cells do not fit the header; quote commas: "Austin, TX"')
        yield where, {columns[n]: cell for n, cell in filled.items() if columns[n] in COLUMNS}


def read_businesses(given: str) -> list[str]:
    """Aliases and ids, from a comma-separated list or from a file with one a line."""
    path = Path(given).expanduser()
    looks_like_file = "/biz/" not in given and re.search(r"[/\\]|\.(txt|csv|tsv)$", given)
    if looks_like_file or (len(given) < 200 and path.is_file()):
        entries = [line.strip(" \t\"',;") for line in read_text(path).splitlines()]
        headers = [
            n for n, line in enumerate(entries[:MAX_TITLE_ROWS]) if line.lower() in LIST_HEADERS
        ]
        # Above a header stands only a title, which has spaces, as no alias has.
        if headers and all(" " in line or not line for line in entries[: headers[0]]):
            entries = entries[headers[0] + 1 :]
    else:
        entries = [entry.strip() for entry in given.split(",")]
    references = list(dict.fromkeys(_reference(entry) for entry in entries if entry))
    if not 0 < len(references) <= MAX_BUSINESSES:
        raise UserError(f"businesses must name 1 to {MAX_BUSINESSES:,} businesses")
    return references


def _reference(entry: str) -> str:
    link = re.match(r"(?i)(?:https?://[^/]+|[\w.]*yelp\.[a-z.]+)?/biz/([^/?#]+)", entry)
    reference = unquote(link[1] if link else entry)
    if not re.fullmatch(r"[^\s\x00-\x1f\ud800-\udfff/\\?#:;,.\"<>]{1,250}", reference):
        raise UserError(f"bad businesses entry {entry[:80]!r}: use a Yelp /biz/ URL, alias or id")
    return reference
