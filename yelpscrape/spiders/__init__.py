"""The spiders. They choose what to fetch; sources read it, and pipelines store it."""

from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from yelpscrape.runs.run import Run


def run_of(crawler: Crawler) -> Run:
    """For components, which stay out of a crawl that has no run."""
    run = getattr(crawler.spider, "run", None)
    if not isinstance(run, Run):
        raise NotConfigured
    return run
