"""Stops the run on a signal, at an extension's wish, or when its launcher is gone."""

import asyncio
import os
import sys
import threading
from contextlib import suppress

from scrapy.crawler import Crawler
from scrapy.signals import engine_started, spider_closed, spider_idle

from yelpscrape.component import RunComponent
from yelpscrape.errors import Outcome, StopReason
from yelpscrape.runs.run import Run
from yelpscrape.utils.internals import wait_until_closing


def stop_at_once(run: Run) -> None:
    run.stop.request(StopReason(Outcome.INTERRUPTED, "it was told to stop"), at_once=True)
    run.store.stop_retrying()


class Shutdown(RunComponent):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._watcher: asyncio.Task[None] | None = None
        crawler.signals.connect(self._start, engine_started)
        # A spider that is idle has done its work, and closes as it should.
        crawler.signals.connect(self._cancel, spider_idle)
        crawler.signals.connect(self._cancel, spider_closed)

    def _start(self) -> None:
        self._watcher = asyncio.create_task(self._watch())
        if self.run.launch.is_launched:
            loop = asyncio.get_running_loop()
            threading.Thread(target=self._watch_the_launcher, args=(loop,), daemon=True).start()

    def _watch_the_launcher(self, loop: asyncio.AbstractEventLoop) -> None:
        """It holds our input open for as long as it lives and wants the crawl."""
        os.read(sys.stdin.fileno(), 1)
        with suppress(RuntimeError):
            loop.call_soon_threadsafe(stop_at_once, self.run)

    def _cancel(self) -> None:
        if self._watcher:
            self._watcher.cancel()

    async def _watch(self) -> None:
        await wait_until_closing(self.crawler)
        stop_at_once(self.run)
