"""Validate, deduplicate, store. What comes out is the flat record that feeds get."""

import asyncio
from typing import Self

from itemadapter import ItemAdapter
from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem

from yelpscrape.errors import StoreError
from yelpscrape.items import BLANK, Business, Fields
from yelpscrape.runs.collapse import WATCHED
from yelpscrape.sources.validation import Rejected, clean_business, clean_review
from yelpscrape.spiders import run_of
from yelpscrape.store.merge import Sighting
from yelpscrape.store.store import BATCH

FLUSH_SECONDS = 1.0
BATCHES_IN_HAND = 2


class _Pipeline:
    def __init__(self, crawler: Crawler) -> None:
        self.run = run_of(crawler)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)


class ValidatePipeline(_Pipeline):
    def process_item(self, item: Business) -> Business:
        try:
            self.run.dropped_fields.update(clean_business(item, item.country_hint))
        except Rejected as reason:
            adapter = ItemAdapter(item)
            record = ascii(adapter.get("name") or adapter.get("id"))[:100]
            self.run.fail(item.found_at, f"rejected record: {reason}", 200, record=record)
            raise DropItem(str(reason), log_level="DEBUG") from None
        item.reviews = tuple(review for review in item.reviews if self._valid_review(review, item))
        return item

    def _valid_review(self, review: Fields, business: Business) -> bool:
        review["business_id"] = business["id"]
        try:
            self.run.dropped_fields.update(f"review {name}" for name in clean_review(review))
        except Rejected as reason:
            self.run.fail(business.found_at, f"rejected review: {reason}", 200)
            return False
        return True


class DeduplicatePipeline(_Pipeline):
    """A business is stored once for each search that finds it, and is in the feed once."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._last_search: dict[str, str] = {}

    def process_item(self, item: Business) -> Business:
        business_id, search = ItemAdapter(item)["id"], self.run.current.key
        # Searches run one after another, so the last one is all that needs remembering.
        earlier = self._last_search.get(business_id)
        if earlier == search:
            raise DropItem("seen already in this search", log_level="DEBUG")
        self._last_search[business_id] = search
        item.in_feed = not (earlier or item.moved_to)
        return item


class StorePipeline(_Pipeline):
    """Writes in batches. A record enters the run's ledger only once it is durable."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._sightings: list[Sighting] = []
        self._reviews: list[Fields] = []
        self._writes: set[asyncio.Task[None]] = set()
        self._timer: asyncio.TimerHandle | None = None

    def process_item(self, item: Business) -> Fields:
        log, figures = self.run.current, self.run.figures
        self._sightings.append(
            Sighting(item, log.label, item.detailed, item.listed_as, item.reused, item.moved_to)
        )
        self._reviews += item.reviews
        for review in item.reviews:
            figures.add_review(review)
        if len(self._sightings) + len(self._reviews) >= BATCH:
            self._flush()
        elif not self._timer:
            self._timer = asyncio.get_running_loop().call_later(FLUSH_SECONDS, self._flush)
        if not item.moved_to:
            log.found += 1
            for name in WATCHED:
                log.filled[name] += item.get(name) is not None
        if not item.in_feed:
            raise DropItem("stored, but not for the feed", log_level="DEBUG")
        record = BLANK | item
        figures.add(record)
        return record

    async def close_spider(self) -> None:
        self._flush()
        if self._writes:
            await asyncio.wait(self._writes)

    def _flush(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None
        if self._sightings:
            write = asyncio.create_task(self._write(self._sightings, self._reviews))
            self._writes.add(write)
            write.add_done_callback(self._written)
            if len(self._writes) > BATCHES_IN_HAND:
                self.run.store_keeps_up.clear()
            self._sightings, self._reviews = [], []

    def _written(self, write: asyncio.Task[None]) -> None:
        self._writes.discard(write)
        if len(self._writes) <= BATCHES_IN_HAND:
            self.run.store_keeps_up.set()

    async def _write(self, sightings: list[Sighting], reviews: list[Fields]) -> None:
        try:
            self.run.ledger |= await self.run.store.do(
                lambda store: store.write(str(self.run), sightings, reviews)
            )
        except StoreError as error:
            self.run.lose_store(error)
        except Exception as error:
            self.run.lose_store(StoreError(f"a batch could not be stored: {error!r}"))
            raise
