"""Crawl Yelp searches into MongoDB and feeds."""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.3.0"
__all__ = ["businesses", "reviews"]

if TYPE_CHECKING:
    from yelpscrape.stored import businesses, reviews
else:

    def __getattr__(name: str) -> object:
        # Loaded on first use, as every crawl imports this package.
        if name not in __all__:
            raise AttributeError(name)
        return getattr(import_module("yelpscrape.stored"), name)
