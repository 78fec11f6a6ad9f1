"""A business is stored once for each search that finds it, and is in the feed once."""

from collections import defaultdict

from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem

from yelpscrape import signals
from yelpscrape.component import RunComponent
from yelpscrape.store.sighting import ValidBusiness


class DeduplicatePipeline(RunComponent):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._in_search: defaultdict[str, set[str]] = defaultdict(set)
        self._in_run: set[str] = set()

    def process_item(self, item: object) -> object:
        if not isinstance(item, ValidBusiness):
            return item
        sighting = item.sighting
        business_id, in_search = sighting.fields["id"], self._in_search[sighting.search["key"]]
        if business_id in in_search and not item.is_repeat:
            self.crawler.stats.inc_value(signals.HANDLED)
            raise DropItem("seen already in this search", log_level="DEBUG")
        in_search.add(business_id)
        if item.in_feed:
            item.in_feed = not (business_id in self._in_run or sighting.moved_to)
            self._in_run.add(business_id)
        return item
