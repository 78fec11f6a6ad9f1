"""Noticing a search that has quietly emptied since its last run."""

from collections.abc import Iterable

from yelpscrape.runs.report import SearchReport, SearchRun

# Every listing has these, whatever its source or layout.
WATCHED = ("rating", "review_count", "categories")
# Smaller searches swing by half for ordinary reasons.
SMALLEST = 10


def collapse(now: SearchReport, earlier: Iterable[SearchRun]) -> str | None:
    """Compares with the last run that read everything, even one that collapsed itself.

    So a second run that agrees is accepted.
    """
    before = next((run for run in earlier if run.read_all and run.reach == now.reach), None)
    if not before or before.found < SMALLEST:
        return None
    since = f"run {before.run}"
    if now.found < before.found / 2:
        return f"results collapsed: {now.found} found, against {before.found} in {since}"
    for name in WATCHED:
        had, has = before.filled.get(name, 0), now.filled.get(name, 0)
        if had >= before.found / 2 and has < now.found * had / before.found / 4:
            return f"{name} collapsed: {has} of {now.found} have one, against {had} in {since}"
    return None
