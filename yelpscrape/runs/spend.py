"""A run's requests over all attempts. Each is counted before it leaves, so a kill loses none."""

from yelpscrape.items import timestamp
from yelpscrape.runs.archive import Archive
from yelpscrape.runs.notes import REQUESTS_BY_MONTH
from yelpscrape.runs.report import Report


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
