"""Reading a user's table, from CSV or XLSX, as people save them."""

import csv
import io
import re
import zipfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from yelpscrape.errors import UserError

MAX_BYTES = 5_000_000
# As a multiple of the limit on the file's size.
MOST_UNZIPPED = 10
MAX_TITLE_ROWS = 50
MAX_COLUMNS = 500
WORKBOOKS = (".xlsx", ".xlsm")

# Each with its number, as the user's program shows it.
type Rows = list[tuple[int, list[str]]]
# Says whether a heading, in the form that `column_name` gives, is one that the reader knows.
type Knows = Callable[[str], object]


class Table(NamedTuple):
    headings: list[str]
    rows: Rows

    @property
    def columns(self) -> list[str]:
        return [column_name(heading) for heading in self.headings]


def column_name(heading: str) -> str:
    return re.sub(r"[\s-]+", "_", heading.strip().lower())


def read_table(path: Path, knows: Knows, most: int = MAX_BYTES) -> Table | None:
    """None if no row near the top has a known heading."""
    rows = (_xlsx_rows if path.suffix.lower() in WORKBOOKS else _csv_rows)(path, knows, most)
    known, at = _header(rows, knows)
    if not known:
        return None
    table = Table(rows[at][1], [])
    columns = table.columns
    for number, cells in rows[at + 1 :]:
        # Two files that were joined have the header twice.
        if column_name(cells[0]) != columns[0] or list(map(column_name, cells)) != columns:
            table.rows.append((number, cells))
    return table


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


def _header(rows: Rows, knows: Knows) -> tuple[int, int]:
    """How many known columns the likeliest header has, and its index."""
    known = [
        sum(bool(knows(column_name(cell))) for cell in cells) for _, cells in rows[:MAX_TITLE_ROWS]
    ]
    return max(known, default=0), known.index(max(known)) if known else 0


def _csv_rows(path: Path, knows: Knows, most: int) -> Rows:
    text = read_text(path, most)

    def split(separator: str, text: str) -> Rows:
        reader = csv.reader(
            io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True
        )
        return [(reader.line_num, cells) for cells in reader if "".join(cells).strip()]

    try:
        # Tab comes first, so that in a file of one column a comma is part of the place.
        return split(
            max("\t,;|", key=lambda mark: _header(split(mark, text[:20_000]), knows)[0]), text
        )
    except csv.Error as error:
        raise UserError(f"{path} is not a readable table: {error}") from None


def _xlsx_rows(path: Path, knows: Knows, most: int) -> Rows:
    import openpyxl

    content = io.BytesIO(_bytes(path, most))
    try:
        if (
            sum(part.file_size for part in zipfile.ZipFile(content).infolist())
            > MOST_UNZIPPED * most
        ):
            raise UserError(f"{path} unpacks to more than {MOST_UNZIPPED * most // 1_000_000} MB")
        tables = []
        for sheet in openpyxl.load_workbook(content, read_only=True, data_only=True).worksheets:
            sheet.reset_dimensions()
            cells = (_row_of(path, row) for row in sheet.iter_rows())
            rows = [(number, row) for number, row in enumerate(cells, 1) if "".join(row).strip()]
            tables += [rows] if _header(rows, knows)[0] else []
    except zipfile.BadZipFile, KeyError, ValueError, OSError, SyntaxError:
        raise UserError(f"{path} is not a readable .xlsx file") from None
    if len(tables) > 1:
        raise UserError(f"{path} has such a table on {len(tables)} sheets: keep one")
    return tables[0] if tables else []


def _row_of(path: Path, cells: Sequence[Any]) -> list[str]:
    if any(cell.value is not None for cell in cells[MAX_COLUMNS:]):
        raise UserError(f"{path} is over the limit of {MAX_COLUMNS} columns")
    return [_shown(cell) for cell in cells[:MAX_COLUMNS]]


def _shown(cell: Any) -> str:
    value = "" if cell.value is None else str(cell.value)
    if cell.is_date:
        return value.removesuffix(" 00:00:00")
    # A postcode typed as a number keeps its zeros only in its format.
    padded = value.isdigit() and set(cell.number_format) == {"0"}
    return value.zfill(len(cell.number_format)) if padded else value
