"""Reports in the store."""

from collections.abc import Iterator

import msgspec

from yelpscrape.errors import UserError
from yelpscrape.runs.report import Report, SearchRun
from yelpscrape.store.driver import Document
from yelpscrape.store.store import Store

# MongoDB takes documents of up to 16 MB; report.json has everything.
MOST_STORED_FAILURES = 5_000


def save_report(store: Store, report: Report) -> None:
    trimmed = msgspec.structs.replace(
        report,
        failures=report.failures[:MOST_STORED_FAILURES],
        searches=[msgspec.structs.replace(search, cells=[]) for search in report.searches],
    )
    store.save_run(msgspec.to_builtins(trimmed))


def stored_report(store: Store, run: str) -> Report | None:
    document = store.run(run)
    return _report(document) if document else None


def newest_reports(store: Store, most: int) -> list[Report]:
    return [_report(document) for document in store.driver.newest_runs(most)]


def earlier_runs(store: Store, search: str, report: Report) -> Iterator[SearchRun]:
    """How each run before this one went with the search of this key, the newest first."""
    for document in store.earlier_runs(search, report.run, report.started_at):
        yield msgspec.convert(document, SearchRun)


def _report(document: Document) -> Report:
    try:
        return msgspec.convert(document, Report)
    except msgspec.ValidationError as error:
        raise UserError(f"can't read the stored report of {document['_id']}: {error}") from None
