"""Components and spiders as a user would write them, for test_addon.py."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

import scrapy
from scrapy.exceptions import DropItem

from yelpscrape.spiders.yelp import YelpSpider

if TYPE_CHECKING:
    from numbers import Real


def record(line):
    with Path(os.environ["EVENTS"]).open("a") as file:
        print(line, file=file)


class KeepTheBest:
    @classmethod
    def from_crawler(cls, crawler):
        pipeline = cls()
        pipeline.least = float(getattr(crawler.spider, "least_rating", 4.6))
        return pipeline

    def process_item(self, item):
        item["categories"].clear()
        if item["rating"] < self.least:
            raise DropItem("too low", log_level="DEBUG")
        return item | {"mine": True}


class Broken:
    def process_item(self, item):
        raise KeyError("oops")


class Webhook:
    async def process_item(self, item):
        response = await scrapy.Request(os.environ["HOOK"], dont_filter=True)
        record(f"hook {response.status}")
        return item


class AddHeader:
    def process_request(self, request):
        request.headers["X-Team"] = "data"


class CountItems:
    async def process_spider_output(self, response, result):
        async for output in result:
            record("output")
            yield output


class DropEverything:
    async def process_spider_output(self, response, result):
        async for output in result:
            if isinstance(output, scrapy.Request):
                yield output


class Listener:
    @classmethod
    def from_crawler(cls, crawler):
        listener = cls()
        crawler.signals.connect(listener.scraped, scrapy.signals.item_scraped)
        return listener

    def scraped(self):
        record("scraped")


class OwnAddon:
    def update_settings(self, settings):
        record("addon")


class PlainSpider(scrapy.Spider):
    name = "plain"

    async def start(self):
        yield scrapy.Request(self.url)

    def parse(self, response):
        yield {"text": response.text}


class CoffeeSpider(YelpSpider):
    name = "coffee"
    query = "coffee"
    price = (1, 2)
    details = True
    least_rating: Real = 0
    custom_settings: ClassVar = {"ITEM_PIPELINES": {KeepTheBest: 300}}

    def __init__(self, town="Nowhere", **arguments):
        super().__init__(**arguments)
        self.place = f"{town}, TX"
