"""How a Scrapy component finds the run that it serves."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest, NotConfigured

from yelpscrape.runs.run import Run

# The download handler of the run's own requests. Others, such as a user's pipeline may send, are
# not archived, counted or stopped.
HANDLER = "yelp"


class Stopped(IgnoreRequest):
    """The run has stopped, so this request was not sent."""


class NotArchived(IgnoreRequest):
    """An offline run asked for a response that it never got."""


class TooLarge(IgnoreRequest):
    """A body is over DOWNLOAD_MAXSIZE once it is decompressed."""


def find_run(crawler: Crawler) -> Run | None:
    run = getattr(crawler.spider, "current_run", None)
    return run if isinstance(run, Run) else None


def run_of(crawler: Crawler) -> Run:
    if not (run := find_run(crawler)):
        raise NotConfigured
    return run


def is_ours(request: Request) -> bool:
    return request.meta.get("download_handler") == HANDLER


def attempts(request: Request) -> int:
    return int(request.meta.get("retry_times", 0)) + 1


class RunComponent:
    def __init__(self, crawler: Crawler) -> None:
        self.crawler, self.run = crawler, run_of(crawler)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)
