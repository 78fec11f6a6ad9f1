"""Deciding how a run went, and building the report that says so."""

from collections import Counter
from typing import NamedTuple

from yelpscrape import __version__
from yelpscrape.coverage.outcome import CellState
from yelpscrape.errors import Outcome, Problem
from yelpscrape.items import timestamp
from yelpscrape.jobs.search import CAP
from yelpscrape.places.geometry import AreaRecord
from yelpscrape.runs import notes, spend
from yelpscrape.runs.report import FORMAT, Report, SearchReport
from yelpscrape.runs.run import Run, SearchState
from yelpscrape.runs.tally import Tally
from yelpscrape.utils.redaction import scrub
from yelpscrape.utils.text import counted, printable

MOST_CAUSES = 3
CHECK_PLACE = (
    "Check the spelling, name the place in full (district, town, state or country), or give a "
    "radius, bbox or within."
)
UNFINISHED = "the run was killed before it could finish"


class Verdict(NamedTuple):
    outcome: Outcome
    cause: str | None = None
    next_step: str | None = None


class Traffic(NamedTuple):
    """The report's figures that are kept in Scrapy's stats."""

    requests: int
    replayed: int
    quota_left: int | None
    dropped_fields: dict[str, int]


def verdict(run: Run, tally: Tally) -> Verdict:
    resume = f"Resume with: {run.launch.resume}"
    if stop := run.stop.reason:
        then = resume if stop.outcome is Outcome.INTERRUPTED else ""
        return Verdict(stop.outcome, stop.cause, f"{stop.next_step} {then}".strip())
    if problems := _problems(run, tally):
        causes = [problem.cause for problem in problems[:MOST_CAUSES]]
        if len(problems) > MOST_CAUSES:
            causes.append(f"and {len(problems) - MOST_CAUSES} more")
        refused = all(state.refusal for state in run.searches)
        outcome = Outcome.REFUSED if refused else Outcome.PARTIAL
        return Verdict(outcome, "; ".join(causes), problems[0].next_step or resume)
    for state in run.searches:
        if state.coverage.limited:
            search = state.search
            if search.limit and tally.searches[state.key].found >= search.limit:
                return Verdict(Outcome.LIMITED, f"stopped at limit={search.limit}")
            return Verdict(Outcome.LIMITED, f"stopped at Yelp's cap of {CAP} results")
    return Verdict(Outcome.COMPLETE)


def _problems(run: Run, tally: Tally) -> list[Problem]:
    problems = list(tally.problems)
    if failures := tally.failures:
        [(cause, most)] = Counter(failure.cause for failure in failures).most_common(1)
        mostly = "" if most == len(failures) else "mostly "
        retry = f"Retry what failed with: {run.launch.resume}"
        problems.append(Problem(f"{counted(len(failures), 'failure')}, {mostly}{cause}", retry))
    for state in run.searches:
        own = _search_problems(state, tally)
        if not (state.finished or state.refusal or failures):
            own.append(Problem("the search did not reach its end"))
        named = f"{state.search}: " if len(run.searches) > 1 else ""
        problems += [Problem(named + cause, next_step) for cause, next_step in own]
    return problems


def _search_problems(state: SearchState, tally: Tally) -> list[Problem]:
    refusal = state.refusal and Problem(state.refusal.cause, state.refusal.next_step or CHECK_PLACE)
    problems = (refusal, *state.coverage.shortfalls, tally.searches[state.key].collapse)
    return [problem for problem in problems if problem]


def _search_outcome(run: Run, state: SearchState, tally: Tally) -> Outcome:
    if state.refusal:
        return Outcome.REFUSED
    if not state.finished:
        return run.stop.reason.outcome if run.stop.reason else Outcome.PARTIAL
    if tally.searches[state.key].failures or tally.problems or _search_problems(state, tally):
        return Outcome.PARTIAL
    return Outcome.LIMITED if state.coverage.limited else Outcome.COMPLETE


def _search_report(run: Run, state: SearchState, tally: Tally) -> SearchReport:
    counts, coverage = tally.searches[state.key], state.coverage
    problems = _search_problems(state, tally)
    still_capped = (CellState.CAPPED, CellState.UNMAPPED)
    return SearchReport(
        **state.label,
        resolved_place=coverage.resolved_place,
        outcome=_search_outcome(run, state, tally),
        cause=problems[0].cause if problems else None,
        found=counts.found,
        total=coverage.total,
        outside=state.left_out if state.search.area or state.search.radius else 0,
        nearby=state.left_out,
        keeps_nearby=state.search.nearby,
        understood_as=coverage.understood_as,
        scope=coverage.scope,
        check=coverage.check,
        source=run.job.source,
        listing_requests=coverage.requests,
        is_repeat=coverage.is_repeat,
        narrowed_by=state.search.narrowed_by,
        open_now=state.search.filters.open_now,
        listed_between=state.listed_between,
        area=coverage.area,
        towns=coverage.towns,
        square=coverage.square,
        capped=[AreaRecord.of(cell.area) for cell in coverage.cells if cell.state in still_capped],
        cells=coverage.cells,
        turn=state.turn,
        finished=state.finished,
        read_all=state.finished and not (counts.failures or state.refusal),
        reach=(state.search.limit, state.search.split),
        filled=dict(counts.filled),
    )


def build_report(run: Run, tally: Tally, traffic: Traffic) -> Report:
    outcome, cause, next_step = verdict(run, tally)
    stored = len({key.partition("/")[2] for key in tally.ledger if "/" in key})
    arguments = {name: printable(value[:1_000]) for name, value in run.job.arguments.items()}
    mentioned = tally.figures.mentioned
    data_from, data_until = run.archive.time_span()
    return Report(
        format=FORMAT,
        run=run.name,
        outcome=outcome,
        cause=cause and printable(scrub(cause)),
        next_step=next_step and printable(scrub(next_step)),
        businesses=min(tally.figures.businesses, stored),
        scraped=tally.figures.businesses,
        **traffic._asdict(),
        failures=tally.failures,
        searches=[_search_report(run, state, tally) for state in run.searches],
        notes=tally.all_notes,
        changes=tally.changes,
        figures=tally.figures.figures(),
        store=run.store.description,
        ledger_entries=len(tally.ledger),
        feeds=tally.feeds,
        spider=run.launch.spider,
        source=run.job.source,
        arguments=arguments,
        fingerprint=run.job.fingerprint,
        scrapyd_job=run.launch.scrapyd_job,
        resume=run.launch.resume,
        started_at=run.archive.read(notes.STARTED_AT) or run.launch.at,
        attempted_at=run.launch.at,
        finished_at=timestamp(),
        never_given=[n for n in tally.figures.figures().filled if n not in mentioned]
        if mentioned
        else [],
        requests_total=spend.requests_total(run.archive),
        requests_by_month=spend.by_month(run.archive),
        data_from=data_from,
        data_until=data_until,
        version=__version__,
    )


def unfinished_report(run: Run) -> Report:
    """The report that stands if the process is killed."""
    report = build_report(run, Tally(), Traffic(0, 0, None, {}))
    report.outcome, report.cause, report.finished_at = Outcome.INTERRUPTED, UNFINISHED, None
    report.next_step = f"Resume with: {run.launch.resume}"
    for search in report.searches:
        search.outcome = Outcome.INTERRUPTED
    return report


def refused_report(run: str, spider: str, cause: str) -> Report:
    """For a Scrapyd job whose arguments were bad, so that no run was opened."""
    now = timestamp()
    return Report(
        format=FORMAT,
        run=run,
        outcome=Outcome.REFUSED,
        cause=printable(scrub(cause)),
        next_step="Correct that, and schedule the job again.",
        businesses=0,
        scraped=0,
        **Traffic(0, 0, None, {})._asdict(),
        failures=[],
        searches=[],
        notes=[],
        changes=None,
        figures=Tally().figures.figures(),
        store=None,
        ledger_entries=0,
        feeds=[],
        spider=spider,
        source=None,
        arguments={},
        fingerprint=None,
        scrapyd_job=run,
        resume=None,
        started_at=now,
        attempted_at=now,
        finished_at=now,
        version=__version__,
    )
