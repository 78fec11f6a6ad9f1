"""The HTML report: one file that needs no network."""

import base64
import hashlib
from collections.abc import Iterable, Mapping
from importlib.resources import files

import jinja2
from msgspec import json, to_builtins

from yelpscrape.items import BusinessRecord
from yelpscrape.output.table import described
from yelpscrape.runs.changes import Change
from yelpscrape.runs.report import Report
from yelpscrape.runs.summary import failures_by_cause
from yelpscrape.sources import SOURCES
from yelpscrape.utils.text import printable

# What the table and the map need of a business, in the order that report.js expects.
SHOWN = ("name", "rating", "review_count", "price", "street", "city", "phone", "website", "url")
MOST_LISTED = 200


def _asset(name: str) -> str:
    return files("yelpscrape.output").joinpath(name).read_text(encoding="utf-8")


def _row(business: BusinessRecord) -> list[object]:
    categories = ", ".join([category["title"] for category in business["categories"] or ()])
    position = [
        value and round(value, 5) for value in (business["latitude"], business["longitude"])
    ]
    values: Mapping[str, object] = business
    return [*(values[name] for name in SHOWN), categories, *position]


def render(report: Report, businesses: Iterable[BusinessRecord], changes: list[Change]) -> str:
    rows = [_row(business) for business in businesses]
    cells = [
        to_builtins(cell) | {"square": search.square}
        for search in report.searches
        for cell in search.cells
    ]
    script = _asset("report.js")
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters.update(number="{:,}".format, printable=printable, described=described)
    return environment.from_string(_asset("report.html")).render(
        report=report,
        figures=report.figures,
        source=report.source and SOURCES[report.source],
        has_rows=bool(rows),
        has_map=bool(cells) or any(row[-1] is not None for row in rows),
        changes=changes,
        failures=failures_by_cause(report),
        most=MOST_LISTED,
        style=_asset("report.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        # No "<" is left, so no text can end the script element that holds it.
        data=json.encode({"rows": rows, "cells": cells}).replace(b"<", b"\\u003c").decode(),
    )
