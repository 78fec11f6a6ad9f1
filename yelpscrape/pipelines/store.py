"""Writes to the store in batches, and passes on the flat record that feeds get."""

import asyncio

import msgspec
from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem

from yelpscrape import signals
from yelpscrape.component import RunComponent
from yelpscrape.errors import Outcome, StopReason
from yelpscrape.items import BLANK
from yelpscrape.jobs.job import MatchJob
from yelpscrape.store.sighting import ValidBusiness
from yelpscrape.store.store import BATCH

FLUSH_SECONDS = 1.0
MOST_WRITES = 2


class StorePipeline(RunComponent):
    """While the store is behind, items wait here, and so the crawl waits too."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._batch: list[ValidBusiness] = []
        self._documents = 0
        self._writes: set[asyncio.Task[None]] = set()
        self._timer: asyncio.TimerHandle | None = None
        # Keeps the items that wait in their order.
        self._queue = asyncio.Lock()

    async def process_item(self, item: object) -> object:
        if not isinstance(item, ValidBusiness):
            return item
        async with self._queue:
            while len(self._writes) > MOST_WRITES:
                await asyncio.wait(self._writes, return_when=asyncio.FIRST_COMPLETED)
            self._add(item)
        # The feed of a list that is being matched has the list's own rows.
        if not item.in_feed or isinstance(self.run.job, MatchJob):
            raise DropItem("stored, but not for the feed", log_level="DEBUG")
        # A deep copy, so that a later pipeline can't change what is waiting to be stored.
        return msgspec.to_builtins(BLANK | item.sighting.fields)

    async def close_spider(self) -> None:
        self._flush()
        if self._writes:
            await asyncio.wait(self._writes)

    def _add(self, item: ValidBusiness) -> None:
        self.crawler.stats.inc_value(signals.HANDLED)
        self._batch.append(item)
        self._documents += 1 + len(item.reviews)
        if self._documents >= BATCH:
            self._flush()
        elif not self._timer:
            self._timer = asyncio.get_running_loop().call_later(FLUSH_SECONDS, self._flush)

    def _flush(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None
        batch, self._batch, self._documents = self._batch, [], 0
        if batch:
            self.crawler.signals.send_catch_log(signals.batch_accepted, businesses=batch)
            write = asyncio.create_task(self._write(batch))
            self._writes.add(write)
            write.add_done_callback(self._writes.discard)

    async def _write(self, batch: list[ValidBusiness]) -> None:
        run = self.run
        sightings = [business.sighting for business in batch if not business.is_repeat]
        repeats = [business.sighting for business in batch if business.is_repeat]
        reviews = [review for business in batch for review in business.reviews]
        try:
            entries = await run.in_store(
                lambda store: store.write(run.name, sightings, reviews, repeats, run.launch.at)
            )
        except Exception as error:
            cause = f"a batch could not be stored: {error!r}"
            run.stop.request(StopReason(Outcome.INTERRUPTED, cause))
            raise
        if entries:
            self.crawler.signals.send_catch_log(signals.batch_stored, entries=entries)
