"""What a source can do. Other code asks this, and never which source it has."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from typing import ClassVar, Self

from yelpscrape.errors import StopReason
from yelpscrape.items import RawFields, SourceName
from yelpscrape.jobs.search import Filters, Search
from yelpscrape.sources.pages import BusinessDetails, Moved, Page, PageQuery


class Source(ABC):
    name: ClassVar[SourceName]
    title: ClassVar[str]
    # The setting that holds its address.
    url_setting: ClassVar[str]
    needs_key: ClassVar[bool]
    obeys_robots: ClassVar[bool]
    works_in_browser: ClassVar[bool]

    page_size: ClassVar[int]
    sorts: ClassVar[tuple[str, ...]]
    # In metres, where a search takes a centre and a radius. None where it takes a box.
    max_radius: ClassVar[int | None]
    ignores_unknown_category: ClassVar[bool]
    # Whether a listing has its postcode and position, or only the details do.
    lists_whole_addresses: ClassVar[bool]

    # Where reviews are on the business's own page. None where they take one request of their own.
    reviews_per_page: ClassVar[int | None]
    # Whole texts with owners' replies, rather than excerpts.
    has_whole_reviews: ClassVar[bool]
    # The fields that a listing, and that details, give only in outline; see outlines.py.
    listing_outlines: ClassVar[tuple[str, ...]]
    details_outlines: ClassVar[tuple[str, ...]]

    def __init__(self, base: str = "") -> None:
        self.base = base.rstrip("/")

    @classmethod
    def for_locales(cls, base: str, locales: set[str]) -> Self:
        """Raises UserError if one run can't have them all."""
        return cls(base)

    def check_filters(self, filters: Filters) -> None:  # noqa: B027
        """Raises UserError for one that it does not have."""

    @abstractmethod
    def search_url(self, search: Search, query: PageQuery) -> str: ...

    def name_url(self, name: str, address: str, search: Search) -> str:
        """A search for one business. `read_search` reads the answer.

        The API's endpoint for matches gives no rating, so a full record would take a second call.
        """
        return self.search_url(
            replace(search, query=name, place=address), PageQuery(sort="recommended")
        )

    def phone_url(self, phone: str, search: Search) -> str | None:
        """Likewise. None where it has no such search."""
        return None

    @abstractmethod
    def reference(self, business: RawFields) -> str:
        """The id or alias by which the business is best asked for."""

    @abstractmethod
    def business_url(self, reference: str, search: Search) -> str: ...

    @abstractmethod
    def reviews_url(self, reference: str, search: Search, offset: int = 0) -> str: ...

    @abstractmethod
    def refusal(
        self, url: str, status: int, headers: Mapping[str, str], body: bytes
    ) -> StopReason | None:
        """Why the run must stop, if this response says so."""

    @abstractmethod
    def withholds(self, status: int, body: bytes) -> bool:
        """Whether this is a final "no" about one business, rather than a fault."""

    @abstractmethod
    def read_search(self, status: int, body: bytes) -> Page: ...

    @abstractmethod
    def read_business(self, status: int, body: bytes) -> BusinessDetails | Moved: ...

    @abstractmethod
    def read_reviews(self, status: int, body: bytes) -> BusinessDetails: ...
