"""The gate in front of the wire: it holds the host, keeps the budget, and stops at once.

It is a download handler because a middleware comes too early: requests that have passed the
middlewares still wait in Scrapy's queue, and would go out during a hold.
"""

import asyncio
import random
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Self

from scrapy import Request, signals
from scrapy.core.engine import EngineState
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Headers, Response
from scrapy.utils.misc import build_from_crawler, load_object

from yelpscrape.runs.run import Run
from yelpscrape.sources.pages import StopReason
from yelpscrape.spiders import run_of

LONGEST_BACKOFF = 60
SHORTEST_HOLD, LONGEST_HOLD = 0.25, 300
# Time for a refusal to be recognised before the next request leaves.
PAUSE_AFTER_ERROR = 0.02
# How long answers that are on their way, and paid for, are awaited after a stop.
GRACE = 1.5


class Stopped(IgnoreRequest):
    """The run has stopped, so this request was not sent."""


def backoff(first: float, retries: int) -> float:
    return min(first * 2.0 ** min(retries, 30), LONGEST_BACKOFF) * random.uniform(1, 1.25)


async def wait(run: Run, seconds: float) -> None:
    """Sleep, unless the run stops."""
    if seconds > 0:
        with suppress(TimeoutError):
            await asyncio.wait_for(run.stopped.wait(), seconds)
    if run.stop:
        raise Stopped


def retry_after(headers: Headers) -> float | None:
    value, sent = ((headers.get(name) or b"").decode("latin-1") for name in ("Retry-After", "Date"))
    try:
        if value.replace(".", "", 1).strip().isdigit():
            return float(value)
        # Measured by the server's clock, as ours may be off.
        now = parsedate_to_datetime(sent).timestamp() if sent else time.time()
        return parsedate_to_datetime(value).timestamp() - now
    except (ValueError, OverflowError):
        return None


class RateLimitHandler:
    lazy = False

    def __init__(self, crawler: Crawler) -> None:
        self.crawler, self.run = crawler, run_of(crawler)
        settings = crawler.settings
        self._inner = build_from_crawler(load_object(settings["YELP_DOWNLOAD_HANDLER"]), crawler)
        self._budget = settings.getint("YELP_MAX_REQUESTS")
        self._first_backoff = settings.getfloat("YELP_BACKOFF_SECONDS")
        self._spacing = settings.getfloat("DOWNLOAD_DELAY")
        self._not_before = 0.0
        self._in_flight = 0
        self._watcher: asyncio.Task[None] | None = None
        crawler.signals.connect(self._start_watching, signals.engine_started)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def download_request(self, request: Request) -> Response:
        held = False
        while (left := self._not_before - time.monotonic()) > 0:
            held = True
            await wait(self.run, left)
        if held:
            # Those who waited leave one by one.
            self._hold(self._spacing)
        if self._budget and self.run.requests >= self._budget:
            self.run.request_stop(
                StopReason("interrupted", f"max_requests={self._budget} is spent")
            )
        if self.run.stop:
            raise Stopped
        self.run.requests += 1
        self._in_flight += 1
        try:
            response: Response = await self._inner.download_request(request)
        finally:
            self._in_flight -= 1
        if response.status != 200:
            self._apply_backoff(request, response)
        return response

    async def close(self) -> None:
        if self._watcher:
            self._watcher.cancel()
        await self._inner.close()

    def _apply_backoff(self, request: Request, response: Response) -> None:
        asked = retry_after(response.headers) if response.status in (429, 503) else None
        if asked and asked > LONGEST_HOLD:
            # The API's own word on a spent quota is better, and follows within this pause.
            reason = StopReason(
                "interrupted", f"Yelp asks for a pause of {asked:,.0f} s (Retry-After)"
            )
            asyncio.get_running_loop().call_later(0.1, self.run.request_stop, reason)
            self._hold(asked)
        elif asked or response.status == 429:
            own = backoff(self._first_backoff, request.meta.get("retry_times", 0))
            self._hold(max(asked or own, SHORTEST_HOLD))
        self._hold(PAUSE_AFTER_ERROR)

    def _hold(self, seconds: float) -> None:
        self._not_before = max(self._not_before, time.monotonic() + seconds)

    def _start_watching(self) -> None:
        self._watcher = asyncio.create_task(self._drop_the_rest_on_stop())

    async def _drop_the_rest_on_stop(self) -> None:
        engine = self.crawler.engine
        # Scrapy sends no signal when it begins to close, and would wait for every queued request.
        while not self.run.stop and engine.state is not EngineState.SPIDER_CLOSING:
            await asyncio.sleep(0.05)
        if not self.run.stop and not engine.downloader.active:
            return
        if not self.run.stop:
            self.run.request_stop(StopReason("interrupted", "it was told to stop"))
            self.run.store.timeout = 0
        spent = self._budget and self.run.requests >= self._budget
        deadline = time.monotonic() + GRACE
        while self._in_flight and (time.monotonic() < deadline or (spent and engine.running)):
            await asyncio.sleep(0.05)
        await engine.downloader.stop()
