"""Each test fails if a library drops an internal that utils/internals.py uses."""

import gzip
import inspect

import scrapy
from pymongo import common
from pymongo.synchronous import monitor
from scrapy.commands import fetch, parse
from scrapy.core.engine import EngineState, ExecutionEngine
from scrapy.crawler import Crawler
from scrapy.extensions.feedexport import FeedExporter
from scrapy.settings import Settings

from tests.harness import ROOT
from yelpscrape.utils import internals


def test_scrapy_is_pinned_to_the_tested_minor_version():
    major, minor, *_ = scrapy.version_info
    for name in ("pyproject.toml", "requirements.txt"):
        assert f"scrapy>={major}.{minor},<{major}.{minor + 1}" in (ROOT / name).read_text()


def test_the_engine_tells_when_it_is_closing():
    assert EngineState.SPIDER_CLOSING.name in inspect.getsource(ExecutionEngine.close_spider_async)


def test_fetch_and_parse_replace_start():
    assert all("spidercls.start = start" in inspect.getsource(each) for each in (fetch, parse))


def test_unused_components_are_where_we_look_for_them():
    settings = Settings({"COOKIES_ENABLED": False, "REMOTE_CONTROL_ENABLED": False})
    listed = internals.SLOW_TO_IMPORT.values()
    assert all(component in settings[group] for group, component in listed)
    internals.skip_unused_imports(settings)
    assert not any(component in settings[group] for group, component in listed)


def test_the_feed_exporter_has_slots():
    settings = {"FEEDS": {"stdout:": {"format": "json"}}, "FEED_MODE": "append"}
    exporter = FeedExporter(Crawler(scrapy.Spider, settings))
    exporter.open_spider(object())
    [slot] = internals.open_feed_slots(exporter)
    assert (slot.uri, slot.itemcount, slot.batch_id, slot.store_empty) == ("stdout:", 0, 1, True)


def test_scrapys_decoders():
    assert internals.decompress(gzip.compress(b"page"), "GZIP", 100) == b"page"
    assert internals.decompress(b"page", "", 100) == b"page"


def test_pymongo_reads_the_interval_that_we_shorten():
    assert "common.MIN_HEARTBEAT_INTERVAL" in inspect.getsource(monitor)
    internals.shorten_pymongo_sleep()
    assert common.MIN_HEARTBEAT_INTERVAL < 0.5
