"""A record as a row of a spreadsheet."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from yelpscrape.items import FIELDS

TIMES = ("scraped_at", "created_at", "replied_at", "first_seen", "last_seen", "at")
# Spreadsheets run a cell that starts so as a formula.
FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]")
# A phone, a number or an id can run nothing, and scripts need it as it is.
INERT = re.compile(r"\+[0-9]+|\+[0-9][0-9 ().-]{7,}|-[0-9]+([.,][0-9]+)?|-[A-Za-z0-9_-]{21}")
_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ufffe\uffff]")

type Columns = Mapping[str, str] | Iterable[str] | None


def _attribute(name: str, value: object) -> str:
    return f"{name}: {_in_words(value)}"


def _in_words(value: object) -> str:
    if isinstance(value, dict):
        return f"({', '.join(map(_attribute, value, value.values(), strict=True))})"
    if isinstance(value, list):
        return f"({', '.join(map(_in_words, value))})"
    return (
        "yes" if value is True else "no" if value is False else "" if value is None else str(value)
    )


AS_TEXT: dict[str, Callable[[Any], str]] = {
    "categories": lambda categories: "; ".join([category["title"] for category in categories]),
    "hours": lambda spans: "; ".join([f"{s['day']} {s['opens']}-{s['closes']}" for s in spans]),
    "attributes": lambda attributes: "; ".join(
        map(_attribute, attributes, attributes.values(), strict=True)
    ),
    "neighborhoods": "; ".join,
    "transactions": "; ".join,
    "searches": "; ".join,
    "popular_items": "; ".join,
    "rating_counts": lambda counts: "; ".join(map(str, counts)),
}


def titles(columns: Columns) -> dict[str, str]:
    """Each field and its heading, from Scrapy's FEED_EXPORT_FIELDS."""
    return (
        dict(columns)
        if isinstance(columns, Mapping)
        else {name: name for name in columns or FIELDS}
    )


def cells(record: Mapping[str, object], names: Iterable[str]) -> list[Any]:
    row = []
    for name in names:
        value = record.get(name)
        if value is not None and name in AS_TEXT:
            value = AS_TEXT[name](value)
        elif name in ("old", "new") and isinstance(value, list | dict):
            # A change's values take the form of the field that changed.
            value = AS_TEXT[str(record["field"])](value)
        if type(value) is str and not value.isprintable():
            value = without_controls(value)
        row.append(value)
    return row


def without_controls(text: str) -> str:
    return _CONTROL.sub("\ufffd", text)


def csv_line(row: Iterable[Any], delimiter: str) -> bytes:
    line = io.StringIO()
    csv.writer(line, delimiter=delimiter).writerow(
        [
            f"'{value}"
            if type(value) is str and FORMULA.match(value) and not INERT.fullmatch(value)
            else value
            for value in row
        ]
    )
    return line.getvalue().encode()


def csv_header(columns: Columns, delimiter: str) -> bytes:
    """With the mark by which Excel knows UTF-8."""
    return b"\xef\xbb\xbf" + csv_line(titles(columns).values(), delimiter)
