"""Crawl Yelp searches into MongoDB and feeds."""

__version__ = "0.2.0"
