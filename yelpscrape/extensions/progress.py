"""How far the run has got: a live line on a terminal, a log line now and then elsewhere."""

import logging
import sys
import time
from datetime import timedelta
from typing import TYPE_CHECKING

from scrapy.crawler import Crawler
from scrapy.signals import spider_opened
from scrapy.utils.asyncio import create_looping_call

from yelpscrape import signals
from yelpscrape.component import RunComponent
from yelpscrape.runs.run import logger
from yelpscrape.utils.text import counted

if TYPE_CHECKING:
    from rich.progress import Progress as Display

LIVE_SECONDS, LOG_SECONDS = 0.25, 30.0


class Progress(RunComponent):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._on_terminal = sys.stderr.isatty() and crawler.settings.getbool("LOG_ENABLED")
        self._began = time.monotonic()
        self._ticker = create_looping_call(self._tick)
        self._display: Display | None = None
        self._handlers: list[logging.StreamHandler] = []  # type: ignore[type-arg]
        crawler.signals.connect(self._open, spider_opened)

    def line(self) -> str:
        stat, searches = self.crawler.stats.get_value, self.run.searches
        requests = stat(signals.REQUESTS, 0)
        parts = [counted(stat(signals.SCRAPED, 0), "business"), counted(requests, "request")]
        if len(searches) > 1:
            done = sum(state.finished for state in searches)
            parts.append(f"{done} of {len(searches)} searches done")
        if (quota := stat(signals.QUOTA_LEFT)) is not None:
            parts.append(f"quota left {quota:,}")
        if requests and (left := self._requests_left()):
            seconds = left * (time.monotonic() - self._began) / requests
            parts.append(f"about {timedelta(seconds=round(seconds))} left")
        return ", ".join(parts)

    def _requests_left(self) -> int:
        """A search that has not begun is taken to be like those that have."""
        searches = self.run.searches
        known = [state.requests_expected for state in searches if state.requests_expected]
        waiting = sum(
            not (state.requests_expected or state.finished or state.refusal) for state in searches
        )
        ahead = round(waiting * sum(known) / len(known)) if known else 0
        return ahead + sum(state.requests_left for state in searches)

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
        stat = self.crawler.stats.get_value
        done = stat(signals.REQUESTS, 0) + stat(signals.REPLAYED, 0)
        left = self._requests_left()
        total = done + left if left else None
        self._display.update(
            self._display.task_ids[0], description=self.line(), completed=done, total=total
        )
