"""API results as people keep them: in lists, wrappers or JSON Lines. They are found by shape."""

from dataclasses import dataclass, field
from typing import Any

import msgspec

from yelpscrape.errors import Unreadable
from yelpscrape.items import RawFields
from yelpscrape.sources.api import read_row
from yelpscrape.sources.reading import Json, dig, load_json, reader

FLATTENED = (
    "it has flattened columns: save the API's JSON as it came, or give it as businesses=FILE"
)
HAR = "it is a HAR recording: save the pages, or the API's bodies, as files of their own"
# Besides an id and a name, a business has one of these, which a review's author does not.
BUSINESS_KEYS = frozenset({"alias", "location", "coordinates", "rating", "categories"})
FLAT_KEYS = frozenset({"street", "address", "address1", "city", "latitude", "lat"})


@dataclass
class Found:
    # Each with whether it is from the details endpoint.
    businesses: list[tuple[RawFields, bool]] = field(default_factory=list)
    # What of the file could not be read.
    gap: str | None = None
    says_none: bool = False

    def search(self, node: object) -> None:
        if isinstance(node, list):
            # Among businesses, a row without an id or a name is a bad one, to be reported.
            has_rows = any(map(_is_business, node))
            for each in node:
                if has_rows and isinstance(each, dict) and each.keys() & BUSINESS_KEYS:
                    self._take(each)
                else:
                    self.search(each)
        elif isinstance(node, dict):
            self._search_object(node)

    def _search_object(self, node: Json) -> None:
        if _is_business(node):
            self._take(node)
        elif code := dig(node, "error", "code"):
            self.gap = f"it holds an API error, {str(code)[:60]}"
        elif dig(node, "log", "entries") is not None:
            raise Unreadable(HAR)
        elif node.keys() >= {"reviews", "total"}:
            self.gap = "the API's reviews do not say which business they are about"
        elif node.get("businesses") == []:
            self.says_none |= not node.get("total")
        else:
            self.search(list(node.values()))

    def _take(self, row: Json) -> None:
        location = row.get("location")
        is_flat = row.keys() & FLAT_KEYS or any(
            row[key] for key in row if key.startswith("location")
        )
        if isinstance(row.get("id"), list | dict) or (is_flat and not isinstance(location, dict)):
            raise Unreadable(FLATTENED)
        self.businesses.append((read_row(_with_whole_numbers(row)), "is_claimed" in row))


def _with_whole_numbers(node: Any) -> Any:
    """pandas writes 375 as 375.0 in a column that has a gap."""
    if isinstance(node, dict):
        return {key: _with_whole_numbers(value) for key, value in node.items()}
    if isinstance(node, list):
        return [_with_whole_numbers(value) for value in node]
    return int(node) if isinstance(node, float) and node.is_integer() else node


def _is_business(node: object) -> bool:
    return (
        isinstance(node, dict)
        and node.keys() >= {"id", "name"}
        and bool(node.keys() & BUSINESS_KEYS)
    )


@reader
def read_json(body: bytes) -> Found:
    found = Found()
    try:
        data = load_json(body)
    except msgspec.DecodeError:
        data = [load_json(line) for line in body.splitlines() if line.strip()]
    found.search(data)
    if not (found.businesses or (found.says_none and not found.gap)):
        raise Unreadable(found.gap or "it lists no business, and does not say that there are none")
    return found
