"""How far the run has got: a live line on a terminal, a log line now and then elsewhere."""

import logging
import sys
import time
from datetime import timedelta
from typing import TYPE_CHECKING, Self

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.utils.asyncio import create_looping_call

from yelpscrape.runs.run import logger
from yelpscrape.spiders import run_of
from yelpscrape.utils.text import counted

if TYPE_CHECKING:
    from rich.progress import Progress as Display

LIVE_SECONDS, LOG_SECONDS = 0.25, 30.0


class Progress:
    def __init__(self, crawler: Crawler) -> None:
        self.run = run_of(crawler)
        self._on_terminal = sys.stderr.isatty() and crawler.settings.getbool("LOG_ENABLED")
        self._began = time.monotonic()
        self._ticker = create_looping_call(self._tick)
        self._display: Display | None = None
        self._handlers: list[logging.StreamHandler] = []  # type: ignore[type-arg]
        crawler.signals.connect(self._open, signals.spider_opened)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def line(self) -> str:
        run = self.run
        parts = [counted(run.figures.businesses, "business"), counted(run.requests, "request")]
        if len(run.searches) > 1:
            parts.append(
                f"{sum(log.finished for log in run.searches)} of {len(run.searches)} searches done"
            )
        if run.quota_left is not None:
            parts.append(f"quota left {run.quota_left:,}")
        if run.requests and (left := (run.estimate or 0) - run.requests - run.replayed) > 0:
            seconds = left * (time.monotonic() - self._began) / run.requests
            parts.append(f"about {timedelta(seconds=round(seconds))} left")
        return ", ".join(parts)

    def close(self) -> None:
        if self._ticker.running:
            self._ticker.stop()
        if self._display:
            self._display.stop()
            for handler in self._handlers:
                handler.setStream(sys.stderr)

    def _open(self) -> None:
        if self._on_terminal:
            self._show()
        self._ticker.start(LIVE_SECONDS if self._display else LOG_SECONDS, now=False)

    def _show(self) -> None:
        from rich import progress
        from rich.console import Console

        streams = (h for h in logging.root.handlers if isinstance(h, logging.StreamHandler))
        self._handlers = [handler for handler in streams if handler.stream is sys.stderr]
        self._display = progress.Progress(
            progress.BarColumn(20),
            progress.TextColumn("{task.description}"),
            console=Console(stderr=True),
            transient=True,
            redirect_stdout=False,
        )
        self._display.add_task(self.line(), total=None)
        self._display.start()
        # Rich has replaced stderr by a stream that prints above the live line.
        for handler in self._handlers:
            handler.setStream(sys.stderr)

    def _tick(self) -> None:
        if not self._display:
            logger.info(self.line())
            return
        done = self.run.requests + self.run.replayed
        total = self.run.estimate and max(self.run.estimate, done + 1)
        self._display.update(
            self._display.task_ids[0], description=self.line(), completed=done, total=total
        )
