"""Sources build addresses and read bodies. No I/O."""

from yelpscrape.sources.api import ApiSource
from yelpscrape.sources.web import WebSource

__all__ = ["ApiSource", "Source", "WebSource"]

Source = ApiSource | WebSource
