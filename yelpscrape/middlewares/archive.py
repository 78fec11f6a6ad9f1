"""Keeps each response in the run's archive before anything reads it, and gives it again."""

import asyncio
from datetime import UTC, datetime, timedelta

from scrapy import Request
from scrapy.http import Response

from yelpscrape import signals
from yelpscrape.component import NotArchived, RunComponent, Stopped, is_ours
from yelpscrape.items import timestamp
from yelpscrape.runs.archive import Archived, address_of
from yelpscrape.utils.redaction import scrub, scrub_body

KEPT_HEADERS = ("Content-Type", "Content-Encoding", "Location", "RateLimit-ResetTime")
ROBOTS_LIFE = timedelta(hours=24)
# Above this many bytes, compressing on a thread saves more than it costs.
WORTH_A_THREAD = 200_000


def kept_headers(response: Response) -> dict[str, str]:
    values = ((name, response.headers.get(name)) for name in KEPT_HEADERS)
    return {name: scrub(value.decode("latin-1")) for name, value in values if value}


def may_ask_again(request: Request) -> bool:
    """Whether the answer came from an earlier attempt, and the network is there to replace it."""
    return bool(request.meta.get("from_earlier_attempt"))


def ask_again(request: Request, **meta: object) -> Request:
    return request.replace(meta=request.meta | {"fresh": True} | meta)


class ArchiveMiddleware(RunComponent):
    """An answer is kept under the address first asked for, so a chain of redirects is one entry.

    Whoever finds an archived answer to be no good replaces it with `ask_again`.
    """

    def process_request(self, request: Request) -> Response | None:
        if not is_ours(request):
            return None
        run, meta = self.run, request.meta
        # Tells the fetcher which retry or redirect an error belongs to.
        meta.get("sent", []).append(request)
        meta.update(archived=False, from_earlier_attempt=False)
        is_follow_up = meta.get("fresh") or "redirect_urls" in meta
        kept = None if is_follow_up else run.archive.get(address_of(request.url))
        if kept and (run.offline or self._still_good(request, kept)):
            meta.update(archived=True, fetched_at=kept.fetched_at)
            meta["from_earlier_attempt"] = not (run.offline or self._is_new(kept))
            if not meta.get("is_robotstxt_request"):
                self.crawler.stats.inc_value(signals.REPLAYED)
            return Response(request.url, status=kept.status, headers=kept.headers, body=kept.body)
        if run.offline:
            raise NotArchived("not in the run's archive")
        if run.stop:
            raise Stopped
        return None

    async def process_response(self, request: Request, response: Response) -> Response:
        if is_ours(request) and not request.meta.get("archived"):
            at = request.meta["fetched_at"] = timestamp()
            first_url = request.meta.get("redirect_urls", [request.url])[0]
            kept = Archived(at, response.status, kept_headers(response), scrub_body(response.body))
            is_slow = not kept.is_encoded and len(kept.body) > WORTH_A_THREAD
            row = await asyncio.to_thread(kept.packed) if is_slow else kept.packed()
            if not self.run.archive.put(address_of(first_url), row):
                raise Stopped
        return response

    def _is_new(self, kept: Archived) -> bool:
        """Fetched by this attempt, for another of its searches."""
        return self.run.launch.at <= kept.fetched_at <= timestamp()

    def _still_good(self, request: Request, kept: Archived) -> bool:
        if kept.status >= 500 or kept.status in (408, 429):
            return False
        robots = request.meta.get("is_robotstxt_request")
        return not robots or kept.fetched_at > timestamp(datetime.now(UTC) - ROBOTS_LIFE)
