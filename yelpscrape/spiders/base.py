"""What both spiders do before their first request: check everything, and open the run."""

import asyncio
import secrets
import shutil
from collections.abc import AsyncIterator, Iterable
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, ClassVar, Self

from scrapy import Spider
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider
from scrapy.settings import BaseSettings

from yelpscrape import config
from yelpscrape.errors import StoreError, UserError
from yelpscrape.extensions.feeds import Feeds
from yelpscrape.items import Fields, timestamp
from yelpscrape.jobs import arguments as params
from yelpscrape.jobs.job import Job
from yelpscrape.runs import report
from yelpscrape.runs.archive import Archive
from yelpscrape.runs.folder import RunFolder
from yelpscrape.runs.resume import resume_command
from yelpscrape.runs.run import Run, SearchLog, logger
from yelpscrape.sources.pages import StopReason
from yelpscrape.store.store import Store
from yelpscrape.store.worker import StoreWorker
from yelpscrape.utils.digests import digest
from yelpscrape.utils.text import printable


class RunSpider(Spider):
    models: ClassVar[tuple[type, ...]]
    run: Run
    _failed_to_start = False

    def make_job(self, given: dict[str, str], earlier: Job | None) -> Job:
        raise NotImplementedError

    def prepare(self, job: Job, given: dict[str, str]) -> list[SearchLog]:
        """Get ready for the job, and return a log for each of its searches."""
        raise NotImplementedError

    def begin(self) -> Iterable[Any]:
        """The first requests or items, with a None now and then during long work."""
        raise NotImplementedError

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        super().update_settings(settings)
        config.adjust_scrapy(settings)

    @classmethod
    def from_crawler(cls, crawler: Crawler, /, **arguments: Any) -> Self:  # type: ignore[override]
        spider = crawler.spider = super().from_crawler(crawler)
        config.protect_secrets(crawler.settings)
        texts = {k: str(v).strip() for k, v in arguments.items() if v is not None}
        try:
            spider._open(
                {k: v for k, v in texts.items() if not k.startswith("_")}, texts.get("_job")
            )
        except UserError as error:
            logger.error("%s", printable(error))
            spider._failed_to_start = True
            vars(spider).pop("run", None)
            crawler.settings.set("FEEDS", {}, "cmdline")
            if "_job" in texts:
                with suppress(UserError):
                    spider._record_refusal(texts["_job"], str(error))
        return spider

    async def start(self) -> AsyncIterator[Any]:
        if self._failed_to_start:
            raise CloseSpider("bad_arguments", error=True)
        config.collect_garbage_rarely()
        if not self.run.stop:
            for output in self.begin():
                if output is None:
                    # Lets the engine heed a Ctrl-C.
                    await asyncio.sleep(0)
                else:
                    await self.run.store_keeps_up.wait()
                    yield output

    def _open(self, given: dict[str, str], scrapyd_job: str | None) -> None:
        params.check_names(given, params.names(*self.models))
        given = {name: value for name, value in given.items() if value}
        for model in self.models:
            params.parse(model, given)
        offline = params.parse(params.Options, given).offline
        named = given.get("run") or scrapyd_job
        generated = f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(3)}"
        folder = RunFolder(config.data_dir(self.settings), named or generated)
        is_new = not folder.path.exists()
        if offline and not folder.archive.exists():
            raise UserError(
                f"offline=true needs the name of a run in {folder.path.parent}: add run=NAME"
            )
        # `scrapy runs` holds the lock for a moment to see whether the run is live.
        if not folder.claim(timeout=0.5):
            raise UserError(f"run {folder.name} is already running")
        try:
            self._open_run(folder, given, offline, scrapyd_job)
        except UserError:
            folder.release()
            if is_new:
                shutil.rmtree(folder.path, ignore_errors=True)
            raise

    def _open_run(
        self, folder: RunFolder, given: dict[str, str], offline: bool, scrapyd_job: str | None
    ) -> None:
        archive = Archive(folder.archive)
        earlier = archive.recall("job", Job)
        if not earlier and given.keys() == {"run"}:
            raise UserError(f"no run named {folder.name} is in {folder.path.parent}")
        if offline and not archive.addresses():
            raise UserError(
                f"run {folder.name} has no responses to read: it got none, or was pruned"
            )
        taken = UserError(f"run {folder.name} was a different search: choose another name")
        if earlier and earlier.spider != self.name:
            raise taken
        job = self.make_job(given, earlier)
        if earlier and earlier.fingerprint != job.fingerprint:
            raise taken
        # For feed names such as %(place)s.json.
        vars(self).update(
            {name: job.arguments.get(name, "") for name in ("place", "query", "category")}
        )
        about = {
            "spider": self.name,
            "source": job.source if self.name == "yelp" else None,
            "arguments": {name: printable(value[:1_000]) for name, value in job.arguments.items()},
            "fingerprint": digest(job.fingerprint),
            "scrapyd_job": scrapyd_job,
            "resume": resume_command(self.settings, self.name, folder.name),
            "started_at": archive.recall("started_at") or timestamp(),
        }
        run = self.run = Run(folder, archive, about, self.prepare(job, given), offline)
        Feeds.check(self.crawler, self)
        timeout = config.number(self.settings, "YELP_STORE_WAIT_SECONDS")
        try:
            store = config.store(self.settings)
            # The run may have begun on another machine.
            elsewhere = store.run(folder.name) or {}
            if elsewhere.get("fingerprint") not in (None, about["fingerprint"]):
                raise taken
            if elsewhere.get("fingerprint") and not earlier:
                about["started_at"] = elsewhere["started_at"]
            run.worker = StoreWorker(store, timeout)
        except StoreError as error:
            run.lose_store(error)
        archive.note("job", job)
        archive.note("started_at", about["started_at"])
        self._record_start()

    def _record_start(self) -> None:
        unfinished = report.build(self.run, finished=False)
        self.run.folder.write_report(unfinished)

        if self.run.worker:
            # Written before any request, which shows that the store takes writes.
            self.run.ask_store(lambda store: store.save_run(unfinished, unfinished["searches"]))
            self.run.store.submit(Store.prepare)
        if not self.run.stop:
            logger.info("Run %s, into %s", self.run, printable(self.run.store.description))

    def _record_refusal(self, name: str, cause: str) -> None:
        """Scrapyd calls every job finished, so even one with bad arguments leaves a record."""
        folder = RunFolder(config.data_dir(self.settings), name)
        if folder.report.exists() or not folder.claim():
            return
        about: Fields = {"spider": self.name, "source": None, "arguments": {}, "fingerprint": None}
        about |= {"scrapyd_job": name, "resume": None, "started_at": timestamp()}
        run = Run(folder, Archive(folder.archive), about, [SearchLog(params.Search(), "")])
        run.request_stop(StopReason("refused", cause, "Correct that, and schedule the job again."))
        refused: Fields = report.build(run) | {"searches": []}
        folder.write_report(refused)
        store = config.store(self.settings)
        if not store.run(name):
            store.save_run(refused, [])
