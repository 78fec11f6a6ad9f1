"""How a sighting changes the current record of a business. Pure.

Every field keeps the time of the response that gave it. The newer value wins, a field that a
sighting does not mention is left alone, and None erases. So sightings may repeat, in any order.
"""

from collections.abc import Mapping

from yelpscrape.items import BLANK, StoredReview
from yelpscrape.sources import SOURCES
from yelpscrape.sources.outlines import FILL_IN, filled_in
from yelpscrape.store.checksums import checksum
from yelpscrape.store.driver import Document
from yelpscrape.store.sighting import Sighting
from yelpscrape.utils.digests import digest

# For each field, or its outline: the time of the response that gave it, and its value.
type TimedValues = dict[str, tuple[str, object]]

# Added to a field's name for a value that a response gave only in outline.
OUTLINE = "~"


def identity(listing: Mapping[str, object], locale: str | None = None) -> str:
    """What must be unchanged in a listing for its details to be reused."""
    return digest([listing.get(name) for name in ("name", "alias", "street")]) + (locale or "")


def merge(current: Document | None, *sightings: Sighting) -> Document:
    current = current or {}
    timed = field_times_in(current)
    details = dict(current.get("details") or {})
    reviewed = dict(current.get("reviewed") or {})
    searches = {search["key"]: search for search in current.get("searches") or ()}
    seen = [current[key] for key in ("first_seen", "last_seen") if key in current]
    for sighting in sightings:
        for name, given in _timed_values(sighting).items():
            # A tie goes to the newcomer, so that replaying a run with a mended reader repairs it.
            if name not in timed or given[0] >= timed[name][0]:
                timed[name] = given
        source = sighting.fields["source"]
        if sighting.detailed and sighting.details_time >= details.get(source, {}).get("at", ""):
            details[source] = {"at": sighting.details_time, "listed_as": sighting.listed_as}
        if sighting.reviewed and sighting.reviewed["at"] >= reviewed.get(source, {}).get("at", ""):
            reviewed[source] = sighting.reviewed
        searches.setdefault(sighting.search["key"], sighting.search)
        seen.append(sighting.fields["scraped_at"])
    return _document(
        {
            "_id": sightings[0].fields["id"],
            **BLANK,
            **current,
            "first_seen": min(seen),
            "last_seen": max(seen),
            "searches": [searches[key] for key in sorted(searches)],
            "details": dict(sorted(details.items())),
            "reviewed": dict(sorted(reviewed.items())) or None,
        },
        timed,
    )


def pulled_back(current: Document, horizon: str, to: str) -> Document:
    """The record with the times that a wrong clock put in the future set to an earlier one."""

    def possible(at: str) -> str:
        return to if at > horizon else at

    timed = {name: (possible(at), value) for name, (at, value) in field_times_in(current).items()}
    details = {source: d | {"at": possible(d["at"])} for source, d in current["details"].items()}
    seen = {key: possible(current[key]) for key in ("first_seen", "last_seen")}
    ahead = max(current["last_seen"], current.get("ahead_until") or "")
    return _document(
        current | seen | {"details": details, "ahead_until": ahead, "reviewed": None}, timed
    )


def _timed_values(sighting: Sighting) -> TimedValues:
    at = sighting.fields["scraped_at"]
    timed: TimedValues = {name: (at, value) for name, value in sighting.fields.items()}
    for name in sighting.field_times.keys() & timed.keys():
        timed[name] = (sighting.field_times[name], timed[name][1])
    for name in sighting.reused:
        timed.pop(name, None)
    if sighting.detailed or sighting.moved_to:
        timed["moved_to"] = (sighting.details_time, sighting.moved_to)
    for name in sighting.outlines:
        if name in timed:
            timed[name + OUTLINE] = timed.pop(name)
    return timed


def forget(current: Document, before: str) -> Document:
    """The record without whatever was last given before this time."""
    timed = {name: value for name, value in field_times_in(current).items() if value[0] >= before}
    details = {source: d for source, d in current["details"].items() if d["at"] >= before}
    reviewed = {s: r for s, r in (current.get("reviewed") or {}).items() if r["at"] >= before}
    return _document({**current, "details": details, "reviewed": reviewed or None}, timed)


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


def merge_review(current: Document | None, *reviews: StoredReview) -> Document:
    """A whole text beats an excerpt; otherwise the newer wins."""

    def standing(version: Mapping[str, object]) -> tuple[bool, str]:
        source = SOURCES.get(str(version.get("source")))
        return bool(source and source.has_whole_reviews), str(version.get("scraped_at") or "")

    best = max(reversed(reviews), key=standing)
    incoming: Document = dict(best)
    if current and standing(current) > standing(incoming):
        return current
    incoming["digest"] = checksum("reviews", incoming)
    return {"_id": incoming["id"], **(current or {}), **incoming}
