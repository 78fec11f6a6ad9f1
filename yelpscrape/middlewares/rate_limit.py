"""The last step before the network: it holds the host, keeps the budget, and stops at once.

It is a download handler because a middleware comes too early: requests that have passed the
middlewares still wait in Scrapy's queue, and would go out during a hold.
"""

import asyncio
import time
from contextlib import suppress
from datetime import UTC
from email.utils import parsedate_to_datetime

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Headers, Response
from scrapy.signals import engine_started
from scrapy.utils.misc import build_from_crawler, load_object

from yelpscrape import signals
from yelpscrape.component import RunComponent, Stopped, attempts
from yelpscrape.errors import Outcome, StopReason
from yelpscrape.middlewares.backoff import backoff, sleep_unless_stopped
from yelpscrape.middlewares.quota import Quota
from yelpscrape.runs import notes
from yelpscrape.runs.spend import count_request, requests_total

SHORTEST_HOLD, LONGEST_HOLD = 0.25, 300
# Time for a refusal to be recognised before the next request leaves.
PAUSE_AFTER_ERROR = 0.02
# How long answers that are on their way, and paid for, are awaited after a stop.
GRACE = 1.5


def _seconds(date: str) -> float:
    """An HTTP date is in UTC, even in the asctime form, which does not say so."""
    moment = parsedate_to_datetime(date)
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def retry_after(headers: Headers) -> float | None:
    value, sent = ((headers.get(name) or b"").decode("latin-1") for name in ("Retry-After", "Date"))
    try:
        if value.replace(".", "", 1).strip().isdigit():
            return float(value)
        # Measured by the server's clock, as ours may be off.
        return _seconds(value) - (_seconds(sent) if sent else time.time())
    except ValueError, OverflowError:
        return None


class RateLimitHandler(RunComponent):
    lazy = False

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        settings = crawler.settings
        inner = (
            settings["YELP_DOWNLOAD_HANDLER"] or settings.getwithbase("DOWNLOAD_HANDLERS")["https"]
        )
        self._inner = build_from_crawler(load_object(inner), crawler)
        self._budget = self.run.launch.max_requests
        self._first_backoff = settings.getfloat("YELP_BACKOFF_SECONDS")
        self._spacing = settings.getfloat("DOWNLOAD_DELAY")
        self._not_before = 0.0
        self._quota = Quota()
        self._sent = self._in_flight = 0
        self._none_in_flight = asyncio.Event()
        self._none_in_flight.set()
        self._watcher: asyncio.Task[None] | None = None
        crawler.signals.connect(self._start_watching, engine_started)

    async def download_request(self, request: Request) -> Response:
        await self._wait_for_turn(request.url)
        self._sent += 1
        count_request(self.run.archive)
        self.crawler.stats.inc_value(signals.REQUESTS)
        self._in_flight += 1
        self._none_in_flight.clear()
        try:
            response: Response = await self._inner.download_request(request)
        finally:
            self._in_flight -= 1
            if not self._in_flight:
                self._none_in_flight.set()
        self._quota.learn(request.url, response.headers)
        self.crawler.stats.set_value(signals.QUOTA_LEFT, self._quota.left)
        self.crawler.stats.set_value(signals.DAILY_LIMIT, self._quota.daily_limit)
        if response.status != 200:
            self._apply_backoff(request, response)
        return response

    async def close(self) -> None:
        if self._watcher:
            self._watcher.cancel()
        await self._inner.close()

    @property
    def _budget_is_spent(self) -> bool:
        spent = requests_total(self.run.archive) if self.run.launch.is_launched else self._sent
        return bool(self._budget and spent >= self._budget)

    async def _wait_for_turn(self, url: str) -> None:
        stop, held = self.run.stop, False
        while (left := self._not_before - time.monotonic()) > 0:
            held = True
            await sleep_unless_stopped(stop, left)
        if held:
            # Requests that waited leave one by one.
            self._hold(self._spacing)
        if self._budget_is_spent:
            stop.request(StopReason(Outcome.INTERRUPTED, f"max_requests={self._budget} is spent"))
        elif not stop and (cause := self._quota.why_not(url)):
            self.run.archive.write(notes.QUOTA_SPENT, True)
            stop.request(StopReason(Outcome.INTERRUPTED, cause))
        if stop:
            raise Stopped

    def _apply_backoff(self, request: Request, response: Response) -> None:
        asked = retry_after(response.headers) if response.status in (429, 503) else None
        if asked and asked > LONGEST_HOLD:
            cause = f"Yelp asks for a pause of {asked:,.0f} s (Retry-After)"
            # If the body says that the quota is spent, that reason is better, and comes first.
            reason = StopReason(Outcome.INTERRUPTED, cause)
            asyncio.get_running_loop().call_later(0.1, self.run.stop.request, reason)
            self._hold(asked)
        elif asked or response.status == 429:
            own = backoff(self._first_backoff, attempts(request) - 1)
            self._hold(max(asked or own, SHORTEST_HOLD))
        self._hold(PAUSE_AFTER_ERROR)

    def _hold(self, seconds: float) -> None:
        self._not_before = max(self._not_before, time.monotonic() + seconds)

    def _start_watching(self) -> None:
        self._watcher = asyncio.create_task(self._drop_the_rest_on_stop())

    async def _drop_the_rest_on_stop(self) -> None:
        """Scrapy would wait for every queued request."""
        stop = self.run.stop
        await stop.wait()
        while self._in_flight:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._none_in_flight.wait(), GRACE)
            # A budget's last answers are awaited for as long as they take.
            if stop.at_once or not self._budget_is_spent:
                break
        await self.crawler.engine.downloader.stop()
