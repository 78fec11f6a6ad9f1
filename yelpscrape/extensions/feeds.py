"""Scrapy's feeds, checked before the crawl, and written only once the outcome is known."""

from importlib.util import find_spec
from typing import Any, Self
from urllib.parse import urlsplit

from scrapy import Spider
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.extensions.feedexport import FeedExporter, FeedSlot

from yelpscrape import signals
from yelpscrape.component import run_of
from yelpscrape.errors import Problem, UserError
from yelpscrape.extensions.feed_storage import WholeFileStorage
from yelpscrape.output.exporters import Exporter
from yelpscrape.utils.internals import open_feed_slots

# By scheme: the module that Scrapy's storage imports, and its package.
STORAGE_PACKAGES = {"s3": ("boto3", "boto3"), "gs": ("google", "google-cloud-storage")}


def _shown(uri: str) -> str:
    """A feed's address without its password."""
    password = urlsplit(uri).password
    return uri.replace(f":{password}@", "@") if password else uri


def _missing_package(crawler: Crawler) -> str | None:
    for uri in crawler.settings.getdict("FEEDS"):
        scheme = str(uri).partition(":")[0]
        module, package = STORAGE_PACKAGES.get(scheme, ("scrapy", ""))
        if not find_spec(module):
            return f"{scheme}:// needs one more package: pip install {package}"
    return None


def _check(slot: FeedSlot) -> None:
    options = slot.feed_options
    other_options = options["item_export_kwargs"].keys() - {"delimiter"}
    utf8 = (options["encoding"] or "utf8").lower().replace("-", "").startswith("utf8")
    if issubclass(slot.exporters[slot.format], Exporter) and (other_options or not utf8):
        raise UserError(f"a {slot.format} feed is UTF-8, and its only option is `delimiter`")
    if isinstance(slot.storage, WholeFileStorage):
        slot.storage.check()


class Feeds(FeedExporter):
    """The stats extension calls `check` and `finish`."""

    def __init__(self, crawler: Crawler) -> None:
        self._error: str | None = None
        self._set_up_error: str | None = None
        try:
            super().__init__(crawler)
        except (NotConfigured, ValueError, OSError) as error:
            self._set_up_error = str(error) or _missing_package(crawler) or "see the line above"

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if not (crawler.settings["FEEDS"] or crawler.settings["FEED_URI"]):
            raise NotConfigured
        return super().from_crawler(crawler)

    def open_spider(self, spider: Spider) -> None:
        if self._set_up_error:
            self.feeds.clear()
        try:
            super().open_spider(spider)
        except (ValueError, OSError) as error:
            self._set_up_error = str(error)

    def check(self) -> None:
        if self._set_up_error:
            raise UserError(f"a feed can't work: {self._set_up_error}")
        if len(open_feed_slots(self)) < len(self.feeds):
            raise UserError("a feed's name has an unknown %(placeholder)s")
        for slot in open_feed_slots(self):
            _check(slot)

    async def item_scraped(self, item: Any, spider: Spider) -> None:
        try:
            await super().item_scraped(item, spider)
        except Exception as error:
            self._error = self._error or f"{type(error).__name__}: {error}"

    async def close_spider(self, spider: Spider) -> None:
        """See `finish`."""

    async def finish(self, *, even_if_empty: bool) -> list[str]:
        """Write the feeds, and return their addresses."""
        assert self.crawler.spider
        slots = open_feed_slots(self)
        written, expected = [], sum(slot.batch_id - 1 for slot in slots)
        for slot in slots:
            slot.store_empty &= even_if_empty
            if slot.itemcount or (slot.store_empty and slot.batch_id == 1):
                written.append(_shown(slot.uri))
            elif not even_if_empty and slot.batch_id == 1:
                note = f"nothing was found, so {_shown(slot.uri)} was left as it was"
                signals.report_note(self.crawler, note)
        if not self._error:
            await super().close_spider(self.crawler.spider)
        for slot in slots:
            for note in slot.exporter.notes if isinstance(slot.exporter, Exporter) else ():
                signals.report_note(self.crawler, f"in {_shown(slot.uri)}, {note}")
            if isinstance(slot.storage, WholeFileStorage):
                self._error = self._error or slot.storage.error
        stats = self.crawler.stats.get_stats()
        stored = sum(n for name, n in stats.items() if name.startswith("feedexport/success_count/"))
        if not self._error and stored >= expected + len(written):
            return written
        cause = f"a feed could not be written: {self._error or 'see the error above'}"
        again = f"Put that right, and write it again with: {run_of(self.crawler).launch.resume}"
        signals.report_problem(self.crawler, Problem(cause, again))
        return []
