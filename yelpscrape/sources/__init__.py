"""Sources build addresses and read bodies. No I/O."""

from yelpscrape.sources.api import ApiSource
from yelpscrape.sources.base import Source
from yelpscrape.sources.web import WebSource

__all__ = ["SOURCES", "ApiSource", "Source", "WebSource"]

SOURCES: dict[str, type[Source]] = {source.name: source for source in (ApiSource, WebSource)}
