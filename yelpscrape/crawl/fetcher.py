"""Fetching an address and reading the answer. Whatever goes wrong is reported here."""

import asyncio
from collections.abc import Callable
from typing import NamedTuple
from weakref import WeakValueDictionary

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.retry import get_retry_request
from scrapy.http import Response

from yelpscrape import signals
from yelpscrape.component import HANDLER, attempts
from yelpscrape.errors import Outcome, StopReason, Transient, UnknownPlace, Unreadable
from yelpscrape.extensions.shutdown import stop_at_once
from yelpscrape.middlewares.archive import ask_again, may_ask_again
from yelpscrape.middlewares.causes import CHECK_PROXY, DEAD_PROXY, cause_of
from yelpscrape.runs.archive import address_of
from yelpscrape.runs.report import Failure
from yelpscrape.runs.run import Run
from yelpscrape.sources.pages import BusinessDetails
from yelpscrape.sources.saved import SUMMARY_ONLY
from yelpscrape.utils.internals import is_closing
from yelpscrape.utils.shell import command

# Reads a status and a body.
type Reader[T] = Callable[[int, bytes], T]

DOWN_AFTER = 10


class Answer[T](NamedTuple):
    value: T
    url: str
    at: str


def unreadable(run: Run, url: str, reason: Exception, tries: int = 1) -> Failure:
    return Failure(url, f"unreadable: {reason}", 200, tries, body=_show_body(run, url))


def incomplete(run: Run, url: str, gap: str) -> Failure:
    return Failure(url, f"incomplete: {gap}", 200, 1, body=_show_body(run, url))


def _show_body(run: Run, url: str) -> str:
    return command("runs", run.name, "--body", url, *run.launch.folder_options) + " > page.html"


class Fetcher:
    def __init__(self, crawler: Crawler, run: Run) -> None:
        self.crawler, self.run = crawler, run
        # The searches that have had a request dropped because the run had stopped.
        self.cut_short: set[str] = set()
        self._slots = asyncio.Semaphore(crawler.settings.getint("CONCURRENT_REQUESTS") or 1_000)
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._in_browser = run.job.browser and not run.offline
        self._failures_in_a_row = 0

    async def fetch[T](
        self, url: str, read: Reader[T], search: str, *, fresh: bool = False
    ) -> Answer[T] | None:
        """None if it failed, or if the run has stopped. Raises the reader's UnknownPlace.

        With `fresh`, the archive does not answer.
        """
        # Two searches that want one address take turns, so the archive answers the second.
        turn = self._turns.setdefault(url, asyncio.Lock())
        async with turn, self._slots:
            outcome: Answer[T] | Request | None = self._request(url, read, fresh)
            while isinstance(outcome, Request):
                outcome = await self._try(url, outcome, read, search)
            return outcome

    def doubt(self, url: str) -> None:
        """Its answer could be read, but not believed. A resume asks again."""
        if not self.run.offline:
            self.run.archive.forget(address_of(url))

    def _request[T](self, url: str, read: Reader[T], fresh: bool) -> Request:
        meta: dict[str, object] = {
            "fresh": fresh,
            "download_handler": HANDLER,
            "allow_offsite": True,
        }
        if self._in_browser:
            from yelpscrape.crawl.browser import request_meta

            meta |= request_meta(self.crawler.settings, read)
        return Request(url, meta=meta, dont_filter=True)

    async def _try[T](
        self, url: str, request: Request, read: Reader[T], search: str
    ) -> Answer[T] | Request | None:
        """Returns a request if the address is to be asked for again."""
        if self.run.stop.at_once:
            self.cut_short.add(search)
            return None
        # Retries and redirects replace the request, but share this list.
        sent: list[Request] = request.meta.setdefault("sent", [])
        try:
            response = await self.crawler.engine.download_async(request)
        except (Exception, asyncio.CancelledError) as error:
            task = asyncio.current_task()
            if task and task.cancelling():
                raise
            return self._on_error(url, sent[-1] if sent else request, error, search)
        finally:
            sent.clear()
        return self._read(url, response, read, search)

    def _read[T](
        self, url: str, response: Response, read: Reader[T], search: str
    ) -> Answer[T] | Request | None:
        request, status = response.request, response.status
        assert request
        self._count_failure(status >= 500 or status == 429)
        try:
            value = read(status, response.body)
        except (UnknownPlace, Unreadable) as error:
            if may_ask_again(request):
                return ask_again(request)
            if isinstance(error, Transient) and (retry := self._retry(request, error)):
                return retry
            if isinstance(error, UnknownPlace):
                raise
            if status == 200:
                failure = unreadable(self.run, url, error, attempts(request))
            else:
                failure = Failure(url, f"HTTP {status} {error}".strip(), status, attempts(request))
            signals.report_failure(self.crawler, failure, search)
            return None
        if isinstance(value, BusinessDetails) and not value.is_whole:
            if not (self.run.offline or request.meta.get("second_look")):
                return ask_again(request, second_look=True)
            signals.report_failure(self.crawler, incomplete(self.run, url, SUMMARY_ONLY), search)
        return Answer(value, url, request.meta["fetched_at"])

    def _retry(self, request: Request, error: Exception) -> Request | None:
        if not (self.crawler.spider and self.crawler.settings.getbool("RETRY_ENABLED")):
            return None
        return get_retry_request(request, spider=self.crawler.spider, reason=error)

    def _on_error(
        self, url: str, request: Request, error: BaseException, search: str
    ) -> Request | None:
        run = self.run
        if is_closing(self.crawler):
            stop_at_once(run)
        if run.stop:
            self.cut_short.add(search)
            return None
        if may_ask_again(request):
            return ask_again(request)
        tries = 0 if run.offline else attempts(request)
        failure = Failure(url, cause_of(error, request), None, tries)
        signals.report_failure(self.crawler, failure, search)
        if failure.cause.startswith(DEAD_PROXY):
            run.stop.request(StopReason(Outcome.INTERRUPTED, failure.cause, CHECK_PROXY))
        self._count_failure(True)
        return None

    def _count_failure(self, failed: bool) -> None:
        self._failures_in_a_row = self._failures_in_a_row + 1 if failed else 0
        if self._failures_in_a_row >= DOWN_AFTER and not self.run.offline:
            cause = f"Yelp seems to be down: {DOWN_AFTER} URLs in a row failed"
            self.run.stop.request(StopReason(Outcome.INTERRUPTED, cause, "Try again later."))
