"""How a sighting changes the current record of a business. Pure.

Every field remembers when it was last said. The newer word wins, a field that a sighting does not
mention is left alone, and None erases. So sightings may repeat and come in any order.
"""

from collections.abc import Callable
from typing import Any

import msgspec

from yelpscrape.items import BLANK
from yelpscrape.store.checksums import checksum
from yelpscrape.store.driver import Document
from yelpscrape.utils.digests import digest

# For each field, or its outline: when it was said, and what.
TimedValues = dict[str, tuple[str, Any]]

OUTLINE = "~"


class Sighting(msgspec.Struct, omit_defaults=True):
    """What one search of one run saw of one business."""

    fields: Document
    # The search's key, place, query and category.
    search: Document
    detailed: bool = False
    listed_as: str | None = None
    reused: tuple[str, ...] = ()
    moved_to: str | None = None


def _full_street(outline: str, full: str) -> str:
    return full if full.startswith(outline + ", ") else outline


def _full_categories(outline: list[Document], full: list[Document]) -> list[Document]:
    aliases = {category["title"]: category["alias"] for category in full}
    return [{**c, "alias": c["alias"] or aliases.get(c["title"])} for c in outline]


# Some responses give a field only in outline: a web listing has a street's first line and no
# category aliases, and the API has few attributes. A newer outline must not wipe the full value.
FILL_IN: dict[str, Callable[[Any, Any], Any]] = {
    "street": _full_street,
    "categories": _full_categories,
    "attributes": lambda outline, full: full | outline,
}


def filled_in(name: str, newer: Any, older: Any) -> Any:
    both = name in FILL_IN and isinstance(newer, str | list | dict) and type(older) is type(newer)
    return FILL_IN[name](newer, older) if both else newer


def overlay(listing: Document, details: Document) -> Document:
    """A listing with its details. The details win, but for categories that they only outline."""
    both = listing | details
    if "categories" in details:
        both["categories"] = filled_in(
            "categories", details["categories"], listing.get("categories")
        )
    return both


def identity(listing: Document) -> str:
    """What must be unchanged in a listing for its details to be reused."""
    return digest([listing.get(name) for name in ("name", "alias", "street")])


def merge(current: Document | None, sighting: Sighting) -> Document:
    current = current or {}
    at, source = sighting.fields["scraped_at"], sighting.fields["source"]
    updates = {name: (at, value) for name, value in sighting.fields.items()}
    for name in sighting.reused:
        updates.pop(name, None)
    if sighting.detailed or sighting.moved_to:
        updates["moved_to"] = (at, sighting.moved_to)
    web_outlines = () if sighting.detailed else ("street", "categories")
    for name in ("attributes",) if source == "api" else web_outlines:
        if name in updates:
            updates[name + OUTLINE] = updates.pop(name)
    # A tie goes to the newcomer, so that replaying a run with a mended reader repairs it.
    timed = updates | {
        n: old for n, old in field_times_in(current).items() if n not in updates or old[0] > at
    }

    details = dict(current.get("details") or {})
    if sighting.detailed and at >= details.get(source, {}).get("at", ""):
        details[source] = {"at": at, "listed_as": sighting.listed_as}
    searches = {search["key"]: search for search in current.get("searches") or ()}
    searches.setdefault(sighting.search["key"], sighting.search)
    return _document(
        {
            "_id": sighting.fields["id"],
            **BLANK,
            **current,
            "first_seen": min(at, current.get("first_seen") or at),
            "last_seen": max(at, current.get("last_seen") or at),
            "searches": [searches[key] for key in sorted(searches)],
            "details": dict(sorted(details.items())),
        },
        timed,
    )


def forget(current: Document, before: str) -> Document:
    """The record without whatever was last said before this time."""
    timed = {name: value for name, value in field_times_in(current).items() if value[0] >= before}
    details = {source: d for source, d in current["details"].items() if d["at"] >= before}
    return _document({**current, "details": details}, timed)


def field_times_in(document: Document) -> TimedValues:
    kept = document.get("kept") or {}
    return {
        name: (at, kept[name] if name in kept else document.get(name.rstrip(OUTLINE)))
        for at, names in document.get("said") or ()
        for name in names.split()
    }


def _document(document: Document, timed: TimedValues) -> Document:
    for name in FILL_IN:
        if name in timed and timed.get(name + OUTLINE, ("",))[0] <= timed[name][0]:
            timed.pop(name + OUTLINE, None)
    by_time: dict[str, list[str]] = {}
    values = {}
    for name, (at, value) in timed.items():
        by_time.setdefault(at, []).append(name)
        values[name] = value
    # A full value and a newer outline are both kept, as the field shows a blend of the two.
    kept = {}
    for name in FILL_IN:
        if (outline := name + OUTLINE) in timed:
            if name in timed:
                kept[name], kept[outline] = values[name], values[outline]
            values[name] = filled_in(name, values.pop(outline), values.get(name))
    document.update(BLANK, moved_to=None)
    document.update(values)
    document["said"] = [[at, " ".join(sorted(by_time[at]))] for at in sorted(by_time)]
    document["kept"] = kept
    point = [document["longitude"], document["latitude"]]
    document["location"] = None if None in point else {"type": "Point", "coordinates": point}
    document["digest"] = checksum("businesses", document)
    return document


def merge_review(current: Document | None, review: Document) -> Document:
    """The web's whole text beats the API's excerpt; otherwise the newer wins."""

    def standing(version: Document) -> tuple[bool, str]:
        return version.get("source") == "web", version.get("scraped_at") or ""

    if current and standing(current) > standing(review):
        return current
    return {
        "_id": review["id"],
        **(current or {}),
        **review,
        "digest": checksum("reviews", review),
    }
