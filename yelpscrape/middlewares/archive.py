"""Downloader middlewares: the archive, refusals, and stricter forms of three of Scrapy's own."""

import re
import sqlite3
import time
from datetime import UTC, datetime, timedelta
from typing import Any, Self, cast
from urllib.parse import urljoin, urlsplit

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.redirect import RedirectMiddleware
from scrapy.downloadermiddlewares.retry import RetryMiddleware
from scrapy.downloadermiddlewares.robotstxt import RobotsTxtMiddleware
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response

from yelpscrape.crawl.fetcher import FetchingSpider, attempts, fetch_again
from yelpscrape.items import timestamp
from yelpscrape.middlewares.rate_limit import Stopped, backoff, wait
from yelpscrape.runs.archive import Archived, address_of
from yelpscrape.sources.pages import StopReason
from yelpscrape.sources.web import BLOCK_ADDRESSES, DISALLOWED
from yelpscrape.spiders import run_of
from yelpscrape.utils.redaction import scrub, scrub_body

KEPT_HEADERS = ("Content-Type", "Content-Encoding", "Location", "RateLimit-ResetTime")
ROBOTS_LIFE = timedelta(hours=24)
YELP_HOST = re.compile(r"(?:[\w-]+\.)*yelp\.(?:com|(?:com?\.)?[a-z]{2})")


def _kept_headers(response: Response) -> dict[str, str]:
    values = ((name, response.headers.get(name)) for name in KEPT_HEADERS)
    return {name: scrub(value.decode("latin-1")) for name, value in values if value}


class _ForRun:
    def __init__(self, crawler: Crawler) -> None:
        self.crawler, self.run = crawler, run_of(crawler)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)


class ArchiveMiddleware(_ForRun):
    """Keeps the last answer to each address before anything reads it, and gives it again.

    An answer is kept under the address first asked for, so a chain of redirects is one entry.
    Whoever finds an archived answer to be no good asks again with `fetch_again`.
    """

    async def process_request(self, request: Request) -> Response | None:
        await self.run.store_keeps_up.wait()
        meta = request.meta
        meta["archived"] = False
        if meta.get("fresh") or "redirect_urls" in meta:
            return None
        kept = self.run.archive.get(address_of(request.url))
        if kept and (self.run.offline or self._still_good(request, kept)):
            meta.update(archived=True, fetched_at=kept.fetched_at)
            self.run.replayed += not meta.get("is_robotstxt_request")
            return Response(request.url, status=kept.status, headers=kept.headers, body=kept.body)
        if self.run.offline:
            raise IgnoreRequest("not in the run's archive")
        return None

    def process_response(self, request: Request, response: Response) -> Response:
        if not request.meta.get("archived"):
            at = request.meta["fetched_at"] = timestamp()
            first_url = request.meta.get("redirect_urls", [request.url])[0]
            kept = Archived(at, response.status, _kept_headers(response), scrub_body(response.body))
            try:
                self.run.archive.put(address_of(first_url), kept)
            except sqlite3.Error as error:
                cause = f"can't write {self.run.archive.path}: {error}"
                self.run.request_stop(StopReason("interrupted", cause, "Free some disk space."))
                raise Stopped from None
        return response

    def _still_good(self, request: Request, kept: Archived) -> bool:
        if kept.status >= 500 or kept.status in (408, 429):
            return False
        robots = request.meta.get("is_robotstxt_request")
        return not robots or kept.fetched_at > timestamp(datetime.now(UTC) - ROBOTS_LIFE)


class RefusalMiddleware(_ForRun):
    """Stops the run at a block page, a bad key or a spent quota. None of them is retried."""

    def process_response(self, request: Request, response: Response) -> Request | Response:
        if left := re.match(rb"\d{1,12}", response.headers.get("RateLimit-Remaining") or b""):
            self.run.quota_left = int(left[0])
        headers = _kept_headers(response) if response.status != 200 else {}
        if response.url != request.url:
            # A browser has followed its redirects already.
            headers["Location"] = response.url.partition("?")[0]
        source = cast(FetchingSpider, self.crawler.spider).source
        refusal = source.refusal(response.status, headers, response.body)
        if not refusal:
            return response
        if request.meta["archived"] and not self.run.offline:
            return fetch_again(request)
        if refusal.outcome == "refused":
            self.run.fail(request.url, refusal.cause, response.status, attempts(request))
        self.run.request_stop(refusal)
        raise Stopped


class BackoffMiddleware(RetryMiddleware):
    """Scrapy's retry, with a wait that doubles. The gate holds the host for a Retry-After."""

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        run_of(crawler)
        return super().from_crawler(crawler)

    async def process_request(self, request: Request) -> None:
        # Scrapy's meta["delay"] can't be cut short, and would keep a Ctrl-C waiting.
        if due := request.meta.pop("retry_at", None):
            await wait(run_of(self.crawler), due - time.monotonic())

    def _retry(self, request: Request, reason: Any) -> Request | None:
        if run_of(self.crawler).stop:
            raise Stopped
        if retry := super()._retry(request, reason):
            first = self.crawler.settings.getfloat("YELP_BACKOFF_SECONDS")
            retry.meta["retry_at"] = time.monotonic() + backoff(first, attempts(request) - 1)
            retry.meta["fresh"] = True
        return retry


class RobotsMiddleware(RobotsTxtMiddleware):
    """A robots.txt that forbids a page stops the run. So does one that can't be read (RFC 9309)."""

    def __init__(self, crawler: Crawler) -> None:
        self.run = run_of(crawler)
        super().__init__(crawler)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Any:
        # `scrapy fetch` and `scrapy shell` have no run, and obey robots.txt all the same.
        has_run = isinstance(crawler.spider, FetchingSpider)
        return cls(crawler) if has_run else RobotsTxtMiddleware(crawler)

    def process_request_2(self, rp: Any, request: Request) -> None:
        try:
            # Without this mark Scrapy would add a closing message of its own.
            request.meta.pop("is_start_request", None)
            super().process_request_2(rp, request)
        except IgnoreRequest:
            self.run.fail(request.url, "forbidden by robots.txt", attempts=0)
            self.run.archive.forget("/robots.txt")
            self.run.request_stop(DISALLOWED)
            raise Stopped from None

    async def process_response(self, request: Request, response: Response) -> Response:  # type: ignore[override]
        if request.meta.get("is_robotstxt_request") and (
            response.status >= 500 or response.status == 429
        ):
            self._unread(request, f"HTTP {response.status}", response.status)
        return response

    async def process_exception(self, request: Request, exception: Exception) -> None:  # type: ignore[override]
        if request.meta.get("is_robotstxt_request") and not isinstance(exception, Stopped):
            self._unread(request, FetchingSpider.cause_of(exception))

    def _unread(self, request: Request, cause: str, status: int | None = None) -> None:
        if not self.run.stop:
            self.run.fail(request.url, cause, status, attempts(request))
        self.run.request_stop(StopReason("interrupted", f"robots.txt could not be read: {cause}"))
        raise Stopped


class SafeRedirectMiddleware(RedirectMiddleware):
    """Follows no redirect to a paid click, to a challenge, or to a host that is not Yelp's."""

    def process_response(self, request: Request, response: Response) -> Request | Response:  # type: ignore[override]
        location = response.headers.get("Location")
        if location and not self._allowed(request, location.decode("latin-1")):
            return response
        return super().process_response(request, response)

    def _allowed(self, request: Request, location: str) -> bool:
        try:
            here, there = urlsplit(request.url), urlsplit(urljoin(request.url, location))
        except ValueError:
            return False
        if "/adredir" in there.path or any(
            mark in there.netloc + there.path for mark in BLOCK_ADDRESSES
        ):
            return False
        keyless = "Authorization" not in request.headers
        return here[:2] == there[:2] or bool(keyless and YELP_HOST.fullmatch(there.netloc))
