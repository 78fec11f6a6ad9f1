"""Noticing a search that has quietly emptied since its last run."""

from collections.abc import Iterable

from yelpscrape.runs.report import SearchReport, SearchRun

# Every listing has these, whatever its source or layout.
WATCHED = ("rating", "review_count", "categories")
# Smaller searches swing by half for ordinary reasons.
SMALLEST = 10


def _asks_the_same(one: SearchReport, other: SearchReport) -> bool:
    # Format 1 recorded no scope, and for an area it needs none.
    same_scope = one.scope == other.scope or not (one.scope or one.towns or other.nearby)
    return same_scope and (one.reach, one.keeps_nearby) == (other.reach, other.keeps_nearby)


def collapse(now: SearchReport, earlier: Iterable[SearchRun]) -> str | None:
    """Compares with the last run that read everything, even one that collapsed itself.

    So a second run that agrees is accepted.
    """
    comparable = (run for run in earlier if run.read_all and _asks_the_same(run, now))
    before = next(comparable, None)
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
