"""A run's outcome, and the report that gives it."""

from collections import Counter

from yelpscrape import __version__
from yelpscrape.items import Fields, timestamp
from yelpscrape.places.geometry import Area
from yelpscrape.runs.run import Run, SearchLog
from yelpscrape.sources.pages import CAP
from yelpscrape.utils.redaction import scrub
from yelpscrape.utils.text import counted, printable

FORMAT = 1
GOOD = ("complete", "limited")
# MongoDB takes documents of up to 16 MB; report.json has everything.
MOST_STORED_FAILURES = 5_000
MOST_CAUSES = 3
CHECK_PLACE = "Check the spelling, name the place in full (district, town, state), or give a bbox."
UNFINISHED = "the run was killed before it could finish"


def search_outcome(run: Run, log: SearchLog) -> str:
    if log.refusal:
        return "refused"
    if not log.finished:
        return run.stop.outcome if run.stop else "partial"
    if log.failures or log.shortfalls:
        return "partial"
    return "limited" if log.limited else "complete"


def verdict(run: Run) -> tuple[str, str | None, str | None]:
    """The outcome, its cause, and the next step."""
    resume = run.about["resume"]
    if run.stop:
        then = f"Resume with: {resume}" if run.stop.outcome == "interrupted" else ""
        return run.stop.outcome, run.stop.cause, f"{run.stop.next_step} {then}".strip()
    faults = list(run.problems)
    if run.failures:
        faults.append(_failures_fault(run))
    for log in run.searches:
        named = f"{log.search}: " if len(run.searches) > 1 else ""
        if log.refusal:
            faults.append((named + log.refusal, CHECK_PLACE))
        elif not log.finished and not run.failures:
            faults.append((named + "the search did not reach its end", f"Resume with: {resume}"))
        faults += [(named + cause, step) for cause, step in log.shortfalls]
    if faults:
        causes = [cause for cause, _ in faults[:MOST_CAUSES]]
        causes += [f"and {len(faults) - MOST_CAUSES} more"] if faults[MOST_CAUSES:] else []
        outcome = "refused" if all(log.refusal for log in run.searches) else "partial"
        return outcome, "; ".join(causes), faults[0][1]
    if limited := next((log.search for log in run.searches if log.limited), None):
        reached = limited.limit and (limited.split or limited.limit <= CAP)
        cause = (
            f"stopped at limit={limited.limit}"
            if reached
            else f"stopped at Yelp's cap of {CAP} results"
        )
        return "limited", cause, None
    return "complete", None, None


def _failures_fault(run: Run) -> tuple[str, str]:
    [(cause, most)] = Counter(failure["cause"] for failure in run.failures).most_common(1)
    mostly = "" if most == len(run.failures) else "mostly "
    retry = f"Retry what failed with: {run.about['resume']}"
    return f"{counted(len(run.failures), 'failure')}, {mostly}{cause}", retry


def _area(area: Area | None) -> Fields | None:
    return area and {name: round(value, 7) for name, value in area._asdict().items()}


def search_record(run: Run, log: SearchLog) -> Fields:
    outcome = search_outcome(run, log)
    causes = [log.refusal, *(cause for cause, _ in log.shortfalls)]
    return {
        **log.label,
        "resolved_place": log.resolved_place,
        "outcome": "partial" if run.problems and outcome in GOOD else outcome,
        "cause": next(filter(None, causes), None),
        "found": log.found,
        "total": log.total,
        "outside": log.outside,
        "area": _area(log.area),
        "towns": log.towns,
        "square": log.square,
        "capped": [_area(area) for area, state in log.cells if state in ("capped", "unmapped")],
        "cells": [{**(_area(area) or {}), "state": state} for area, state in log.cells if area],
        "turn": log.turn,
        "finished": log.finished,
        "read_all": log.finished and not (log.failures or log.refusal),
        "reach": [log.search.limit, log.search.split],
        "filled": dict(log.filled),
    }


def build(run: Run, *, finished: bool = True) -> Fields:
    """Before the end, this is the report that must stand if the process is killed."""
    outcome, cause, next_step = verdict(run)
    searches = [search_record(run, log) for log in run.searches]
    stored = len({key.partition("/")[2] for key in run.ledger if "/" in key})
    if not finished:
        outcome, cause, next_step = "interrupted", UNFINISHED, f"Resume with: {run.about['resume']}"
        searches = [search | {"outcome": outcome} for search in searches]
    return {
        "format": FORMAT,
        "run": str(run),
        "outcome": outcome,
        "cause": cause and printable(scrub(cause)),
        "next_step": next_step and printable(scrub(next_step)),
        # Fewer than were scraped only when the store was lost.
        "businesses": min(run.figures.businesses, stored),
        "scraped": run.figures.businesses,
        "requests": run.requests,
        "replayed": run.replayed,
        "quota_left": run.quota_left,
        "failures": run.failures,
        "searches": searches,
        "notes": run.notes,
        "dropped_fields": dict(run.dropped_fields),
        "changes": run.changes,
        "figures": run.figures.as_dict(),
        "store": run.worker and run.worker.description,
        "ledger_entries": len(run.ledger),
        "feeds": run.feeds,
        **run.about,
        "attempted_at": run.attempted_at,
        "finished_at": timestamp() if finished else None,
        "version": __version__,
    }


def for_store(report: Fields) -> Fields:
    searches = [search | {"cells": []} for search in report["searches"]]
    return report | {"failures": report["failures"][:MOST_STORED_FAILURES], "searches": searches}
