"""The stats extension: it collects what happens, verifies the store, and reports the outcome."""

import logging
import traceback
from collections import Counter
from contextlib import suppress
from functools import partial
from pathlib import Path

from scrapy import signals as scrapy_signals
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider
from twisted.python.failure import Failure

from yelpscrape import signals
from yelpscrape.component import RunComponent
from yelpscrape.crawl.opening import abandon_run, begin_run, record_spend, refuse_to_start
from yelpscrape.errors import Outcome, Problem, StopReason, UserError
from yelpscrape.extensions.feeds import Feeds
from yelpscrape.extensions.progress import Progress
from yelpscrape.items import timestamp
from yelpscrape.jobs.job import SearchJob
from yelpscrape.runs import notes
from yelpscrape.runs.changes import ChangeKind, Comparison
from yelpscrape.runs.collapse import collapse
from yelpscrape.runs.history import earlier_runs, save_report
from yelpscrape.runs.outcome import Traffic, build_report, verdict
from yelpscrape.runs.report import Report
from yelpscrape.runs.run import logger
from yelpscrape.runs.summary import summary
from yelpscrape.runs.tally import Tally
from yelpscrape.store.sighting import ValidBusiness
from yelpscrape.store.store import Store
from yelpscrape.store.verify import mismatches

CONFIRM = "If that is real, a fresh run that agrees is accepted."
MOST_NAMED = 10
FRAMEWORK = ("scrapy", "twisted", "asyncio")


class RunStats(RunComponent):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self.tally = Tally()
        self._begun = False
        # The run is bad until shown to be good, however the process ends.
        self._exit_with(error=True)
        connect = crawler.signals.connect
        connect(self._begin, scrapy_signals.spider_opened)
        connect(self._finish, scrapy_signals.spider_closed)
        connect(self._on_error, scrapy_signals.spider_error)
        connect(self._on_error, scrapy_signals.item_error)
        connect(self._on_batch, signals.batch_accepted)
        connect(self.tally.add_stored, signals.batch_stored)
        connect(self.tally.add_failure, signals.url_failed)
        connect(self.tally.add_problem, signals.problem_found)
        connect(self.tally.add_note, signals.note_made)
        connect(self.tally.note_business, signals.business_noted)

    def _exit_with(self, *, error: bool) -> None:
        self.crawler.stats.set_value("finish_reason_error", error)

    def _on_batch(self, businesses: list[ValidBusiness]) -> None:
        self.tally.add_businesses(businesses)
        self.crawler.stats.set_value(signals.SCRAPED, self.tally.figures.businesses)

    def _on_error(self, failure: Failure) -> None:
        assert failure.value
        frames = traceback.walk_tb(failure.value.__traceback__)
        modules = [str(frame.f_globals.get("__name__")) for frame, _ in frames]
        # The first code outside Scrapy is the component that Scrapy called.
        module = next((m for m in modules if m.partition(".")[0] not in FRAMEWORK), "Scrapy")
        error = type(failure.value).__name__
        if module.startswith("yelpscrape."):
            self.tally.add_problem(Problem(f"a fault in yelpscrape: {error}"))
        else:
            next_step = f"Correct that code, and go on with: {self.run.launch.resume}"
            self.tally.add_problem(Problem(f"your own code in {module} raised {error}", next_step))

    async def _begin(self) -> None:
        try:
            if feeds := self.crawler.get_extension(Feeds):
                feeds.check()
            await begin_run(self.run)
            self._begun = True
        except UserError as error:
            abandon_run(self.run)
            refuse_to_start(self.crawler, error, self.run.launch.scrapyd_job)
        finally:
            if not self._begun:
                raise CloseSpider("bad_arguments", error=True)

    async def _finish(self, reason: str) -> None:
        run, tally = self.run, self.tally
        self._exit_with(error=True)
        if progress := self.crawler.get_extension(Progress):
            progress.close()
        if not self._begun:
            abandon_run(run)
            return
        if reason != "finished":
            by = "" if reason == "shutdown" else f" ({reason})"
            run.stop.request(StopReason(Outcome.INTERRUPTED, f"it was told to stop{by}"))

        await record_spend(self.crawler)
        await run.in_store(lambda store: store.save_ledger(run.name, tally.ledger))
        # A stopped run is bad already, and must end quickly. Resuming it verifies everything.
        if not run.stop:
            await self._verify()
            await run.in_store(partial(_drop_superseded, self._report(), tally.ledger))
        if feeds := self.crawler.get_extension(Feeds):
            tally.feeds = await feeds.finish(even_if_empty=verdict(run, tally).outcome.is_good)
        if not run.stop:
            tally.changes = await run.in_store(partial(_count_changes, self._report()))
        for damage in (await run.in_store(lambda store: store.damage) or ())[:MOST_NAMED]:
            tally.add_note(f"{damage}, and was passed over")
        await run.in_store(partial(save_report, report=self._report()))

        report = self._report()
        try:
            if report.outcome.is_good and not run.archive.read(notes.FINISHED_AT):
                run.archive.write(notes.FINISHED_AT, timestamp())
            run.folder.write_report(report)
        except UserError as error:
            run.stop_for(error)
        if run.stop and report.outcome.is_good:
            report = self._report()
            await run.in_store(partial(save_report, report=report))
        html = run.folder.html
        if html.exists() and not await run.in_store(partial(_renew_html, report, html)):
            html.unlink(missing_ok=True)
        self._announce(report)
        run.close()
        self._exit_with(error=not report.outcome.is_good)

    async def _verify(self) -> None:
        run, tally, stat = self.run, self.tally, self.crawler.stats.get_value
        wrong = await run.in_store(lambda store: list(mismatches(store, run.name, tally.ledger)))
        if wrong:
            more = f", and {len(wrong) - 1} more" if wrong[1:] else ""
            again = f"Store the run again with: {run.launch.resume}"
            tally.add_problem(Problem(f"verification failed: {wrong[0]}{more}", again))
        if lost := stat(signals.YIELDED, 0) - stat(signals.HANDLED, 0):
            cause = f"{lost:,} of {stat(signals.YIELDED):,} records never reached the store"
            next_step = "Drop items only in a pipeline, at a priority of 0 or more."
            tally.add_problem(Problem(cause, next_step))
        if isinstance(run.job, SearchJob):
            causes = await run.in_store(partial(_collapses, self._report()))
            for key, cause in (causes or {}).items():
                tally.searches[key].collapse = Problem(cause, CONFIRM)

    def _report(self) -> Report:
        stats = self.crawler.stats.get_stats()
        dropped = {
            name.removeprefix(signals.DROPPED_FIELD): count
            for name, count in stats.items()
            if name.startswith(signals.DROPPED_FIELD)
        }
        requests, replayed = stats.get(signals.REQUESTS, 0), stats.get(signals.REPLAYED, 0)
        traffic = Traffic(requests, replayed, stats.get(signals.QUOTA_LEFT), dropped)
        return build_report(self.run, self.tally, traffic)

    def _announce(self, report: Report) -> None:
        stats = self.crawler.stats
        stats.set_value("yelp/outcome", str(report.outcome))
        stats.set_value("yelp/businesses", report.businesses)
        stats.set_value(signals.REQUESTS, report.requests)
        stats.set_value("yelp/failed_urls", [failure.url for failure in report.failures])
        level = logging.INFO if report.outcome.is_good else logging.ERROR
        logger.log(level, "%s\n  Report: %s", summary(report), self.run.folder.report)


def _drop_superseded(report: Report, ledger: dict[str, str], store: Store) -> None:
    """A listing that was kept for want of its details may since have turned out a neighbour's."""
    if report.started_at != report.attempted_at:
        for search in report.searches:
            if search.outcome.is_good:
                store.drop_superseded(report.run, search.key, ledger)


def _collapses(report: Report, store: Store) -> dict[str, str]:
    """The cause, by the key of each search that collapsed."""
    causes = {
        search.key: collapse(search, earlier_runs(store, search.key, report))
        for search in report.searches
        if search.read_all and not search.open_now
    }
    return {key: cause for key, cause in causes.items() if cause}


def _count_changes(report: Report, store: Store) -> dict[str, int] | None:
    comparison = Comparison(store, report)
    counts = Counter(change.kind for change in comparison.changes())
    kinds = (kind for kind in ChangeKind if counts[kind] or kind is not ChangeKind.STILL_OPEN)
    return {str(kind): counts[kind] for kind in kinds} if comparison.baselines else None


def _renew_html(report: Report, path: Path, store: Store) -> bool:
    # Imported here, as few crawls have a report already.
    from yelpscrape.output.html import write_html

    with suppress(OSError):
        write_html(store, report, path)
        return True
    return False
