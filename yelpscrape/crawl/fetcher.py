"""Asking for a page and hearing back exactly once: with what was read, or with None."""

import re
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, TypeVar

from scrapy import Request, exceptions
from scrapy.http import Response
from twisted.python.failure import Failure

from yelpscrape import __version__, config
from yelpscrape.errors import UnknownPlace, Unreadable
from yelpscrape.items import Business
from yelpscrape.jobs.job import Job
from yelpscrape.sources import ApiSource, Source, WebSource
from yelpscrape.sources.pages import StopReason
from yelpscrape.spiders.base import RunSpider

T = TypeVar("T")
Outputs = Iterable[Request | Business]

DOWN_AFTER = 10
API_SETTINGS = {
    "DOWNLOAD_DELAY": 0.25,
    "DOWNLOAD_DELAY_JITTER": 0,
    "AUTOTHROTTLE_TARGET_CONCURRENCY": 4,
    "DEFAULT_REQUEST_HEADERS": {"Accept": "application/json"},
}
CAUSES = {
    exceptions.CannotResolveHostError: "host not found",
    exceptions.DownloadConnectionRefusedError: "connection refused",
    exceptions.ResponseDataLossError: "body cut short",
    exceptions.DecompressionError: "body does not decompress",
    exceptions.DownloadFailedError: "connection failed",
}


class Fetched(NamedTuple):
    url: str
    at: str


def attempts(request: Request) -> int:
    return int(request.meta.get("retry_times", 0)) + 1


def fetch_again(request: Request) -> Request:
    return request.replace(meta=request.meta | {"fresh": True})


class FetchingSpider(RunSpider):
    source: Source

    def connect(self, job: Job, max_requests: int | None, offline: bool) -> None:
        """Choose the source, and the settings that follow from it."""
        settings, on_api = self.settings, job.source == "api"
        base = config.base_url(settings, "YELP_API_URL" if on_api else "YELP_WEB_URL")
        self.source = ApiSource(base) if on_api else WebSource(base)
        self._headers = {}
        self._in_browser = job.browser and not offline
        self._failures_in_a_row = 0
        config.number(settings, "YELP_BACKOFF_SECONDS")
        contact = config.header_text(settings, "YELP_CONTACT")
        chosen: dict[str, Any] = {
            "YELP_DOWNLOAD_HANDLER": "scrapy.core.downloader.handlers.http11.HTTP11DownloadHandler",
            "YELP_MAX_REQUESTS": max_requests or 0,
        }
        if contact:
            chosen["USER_AGENT"] = f"yelpscrape/{__version__} (+{contact})"
        if on_api:
            self._headers["Authorization"] = (
                f"Bearer {config.header_text(settings, 'YELP_API_KEY')}"
            )
            chosen |= API_SETTINGS
            # After decompression, so that a key echoed in a body can be taken out of it.
            settings["DOWNLOADER_MIDDLEWARES"].set(
                "yelpscrape.middlewares.archive.ArchiveMiddleware", 585, "spider"
            )
        if self._in_browser:
            from yelpscrape.crawl.browser import browser_settings

            chosen |= browser_settings(settings)
        settings.setdict(chosen, "spider")
        delay = config.number(settings, "DOWNLOAD_DELAY") * config.number(
            settings, "YELP_PARALLEL_CRAWLS", 1
        )
        settings.set("DOWNLOAD_DELAY", delay, "cmdline")
        if on_api or offline:
            settings.set("ROBOTSTXT_OBEY", False, "cmdline")
        if offline:
            settings.setdict({"RETRY_ENABLED": False, "REDIRECT_ENABLED": False}, "cmdline")
        else:
            settings["DOWNLOAD_HANDLERS_BY_NAME"].set(
                "gate", "yelpscrape.middlewares.rate_limit.RateLimitHandler", "spider"
            )

    def fetch(
        self,
        url: str,
        read: Callable[[int, bytes], T],
        then: Callable[[T | None, Fetched], Outputs],
        priority: int = 0,
    ) -> Request:
        meta: dict[str, Any] = {"download_handler": "gate"}
        if self._in_browser:
            from yelpscrape.crawl.browser import request_meta

            meta |= request_meta(self.settings, read)
        return Request(
            url,
            self._answered,
            errback=self._unanswered,
            headers=self._headers,
            meta=meta,
            cb_kwargs={"url": url, "read": read, "then": then},
            priority=priority,
            dont_filter=True,
        )

    def _answered(
        self,
        response: Response,
        url: str,
        read: Callable[[int, bytes], T],
        then: Callable[[T | None, Fetched], Outputs],
    ) -> Outputs:
        request, status = response.request, response.status
        assert request
        result = None
        self._count_failure(status >= 500 or status == 429)
        try:
            result = read(status, response.body)
        except (UnknownPlace, Unreadable) as error:
            if request.meta["archived"] and not self.run.offline:
                return [fetch_again(request)]
            if isinstance(error, UnknownPlace):
                self.run.current.refusal = str(error)
            elif status == 200:
                self.run.fail_unreadable(url, error, attempts(request))
            else:
                self.run.fail(url, f"HTTP {status} {error}".strip(), status, attempts(request))
        return then(result, Fetched(url, request.meta["fetched_at"]))

    def _unanswered(self, failure: Failure) -> Outputs:
        request: Request = failure.request  # type: ignore[attr-defined]
        url = request.cb_kwargs["url"]
        if self.run.stop:
            self.run.current.cut_short = True
        elif request.meta.get("archived") and not self.run.offline:
            return [fetch_again(request)]
        else:
            assert isinstance(failure.value, BaseException)
            cause = self.cause_of(failure.value)
            self.run.fail(url, cause, attempts=0 if self.run.offline else attempts(request))
            self._count_failure(not self.run.offline)
        outputs: Outputs = request.cb_kwargs["then"](None, Fetched(url, ""))
        return outputs

    def _count_failure(self, failed: bool) -> None:
        self._failures_in_a_row = self._failures_in_a_row + 1 if failed else 0
        if self._failures_in_a_row >= DOWN_AFTER and not self.run.offline:
            cause = f"Yelp seems to be down: {DOWN_AFTER} URLs in a row failed"
            self.run.request_stop(StopReason("interrupted", cause, "Try again later."))

    @staticmethod
    def cause_of(error: BaseException) -> str:
        words = str(error)
        if "MAXSIZE" in words or "max size" in words:
            return "larger than DOWNLOAD_MAXSIZE"
        if re.search("(?i)certificate|VerificationError|ERR_CERT", words):
            return "the site's certificate is not valid"
        if "Timeout" in type(error).__name__:
            return "timeout"
        plain = next((cause for kind, cause in CAUSES.items() if isinstance(error, kind)), None)
        return (
            plain or words.partition("\n")[0].partition(" at http")[0][:200] or type(error).__name__
        )
