"""Validation and deduplication, without a crawl."""

from types import SimpleNamespace
from unittest.mock import Mock

import pytest
from scrapy.exceptions import DropItem
from scrapy.signalmanager import SignalManager

from yelpscrape import signals
from yelpscrape.items import ScrapedBusiness
from yelpscrape.pipelines.deduplicate import DeduplicatePipeline
from yelpscrape.pipelines.validate import ValidatePipeline
from yelpscrape.runs.run import Run
from yelpscrape.runs.tally import Tally


@pytest.fixture
def crawler():
    spider = SimpleNamespace(current_run=Mock(Run))
    crawler = SimpleNamespace(spider=spider, stats=Mock(), signals=SignalManager(), tally=Tally())
    crawler.signals.connect(crawler.tally.add_failure, signals.url_failed)
    return crawler


def scraped(search="one", **fields):
    fields = {"id": "a" * 22, "name": "Cafe", "source": "web", "scraped_at": "now"} | fields
    return ScrapedBusiness(fields, {"key": search}, "url", country="US")


def test_a_bad_optional_value_is_dropped_and_counted(crawler):
    valid = ValidatePipeline(crawler).process_item(scraped(rating=9, phone="(512) 555-0100"))
    assert "rating" not in valid.sighting.fields
    assert valid.sighting.fields["phone"] == "+15125550100"
    crawler.stats.inc_value.assert_called_once_with(signals.DROPPED_FIELD + "rating")


def test_a_rejected_record_counts_against_its_own_search(crawler):
    with pytest.raises(DropItem):
        ValidatePipeline(crawler).process_item(scraped("two", name=""))
    assert [failure.cause for failure in crawler.tally.failures] == [
        "rejected record: it has no name"
    ]
    assert {key: search.failures for key, search in crawler.tally.searches.items()} == {"two": 1}


def test_searches_may_be_interleaved(crawler):
    validate, deduplicate = ValidatePipeline(crawler), DeduplicatePipeline(crawler)

    def process(search):
        return deduplicate.process_item(validate.process_item(scraped(search)))

    assert [process("one").in_feed, process("two").in_feed] == [True, False]
    with pytest.raises(DropItem):
        process("one")


def test_an_item_of_another_kind_passes(crawler):
    item = {"mine": 1}
    for pipeline in (ValidatePipeline, DeduplicatePipeline):
        assert pipeline(crawler).process_item(item) is item
