"""The HTML report: one file that needs no network."""

import base64
import hashlib
import re
from importlib.resources import files
from pathlib import Path
from typing import cast

import jinja2
from msgspec import json

from yelpscrape.items import BusinessRecord, timestamp
from yelpscrape.output import explorer, table
from yelpscrape.output.criteria import Criteria
from yelpscrape.output.selection import BUSINESS_COLUMNS, Record, Selection
from yelpscrape.output.wording import address, described, successors
from yelpscrape.runs.changes import Change, ChangeKind, Comparison
from yelpscrape.runs.figures import FigureCounter
from yelpscrape.runs.report import Report
from yelpscrape.runs.summary import failures_by_cause
from yelpscrape.sources import SOURCES
from yelpscrape.sources.pages import review_count
from yelpscrape.store.store import Store
from yelpscrape.utils.files import whole_file
from yelpscrape.utils.text import printable

# Each after those that it imports.
MODULES = ("data", "dom", "filters", "record", "table", "charts", "view", "map", "changes", "main")
MOST_FAILURES, MOST_BASELINES = 200, 5


def write_html(store: Store, report: Report, path: Path) -> None:
    selection = Selection(store, Criteria(run=report.run))
    records = list(selection.businesses())
    for record in records:
        # As this run saw it, whatever has happened since.
        record.update(status="closed" if record["is_closed"] else "listed", is_in_run=True)
    is_pruned = bool(report.businesses and not records)
    comparison = Comparison(store, report)
    changes = [] if is_pruned else comparison.changes()
    figures, count = report.figures, report.businesses
    if not report.finished_at:
        # A run that is live, or was killed, has not written its figures down.
        counter = FigureCounter()
        for record in records:
            counter.add(cast(BusinessRecord, record))
        figures, count = counter.figures(), len(records)
    records += _gone(selection, changes, {record["id"] for record in records})
    records.sort(key=review_count, reverse=True)
    frame, names = explorer.frame_of(records, report), successors(store, changes)
    data = {
        "run": report.run,
        "columns": explorer.columns_of(records),
        "fields": BUSINESS_COLUMNS,
        "chunkSize": explorer.CHUNK_SIZE,
        "cells": explorer.cells_of(report),
        "frame": frame and frame._asdict(),
        "changes": [
            (c.kind, c.name, address(c.street, c.city), described(c, names), c.url) for c in changes
        ],
        "formula": table.FORMULA.pattern,
        "inert": table.INERT.pattern,
    }
    script = _script()
    searches = report.searches
    page = _template().generate(
        report=report,
        source=report.source and SOURCES[report.source],
        businesses=count,
        figures=figures,
        narrowed=searches[0].narrowed_by if len(searches) == 1 else None,
        arguments=" ".join(f"{name}={value}" for name, value in report.arguments.items()),
        written_at=timestamp(),
        baselines=_named(sorted(comparison.baselines)),
        is_pruned=is_pruned,
        has_rows=bool(records),
        has_map=bool(frame),
        has_changes=bool(changes),
        failures=failures_by_cause(report),
        most=MOST_FAILURES,
        style=_asset("report.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        # No "<" is left, so no text can end the script element that holds it.
        data=json.encode(data).replace(b"<", b"\\u003c").decode(),
        chunks=explorer.packed(records),
    )
    with whole_file(path) as file:
        file.writelines(part.encode() for part in page)


def _gone(selection: Selection, changes: list[Change], in_run: set[object]) -> list[Record]:
    """The current records of those that the run no longer lists."""
    statuses = {
        ChangeKind.CLOSED: "closed",
        ChangeKind.NOT_SEEN: "not_seen",
        ChangeKind.STILL_OPEN: "not_seen",
    }
    gone = {c.id: statuses[c.kind] for c in changes if c.kind in statuses and c.id not in in_run}
    return [
        selection.record(business, business) | {"status": gone[business["_id"]], "is_in_run": False}
        for business in selection.store.get("businesses", gone)
    ]


def _named(runs: list[str]) -> str:
    more = f" and {len(runs) - MOST_BASELINES:,} more" * (len(runs) > MOST_BASELINES)
    return f"run{'s' * (len(runs) > 1)} {', '.join(runs[:MOST_BASELINES])}{more}" if runs else ""


def _asset(name: str) -> str:
    return (files("yelpscrape.output") / "report" / name).read_text(encoding="utf-8")


def _script() -> str:
    """The modules as one, since a file that is opened from disk can import nothing."""
    joined = "".join(_asset(f"{name}.js") for name in MODULES)
    return re.sub(r"^(import [^;]*;\n|export )", "", joined, flags=re.MULTILINE)


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters.update(
        number="{:,}".format,
        printable=printable,
        when=lambda at: f"{at[:16].replace('T', ' ')} UTC",
    )
    return environment.from_string(_asset("report.html"))
