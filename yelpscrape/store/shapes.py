"""Whether a stored document has the shape that its readers need. Its values may be anything."""

from datetime import datetime
from typing import get_type_hints

import msgspec
from msgspec import Struct

from yelpscrape.items import BusinessRecord, Reviewed, SourceName, StoredReview
from yelpscrape.store.driver import Document


class _Label(Struct):
    key: str
    place: str | None = None
    query: str | None = None
    category: str | None = None


class _Details(Struct):
    at: datetime
    listed_as: str | None


class _Business(Struct, kw_only=True):
    first_seen: datetime
    last_seen: datetime
    searches: list[_Label]
    details: dict[SourceName, _Details]
    said: list[tuple[datetime, str]]
    kept: dict[str, object]
    moved_to: str | None
    reviewed: dict[SourceName, Reviewed] | None = None


class _Sighting(Struct):
    run: str
    business_id: str
    scraped_at: datetime
    rating: float | None
    review_count: int | None
    seen: str


class _Ledger(Struct):
    entries: str


def _record(model: type, *bases: type[Struct]) -> type[Struct]:
    # The hints come without their limits: a stricter model must not shut out what is stored.
    hints = get_type_hints(model)
    for name in hints.keys() & {"scraped_at", "created_at", "replied_at"}:
        hints[name] = datetime
    optional = [(name, hint | None, None) for name, hint in hints.items() if name != "id"]
    return msgspec.defstruct(
        model.__name__, [("id", str), *optional], bases=bases or None, kw_only=True
    )


SHAPES: dict[str, type[Struct]] = {
    "businesses": _record(BusinessRecord, _Business),
    "reviews": _record(StoredReview),
    "sightings": _Sighting,
    "ledgers": _Ledger,
}


def is_sound(table: str, document: Document) -> bool:
    try:
        if table in SHAPES:
            msgspec.convert(document, SHAPES[table])
    except msgspec.ValidationError:
        return False
    return True
