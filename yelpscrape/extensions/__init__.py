"""Scrapy extensions: a run's outcome, its progress and its feeds."""
