"""Opening a run: everything that is checked before its first request."""

import secrets
import shutil
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import partial

from scrapy.crawler import Crawler
from scrapy.settings import BaseSettings

from yelpscrape import config, signals
from yelpscrape.component import run_of
from yelpscrape.errors import UserError
from yelpscrape.items import timestamp
from yelpscrape.jobs.arguments import Options, parse
from yelpscrape.jobs.job import AnyJob
from yelpscrape.runs import notes, spend
from yelpscrape.runs.archive import Archive
from yelpscrape.runs.folder import RunFolder
from yelpscrape.runs.history import pull_back_runs, save_report, stored_report
from yelpscrape.runs.migrations import upgrade
from yelpscrape.runs.outcome import refused_report, unfinished_report
from yelpscrape.runs.report import FORMAT, Report
from yelpscrape.runs.resume import repeated, resume_command
from yelpscrape.runs.run import Launch, Run, SearchState, logger
from yelpscrape.sources import SOURCES, Source
from yelpscrape.store.store import Store
from yelpscrape.store.worker import StoreWorker
from yelpscrape.utils.text import printable

STALE = timedelta(hours=12)
WHAT_TO_FIND = {"place", "bbox", "within", "url", "file", "searches", "businesses"}

# Makes the job from the arguments, and from the job of the run's earlier attempt.
type JobReader = Callable[[Mapping[str, str], AnyJob | None], AnyJob]


def open_run(
    settings: BaseSettings,
    spider: str,
    given: Mapping[str, str],
    scrapyd_job: str | None,
    read_job: JobReader,
) -> Run:
    """Take the run's lock and settle its job. The run is not recorded until `begin_run`."""
    options = parse(Options, given)
    generated = f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(3)}"
    folder = RunFolder(config.data_dir(settings), options.run or scrapyd_job or generated)
    if options.offline and not folder.archive.exists():
        runs = folder.path.parent
        raise UserError(f"offline=true needs the name of a run in {runs}: add run=NAME")
    launch = Launch(
        spider,
        folder_options=tuple(repeated(settings, "YELP_DATA_DIR")),
        is_launched=settings.getbool("LAUNCHED"),
        resume=resume_command(settings, spider, folder.name),
        scrapyd_job=scrapyd_job,
        offline=options.offline,
        max_requests=options.max_requests,
    )
    timeout = config.number(settings, "YELP_STORE_WAIT_SECONDS")
    # `scrapy runs` holds the lock for a moment to see whether the run is live.
    if not folder.claim(timeout=0.5):
        raise UserError(f"run {folder.name} is already running")
    try:
        archive = Archive(folder.archive)
        upgrade(archive, folder)
        job = _settle_job(folder, archive, given, read_job)
        if job.source and not launch.offline:
            _check_is_not_over(folder, archive, launch, given)
        # A list may have been matched from the store alone.
        if launch.offline and not (archive.addresses() or archive.read_all(notes.STORED_MATCH)):
            raise UserError(
                f"run {folder.name} has no responses to read: it got none, or was pruned"
            )
        source = _source(settings, job)
        if source and not launch.offline:
            _check_host(folder, archive, source)
    except UserError:
        _release(folder)
        raise
    searches = tuple(SearchState(search, search.label(key)) for key, search in job.searches.items())
    store = StoreWorker(partial(config.store, settings), timeout)
    return Run(job, launch, source, searches, folder, archive, store)


async def begin_run(run: Run) -> None:
    """Record that the attempt has begun, which also shows that the store takes writes."""
    started_at = run.archive.read(notes.STARTED_AT)
    # The run may have begun on another machine.
    stored = await run.in_store(lambda store: stored_report(store, run.name))
    if stored and stored.fingerprint:
        if not _is_same_job(stored, run.job):
            raise _name_taken(run.name)
        started_at = min(started_at or stored.started_at, stored.started_at)
    for earlier in filter(None, (stored, run.folder.read_report())):
        spend.take_over(run.archive, earlier)
    run.archive.write(notes.JOB, run.job)
    run.archive.write(notes.STARTED_AT, started_at or run.launch.at)
    if run.source and not run.offline:
        run.archive.write(notes.HOST, run.source.base)
        run.archive.write(
            notes.ATTEMPTS, [*(run.archive.read(notes.ATTEMPTS) or ()), run.launch.at]
        )
        if run.archive.read(notes.QUOTA_SPENT):
            days = run.archive.read(notes.NEW_DAYS) or []
            run.archive.write(notes.NEW_DAYS, [*days, run.launch.at])
            run.archive.write(notes.QUOTA_SPENT, False)
    report = unfinished_report(run)
    run.folder.write_report(report)
    run.archive.on_failure = run.stop_for
    await run.in_store(Store.prepare)
    await run.in_store(partial(pull_back_runs, before=run.launch.at))
    await run.in_store(partial(save_report, report=report))
    if not run.stop:
        logger.info("Run %s, into %s", run.name, printable(run.store.description))


async def record_spend(crawler: Crawler) -> None:
    run = run_of(crawler)
    if run.source and run.source.needs_key and not run.offline:
        counts, limit = spend.by_month(run.archive), crawler.stats.get_value(signals.DAILY_LIMIT)
        await run.in_store(partial(spend.record_calls, run.name, counts, limit))


def abandon_run(run: Run) -> None:
    """Close a run that never began."""
    run.store.close()
    run.archive.close()
    _release(run.folder)


def refuse_to_start(crawler: Crawler, error: UserError, scrapyd_job: str | None) -> None:
    logger.error("%s", printable(f"{error}. {error.next_step}" if error.next_step else error))
    if not scrapyd_job:
        return
    # Scrapyd calls every job finished, so even one with bad arguments leaves a record.
    with suppress(UserError):
        folder = RunFolder(config.data_dir(crawler.settings), scrapyd_job)
        if folder.report.exists() or folder.running:
            return
        report = refused_report(scrapyd_job, crawler.spidercls.name, str(error))
        folder.write_report(report)
        store = config.store(crawler.settings)
        if not store.run(scrapyd_job):
            save_report(store, report)


def _settle_job(
    folder: RunFolder, archive: Archive, given: Mapping[str, str], read_job: JobReader
) -> AnyJob:
    earlier = archive.read(notes.JOB)
    if not earlier and given.keys() == {"run"}:
        raise UserError(f"no run named {folder.name} is in {folder.path.parent}")
    job = read_job(given, earlier)
    if earlier and earlier.fingerprint != job.fingerprint:
        raise _name_taken(folder.name)
    return job


def _check_is_not_over(
    folder: RunFolder, archive: Archive, launch: Launch, given: Mapping[str, str]
) -> None:
    fresh = "For fresh data, leave out run or give a new name"
    if archive.read(notes.PRUNED):
        raise UserError(f"run {folder.name} was pruned, and would pay for it all again. {fresh}")
    # A schedule that reuses a name would get the first run's data for ever.
    is_typed_again = "run" in given and not launch.is_launched and given.keys() & WHAT_TO_FIND
    report = folder.read_report()
    if is_typed_again and report and report.outcome.is_good and report.finished_at:
        finished = min(archive.read(notes.FINISHED_AT) or report.finished_at, report.finished_at)
        if finished < timestamp(datetime.now(UTC) - STALE):
            when = finished[:16].replace("T", " ")
            raise UserError(
                f"run {folder.name} finished at {when} UTC, so it would fetch nothing. {fresh}. "
                f"For its old data: {launch.resume}"
            )


def _source(settings: BaseSettings, job: AnyJob) -> Source | None:
    if not job.source:
        return None
    kind = SOURCES[job.source]
    locales = {search.locale for search in job.searches.values()}
    return kind.for_locales(config.base_url(settings, kind.url_setting), locales)


def _check_host(folder: RunFolder, archive: Archive, source: Source) -> None:
    host = archive.read(notes.HOST)
    if host not in (None, source.base) and archive.has_content():
        raise UserError(
            f"run {folder.name} has pages from {host}, not {source.base}: "
            f"set {source.url_setting} back, or choose another name"
        )


def _is_same_job(report: Report, job: AnyJob) -> bool:
    if report.format == FORMAT:
        return report.fingerprint == job.fingerprint
    # A fingerprint can be compared only within one format.
    keys = [search.key for search in report.searches]
    return (report.source, keys) == (job.source, list(job.searches))


def _name_taken(name: str) -> UserError:
    return UserError(f"run {name} was a different search: choose another name")


def _release(folder: RunFolder) -> None:
    """Give up the lock, and remove a folder that was made only for this attempt."""
    folder.release()
    if folder.is_new and not folder.report.exists():
        shutil.rmtree(folder.path, ignore_errors=True)
