"""The stats extension: it verifies the store, decides the outcome and reports it."""

import logging
from collections import Counter
from collections.abc import Callable
from typing import Any, Self

from scrapy import signals
from scrapy.crawler import Crawler

from yelpscrape.errors import StoreError
from yelpscrape.extensions.feeds import Feeds
from yelpscrape.extensions.progress import Progress
from yelpscrape.runs import report
from yelpscrape.runs.changes import KINDS, changes, has_past
from yelpscrape.runs.collapse import collapse
from yelpscrape.runs.run import BY_NAME, SAVED, logger
from yelpscrape.runs.summary import summary
from yelpscrape.sources.pages import StopReason
from yelpscrape.spiders import run_of
from yelpscrape.store.store import Store
from yelpscrape.store.verify import mismatches

CONFIRM = "If that is real, a fresh run that agrees is accepted."


class RunStats:
    def __init__(self, crawler: Crawler) -> None:
        self.crawler, self.run = crawler, run_of(crawler)
        # The run is bad until shown to be good, however the process ends.
        self._exit_with(error=True)
        crawler.signals.connect(self._crashed, signals.spider_error)
        crawler.signals.connect(self._crashed, signals.item_error)
        crawler.signals.connect(self._finish, signals.spider_closed)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def _exit_with(self, *, error: bool) -> None:
        self.crawler.stats.set_value("finish_reason_error", error)

    def _crashed(self, failure: Any, response: Any) -> None:
        url = getattr(response, "url", "")
        self.run.fail(url, f"a fault in yelpscrape: {failure.type.__name__}")

    async def _finish(self, reason: str) -> None:
        run = self.run
        self._exit_with(error=True)
        if progress := self.crawler.get_extension(Progress):
            progress.close()
        if reason != "finished":
            by = "" if reason == "shutdown" else f" ({reason})"
            run.request_stop(StopReason("interrupted", f"it was told to stop{by}"))
        await self._with_store(self._verify)
        if feeds := self.crawler.get_extension(Feeds):
            await feeds.finish(even_if_empty=report.verdict(run)[0] in report.GOOD)
        await self._with_store(self._record)
        final = report.build(run)
        run.folder.write_report(final)
        good = final["outcome"] in report.GOOD
        stats = {f"yelp/{name}": final[name] for name in ("outcome", "businesses", "requests")}
        for name, value in {**stats, "yelp/failed_urls": [f["url"] for f in run.failures]}.items():
            self.crawler.stats.set_value(name, value)
        logger.log(
            logging.INFO if good else logging.ERROR,
            "%s\n  Report: %s",
            summary(final),
            run.folder.report,
        )
        if run.worker:
            run.worker.close()
        run.archive.close()
        run.folder.release()
        self._exit_with(error=not good)

    async def _with_store(self, job: Callable[[Store], None]) -> None:
        if self.run.worker:
            try:
                await self.run.worker.do(job)
            except StoreError as error:
                self.run.lose_store(error)

    def _verify(self, store: Store) -> None:
        run = self.run
        store.save_ledger(str(run), run.ledger)
        if run.stop:
            # A stopped run is bad already, and must end quickly. Resuming it verifies everything.
            return
        wrong = list(mismatches(store, str(run), run.ledger))
        stored = sum("/" in key for key in run.ledger)
        scraped = sum(log.found for log in run.searches)
        if stored < scraped:
            wrong.append(f"{scraped - stored} of {scraped} records were not stored")
        draft = report.build(run)
        collapses = [
            (log, collapse(search, store.earlier_runs(log.key, draft)))
            for log, search in zip(run.searches, draft["searches"], strict=True)
            if search["read_all"] and log.key not in (BY_NAME, SAVED)
        ]
        # Nothing is noted until the last read is done, as a job that fails is run again.
        for log, cause in collapses:
            if cause:
                log.shortfalls.append((cause, CONFIRM))
        if wrong:
            more = f", and {len(wrong) - 1} more" if wrong[1:] else ""
            cause = f"verification failed: {wrong[0]}{more}"
            run.problems.append((cause, f"Store the run again with: {run.about['resume']}"))

    def _record(self, store: Store) -> None:
        run = self.run
        draft = report.for_store(report.build(run))
        if not run.stop and has_past(store, draft):
            counts = Counter(change["kind"] for change in changes(store, draft))
            draft["changes"] = run.changes = {kind: counts[kind] for kind in KINDS}
        store.save_run(draft, draft["searches"])
