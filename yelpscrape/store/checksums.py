"""Checksums of stored documents. Stores hold them, so tests pin each one."""

from yelpscrape.items import FIELDS, REVIEW_FIELDS
from yelpscrape.store.driver import Document
from yelpscrape.store.migrations import FORMAT_1_KEYS
from yelpscrape.utils.digests import canonical_digest, digest

# Tells a checksum from those of format 1, which have no prefix.
PREFIX = "2:"
# Only the project's own keys are covered, so that users may add theirs.
OWN_KEYS = {
    "businesses": (
        *FIELDS,
        *("moved_to", "first_seen", "last_seen", "searches", "location", "details", "said", "kept"),
        *("ahead_until", "reviewed"),
    ),
    "reviews": (*REVIEW_FIELDS, "source", "scraped_at"),
}
SIGHTING_KEYS = ("run", "search", "business_id", "scraped_at", "rating", "review_count", "seen")


def checksum(table: str, document: Document) -> str:
    """Nulls are left out, so that adding a field changes no existing checksum."""
    values = {key: value for key in OWN_KEYS[table] if (value := document.get(key)) is not None}
    return PREFIX + canonical_digest(values)


def is_intact(table: str, document: Document) -> bool:
    stored = str(document.get("digest"))
    if stored.startswith(PREFIX):
        return stored == checksum(table, document)
    return stored == digest([document.get(key) for key in FORMAT_1_KEYS[table]])


def sighting_checksum(document: Document) -> str:
    return digest([document.get(key) for key in SIGHTING_KEYS])
