"""What one search of one run saw of one business."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from msgspec import Struct

from yelpscrape.items import BusinessRecord, Reviewed, SearchLabel, StoredReview
from yelpscrape.sources import SOURCES

if TYPE_CHECKING:
    StoredFields = BusinessRecord
else:
    # Not validated again on reading: a stricter model must not shut out what is stored.
    StoredFields = dict


class Sighting(Struct, omit_defaults=True):
    """The store keeps it as JSON. ScrapedBusiness describes the fields that the two share."""

    fields: StoredFields
    search: SearchLabel
    detailed: bool = False
    listed_as: str | None = None
    reused: tuple[str, ...] = ()
    moved_to: str | None = None
    field_times: dict[str, str] = {}
    # Only where the details are older than `scraped_at`.
    detailed_at: str | None = None
    reviewed: Reviewed | None = None
    # None for en_US.
    locale: str | None = None

    @property
    def details_time(self) -> str:
        return self.detailed_at or self.fields["scraped_at"]

    @property
    def outlines(self) -> tuple[str, ...]:
        """The fields that it has only in outline."""
        source = SOURCES[self.fields["source"]]
        return source.details_outlines if self.detailed else source.listing_outlines

    def time_of(self, name: str) -> str:
        return self.field_times.get(name, self.fields["scraped_at"])


@dataclass(slots=True)
class ValidBusiness:
    """An item between validation and the store."""

    sighting: Sighting
    reviews: list[StoredReview]
    in_feed: bool = True
    is_repeat: bool = False
