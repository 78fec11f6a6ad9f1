"""A robots.txt that forbids a page stops the run. So does one that can't be read (RFC 9309)."""

from typing import NoReturn

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.robotstxt import RobotsTxtMiddleware
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response

from yelpscrape import signals
from yelpscrape.component import Stopped, attempts, is_ours, run_of
from yelpscrape.errors import Outcome, StopReason
from yelpscrape.middlewares.causes import CHECK_PROXY, DEAD_PROXY, cause_of
from yelpscrape.runs.report import Failure
from yelpscrape.sources.web import DISALLOWED


def _is_our_robots_txt(request: Request) -> bool:
    return is_ours(request) and bool(request.meta.get("is_robotstxt_request"))


class RobotsMiddleware(RobotsTxtMiddleware):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self.run = run_of(crawler)

    async def process_request(self, request: Request) -> None:  # type: ignore[override]
        try:
            await super().process_request(request)
        except IgnoreRequest:
            if not is_ours(request):
                raise
            self.run.archive.forget("/robots.txt")
            self._stop(Failure(request.url, "forbidden by robots.txt", None, 0), DISALLOWED)

    async def process_response(self, request: Request, response: Response) -> Response:  # type: ignore[override]
        if _is_our_robots_txt(request) and (response.status >= 500 or response.status == 429):
            self._stop_unread(request, f"HTTP {response.status}", response.status)
        return await super().process_response(request, response)

    async def process_exception(self, request: Request, exception: Exception) -> None:  # type: ignore[override]
        if _is_our_robots_txt(request) and not isinstance(exception, Stopped):
            self._stop_unread(request, cause_of(exception, request), None)
        await super().process_exception(request, exception)

    def _stop_unread(self, request: Request, cause: str, status: int | None) -> NoReturn:
        next_step = CHECK_PROXY if cause.startswith(DEAD_PROXY) else ""
        reason = StopReason(
            Outcome.INTERRUPTED, f"robots.txt could not be read: {cause}", next_step
        )
        self._stop(Failure(request.url, cause, status, attempts(request)), reason)

    def _stop(self, failure: Failure, reason: StopReason) -> NoReturn:
        if not self.run.stop:
            signals.report_failure(self.crawler, failure)
        self.run.stop.request(reason)
        raise Stopped from None
