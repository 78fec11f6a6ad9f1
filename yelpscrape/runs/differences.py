"""Which fields of a business differ between its sightings, in more than their form."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from yelpscrape.items import FIELDS, SIGHTING_FIELDS, Category, is_earlier
from yelpscrape.sources.outlines import filled_in
from yelpscrape.store.sighting import Sighting

# The url follows the alias, and the rating counts the review count. Photos come and go.
COMPARED = (
    frozenset(FIELDS) - SIGHTING_FIELDS - {"id", "url", "image_url", "photo_count", "rating_counts"}
)
TRANSLATED = frozenset(
    """name price categories street city state neighborhoods service_area attributes description
    health_score popular_items""".split()
)
# About 50 m: the sources round positions differently.
SAME_POSITION = 0.0005


class Difference(NamedTuple):
    field: str
    old: object
    new: object


def differences(before: Iterable[Sighting], now: Sighting, limit: str) -> Iterator[Difference]:
    # A run that began earlier may have been resumed later, so each value goes by its own time.
    known: dict[str, tuple[object, Sighting]] = {}
    for sighting in before:
        for name, value in sighting.fields.items():
            at = sighting.time_of(name)
            is_newest = name not in known or at >= known[name][1].time_of(name)
            if is_newest and is_earlier(at, now.time_of(name), limit):
                known[name] = value, sighting
    for name, new in now.fields.items():
        if name in COMPARED and name in known and name not in now.reused:
            old, then = known[name]
            if old != new and not _same(name, old, new, then, now):
                yield Difference(name, old, new)
    if now.fields.get("is_closed") and known and "is_closed" not in known:
        yield Difference("is_closed", None, True)


def _same(name: str, old: Any, new: Any, then: Sighting, now: Sighting) -> bool:
    """Whether two values differ only in order, or in what their source or depth shows."""
    same_source = then.fields["source"] == now.fields["source"]
    if name in TRANSLATED and then.locale != now.locale:
        return name != "categories" or _same_aliases(old, new)
    if name in ("attributes", "service_area", "description") and not (
        same_source and then.detailed == now.detailed
    ):
        return True
    if old is None or new is None:
        # Only the API's dearer plans have links, and only a web page says that there is no price.
        return not same_source and name in ("menu_url", "website", "price")
    if name == "categories":
        return {c["title"] for c in old} == {c["title"] for c in new}
    if name == "attributes":
        # An earlier release kept only whether it had an amenity, and not the value.
        return bool(old.keys() == new.keys()) and all(
            value == new[key] or (value is True and isinstance(new[key], str))
            for key, value in old.items()
        )
    if name in ("neighborhoods", "transactions", "popular_items"):
        return set(old) == set(new)
    if name in ("latitude", "longitude"):
        return bool(abs(old - new) < SAME_POSITION)
    if name == "street":
        outlined = [name in sighting.outlines for sighting in (then, now)]
        return bool(
            (outlined[0] and filled_in(name, old, new) == new)
            or (outlined[1] and filled_in(name, new, old) == old)
        )
    return name == "closed_until" and old[:10] == new[:10]


def _same_aliases(old: list[Category] | None, new: list[Category] | None) -> bool:
    one, other = ({category["alias"] for category in each or ()} for each in (old, new))
    return one == other or None in one | other
