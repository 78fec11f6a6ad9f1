"""Every use of another library's internals. None of these has a public hook.

tests/utils/test_internals.py fails if one goes, and Scrapy is pinned to the tested minor version.
"""

import asyncio
from typing import TYPE_CHECKING

from scrapy.core.engine import EngineState
from scrapy.crawler import Crawler
from scrapy.settings import BaseSettings

if TYPE_CHECKING:
    from scrapy.extensions.feedexport import FeedExporter, FeedSlot

POLL_SECONDS = 0.1
# The setting that switches each off, and where Scrapy lists it.
SLOW_TO_IMPORT = {
    "REMOTE_CONTROL_ENABLED": ("EXTENSIONS_BASE", "scrapy.extensions.remote_control.RemoteControl"),
    "COOKIES_ENABLED": (
        "DOWNLOADER_MIDDLEWARES_BASE",
        "scrapy.downloadermiddlewares.cookies.CookiesMiddleware",
    ),
}


def is_closing(crawler: Crawler) -> bool:
    return crawler.engine.state is EngineState.SPIDER_CLOSING


async def wait_until_closing(crawler: Crawler) -> None:
    """Scrapy sends no signal when it begins to close, only when every request has ended."""
    while not is_closing(crawler):
        await asyncio.sleep(POLL_SECONDS)


def is_inspecting(crawler: Crawler) -> bool:
    """Whether the spider only lends its settings and callbacks to one of Scrapy's own commands.

    `shell` builds it after the settings are frozen. `fetch`, `view` and `parse` replace `start`.
    """
    start = crawler.spidercls.start
    return crawler.settings.frozen or start.__module__.startswith("scrapy.commands.")


def skip_unused_imports(settings: BaseSettings) -> None:
    """Scrapy imports components that are switched off, which takes a quarter of its start-up."""
    for switch, (group, component) in SLOW_TO_IMPORT.items():
        if not settings.getbool(switch):
            settings[group].pop(component, None)


def open_feed_slots(exporter: FeedExporter) -> list[FeedSlot]:
    """The current batch of each feed. No signal tells of one that fails while being finished."""
    return exporter.slots


def decompress(body: bytes, encoding: str, max_size: int) -> bytes:
    """Scrapy's decoders, which it offers only inside a running crawl."""
    from scrapy.downloadermiddlewares.httpcompression import HttpCompressionMiddleware

    return HttpCompressionMiddleware._decode(body, encoding.lower().encode(), max_size)


def shorten_pymongo_sleep() -> None:
    """pymongo's threads sleep 0.5 s at a time, and a process can't exit until they wake."""
    from pymongo import common

    common.MIN_HEARTBEAT_INTERVAL = 0.05
