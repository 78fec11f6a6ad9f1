"""A run's requests over all attempts. Each is counted before it leaves, so a kill loses none."""

from contextlib import closing, suppress
from pathlib import Path

from msgspec import Struct, field

from yelpscrape.errors import UserError
from yelpscrape.items import timestamp
from yelpscrape.runs.archive import Archive
from yelpscrape.runs.folder import RunFolder
from yelpscrape.runs.notes import REQUESTS_BY_MONTH
from yelpscrape.runs.report import Report
from yelpscrape.store.store import Store

DAILY_LIMIT = "daily_limit"


def this_month() -> str:
    return timestamp()[:7]


def by_month(archive: Archive) -> dict[str, int]:
    return archive.read(REQUESTS_BY_MONTH) or {}


def requests_total(archive: Archive) -> int:
    return sum(by_month(archive).values())


def count_request(archive: Archive) -> None:
    counts, month = by_month(archive), this_month()
    archive.write(REQUESTS_BY_MONTH, counts | {month: counts.get(month, 0) + 1})


def reported(report: Report) -> dict[str, int]:
    """A report of format 1 has only its last attempt's."""
    return report.requests_by_month or {report.attempted_at[:7]: report.requests}


def take_over(archive: Archive, report: Report) -> None:
    """Count what the archive does not know of, such as an attempt on another machine."""
    counts = by_month(archive)
    for month, count in reported(report).items():
        if count > counts.get(month, 0):
            counts[month] = count
    archive.write(REQUESTS_BY_MONTH, counts)


def record_calls(run: str, counts: dict[str, int], daily_limit: int | None, store: Store) -> None:
    """Plans bill by the month, and no header gives the month's count."""
    store.driver.put(
        "calls", [{"_id": f"{month}/{run}", "calls": count} for month, count in counts.items()]
    )
    if daily_limit:
        store.driver.put("calls", [{"_id": DAILY_LIMIT, "calls": daily_limit}])


class _Calls(Struct):
    key: str = field(name="_id")
    calls: int


def known_daily_limit(store: Store) -> int | None:
    found = store.converted("calls", store.get("calls", [DAILY_LIMIT]), _Calls)
    return next((each.calls for each in found), None)


def calls_this_month(store: Store, data_dir: Path, reports: list[Report]) -> int:
    """A run that is live, or was killed, has its count only in its archive."""
    month = this_month()
    stored = store.converted("calls", store.scan("calls", f"{month}/"), _Calls)
    calls = {each.key.partition("/")[2]: each.calls for each in stored}
    for report in (report for report in reports if report.source == "api"):
        counts, path = reported(report), RunFolder(data_dir, report.run).archive
        if not report.finished_at and path.exists():
            with suppress(UserError), closing(Archive(path)) as archive:
                counts = by_month(archive)
        calls[report.run] = max(calls.get(report.run, 0), counts.get(month, 0))
    return sum(calls.values())
