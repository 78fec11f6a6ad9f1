"""Scrapy's retry, with a wait that doubles. RateLimitHandler holds the host for a Retry-After."""

import asyncio
import random
from contextlib import suppress

from scrapy import Request
from scrapy.downloadermiddlewares.retry import RetryMiddleware

from yelpscrape.component import Stopped, attempts, is_ours, run_of
from yelpscrape.runs.run import StopSwitch

LONGEST_BACKOFF = 60


def backoff(first: float, retries: int) -> float:
    return min(first * 2.0 ** min(retries, 30), LONGEST_BACKOFF) * random.uniform(1, 1.25)


async def sleep_unless_stopped(stop: StopSwitch, seconds: float) -> None:
    if seconds > 0:
        with suppress(TimeoutError):
            await asyncio.wait_for(stop.wait(), seconds)
    if stop:
        raise Stopped


class BackoffMiddleware(RetryMiddleware):
    async def process_request(self, request: Request) -> None:
        """Waits here, as Scrapy's meta["delay"] can't be cut short by a Ctrl-C."""
        if is_ours(request) and attempts(request) > request.meta.get("waited_for_attempt", 1):
            request.meta.update(waited_for_attempt=attempts(request), fresh=True)
            first = self.crawler.settings.getfloat("YELP_BACKOFF_SECONDS")
            seconds = backoff(first, attempts(request) - 2)
            await sleep_unless_stopped(run_of(self.crawler).stop, seconds)
