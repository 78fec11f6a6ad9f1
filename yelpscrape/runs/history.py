"""Reports in the store."""

from collections.abc import Iterator

import msgspec

from yelpscrape.items import horizon, just_before
from yelpscrape.jobs.job import MATCH_KEY
from yelpscrape.runs.report import Report, SearchRun
from yelpscrape.store.driver import LAST
from yelpscrape.store.store import Store

# MongoDB takes documents of up to 16 MB; report.json has everything.
MOST_STORED_FAILURES = 5_000


def save_report(store: Store, report: Report) -> None:
    failures = report.failures[:MOST_STORED_FAILURES]
    if any(search.key == MATCH_KEY for search in report.searches):
        # Their addresses quote the user's own list, which the shared store must not hold.
        failures = [
            msgspec.structs.replace(f, url=f.url.partition("?")[0], body=None) for f in failures
        ]
    trimmed = msgspec.structs.replace(
        report,
        failures=failures,
        searches=[msgspec.structs.replace(search, cells=[]) for search in report.searches],
    )
    store.save_run(msgspec.to_builtins(trimmed))


def stored_report(store: Store, run: str) -> Report | None:
    return next(store.converted("runs", store.get("runs", [run]), Report), None)


def newest_reports(store: Store, most: int) -> list[Report]:
    return list(store.converted("runs", store.driver.newest_runs(most), Report))


def earlier_runs(store: Store, search: str, report: Report) -> Iterator[SearchRun]:
    """How each run before this one went with the search of this key, the newest first."""
    return runs_before(store, search, report.run, report.started_at)


def runs_before(store: Store, search: str, run: str, started_at: str) -> Iterator[SearchRun]:
    return store.converted("search_runs", store.earlier_runs(search, run, started_at), SearchRun)


def runs_of(store: Store, search: str) -> Iterator[SearchRun]:
    """Every run of the search of this key, the newest first."""
    return runs_before(store, search, "", LAST)


def pull_back_runs(store: Store, before: str) -> None:
    """A run that began in the future had a wrong clock. File it before the one that begins now."""
    limit = horizon()
    while late := [report for report in newest_reports(store, 1) if report.started_at > limit]:
        [report], before = late, just_before(before)
        old = [f"{search.key}/{report.started_at}/{report.run}" for search in report.searches]
        report.started_at = before
        save_report(store, report)
        store.driver.delete("search_runs", old)
