"""The little that the store asks of a database: tables of documents with a text `_id`."""

from collections.abc import Iterator, Sequence
from typing import Any, Protocol

type Document = dict[str, Any]


# Each table, with the field that it has an index on.
TABLES = {
    "businesses": "alias",
    "sightings": "business_id",
    "reviews": "business_id",
    "runs": "started_at",
    "search_runs": None,
    "ledgers": None,
    "unqualified": None,
    "maps": None,
    "calls": None,
    "yelpscrape": None,
}
# Sorts after every character of an id.
LAST = "\x7f"


class Driver(Protocol):
    """A write returns once it is durable. Every method raises StoreError when it fails."""

    description: str

    def prepare(self) -> None:
        """Create the indexes."""

    def find(self, table: str, field: str, values: Sequence[str]) -> list[Document]: ...

    def scan(self, table: str, prefix: str = "") -> Iterator[Document]:
        """The documents whose id starts so, in order of id."""

    def column(self, table: str, prefix: str, field: str) -> Iterator[tuple[str, object]]:
        """Like `scan`, but only each id and one field."""

    def ids(self, table: str, prefix: str = "") -> list[str]: ...

    def newest_runs(self, limit: int) -> list[Document]: ...

    def put(self, table: str, documents: Sequence[Document]) -> None: ...

    def swap(self, table: str, pairs: Sequence[tuple[Document | None, Document]]) -> list[str]:
        """Replace each old document by the new. Returns the ids that changed since being read."""

    def delete(self, table: str, ids: Sequence[str]) -> None: ...

    def close(self) -> None: ...
