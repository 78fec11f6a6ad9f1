"""What changed, read off consecutive sightings."""

from collections.abc import Iterable, Iterator
from enum import StrEnum
from typing import Any

from msgspec import Struct

from yelpscrape.errors import Outcome
from yelpscrape.items import FIELDS, SIGHTING_FIELDS, Category, horizon, is_earlier
from yelpscrape.jobs.job import LOOKUP_KEY, SAVED_KEY
from yelpscrape.runs.extent import Extent
from yelpscrape.runs.history import earlier_runs
from yelpscrape.runs.report import Report, SearchReport, SearchRun
from yelpscrape.sources.outlines import filled_in
from yelpscrape.store.sighting import Sighting
from yelpscrape.store.store import Store, batches


class ChangeKind(StrEnum):
    NEW = "new"
    CLOSED = "closed"
    MOVED = "moved"
    NOT_SEEN = "not_seen"
    CHANGED = "changed"


class Change(Struct):
    id: str
    name: str
    kind: ChangeKind
    field: str | None = None
    old: object = None
    new: object = None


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


def changes(store: Store, report: Report) -> Iterator[Change]:
    """A business that several of the run's searches found has each change told once."""
    told = set()
    for search in (search for search in report.searches if not search.open_now):
        for change in _changes_in(store, report, search):
            if (key := (change.id, change.kind, change.field)) not in told:
                told.add(key)
                yield change


def sorted_changes(store: Store, report: Report) -> list[Change]:
    return sorted(
        changes(store, report), key=lambda c: (list(ChangeKind).index(c.kind), c.name, c.id)
    )


def has_past(store: Store, report: Report) -> bool:
    return any(
        search.key in (LOOKUP_KEY, SAVED_KEY) or any(_earlier(store, report, search))
        for search in report.searches
        if not search.open_now
    )


def _earlier(store: Store, report: Report, search: SearchReport) -> Iterator[SearchRun]:
    """The earlier runs of the search that saw anything, or saw that there was nothing."""
    for run in earlier_runs(store, search.key, report):
        # A killed run never wrote down what it found, and a pruned one has lost it.
        if (run.read_all and not run.found) or store.seen_ids(run.run, search.key):
            yield run


def _changes_in(store: Store, report: Report, search: SearchReport) -> Iterator[Change]:
    run, key = report.run, search.key
    is_search = key not in (LOOKUP_KEY, SAVED_KEY)
    previous = next(_earlier(store, report, search), None) if is_search else None
    # Only a run that listed everything shows that a business was not there yet.
    whole = (each for each in earlier_runs(store, key, report) if each.outcome is Outcome.COMPLETE)
    baseline = next(whole, None) if previous else None
    is_kept = baseline and len(store.seen_ids(baseline.run, key)) >= baseline.found
    extent = Extent(store, baseline.run, baseline) if baseline and is_kept else None
    limit = horizon()
    for batch in batches(store.sightings(run, key)):
        past: dict[str, list[Sighting]] = {s.fields["id"]: [] for s in batch}
        for sighting in store.sightings_of(previous.run, key, past) if previous else ():
            past[sighting.fields["id"]].append(sighting)
        # Only where the last run did not give a field is the whole history read.
        gaps = {
            s.fields["id"]: s.fields["scraped_at"]
            for s in batch
            if (previous or not is_search)
            and not any(_gives_all_before(p, s, limit) for p in past[s.fields["id"]])
        }
        for other, sighting in store.history(gaps):
            if other != run and _first_time(sighting) < gaps[sighting.fields["id"]]:
                past[sighting.fields["id"]].append(sighting)
        for now in batch:
            before = sorted(past[now.fields["id"]], key=lambda s: s.fields["scraped_at"])
            if now.moved_to:
                if all(sighting.moved_to != now.moved_to for sighting in before):
                    yield _change(now, ChangeKind.MOVED, "id", now.fields["id"], now.moved_to)
            elif previous and all(sighting.search["key"] != key for sighting in before):
                if extent and extent.was_absent(now, search.scope):
                    yield _change(now, ChangeKind.NEW)
            elif before:
                yield from _differences(before, now, limit)
    if previous and search.outcome is Outcome.COMPLETE:
        yield from _not_seen(store, report, search)


def _not_seen(store: Store, report: Report, search: SearchReport) -> Iterator[Change]:
    accounted = store.seen_ids(report.run, search.key)
    extent = Extent(store, report.run, search)
    for earlier in _earlier(store, report, search):
        missing = sorted(store.seen_ids(earlier.run, search.key) - accounted)
        accounted.update(missing)
        for sighting in store.sightings_of(earlier.run, search.key, missing):
            if not sighting.moved_to and extent.has_gone(sighting, earlier.scope):
                yield _change(sighting, ChangeKind.NOT_SEEN)
        if earlier.outcome is Outcome.COMPLETE:
            return


def _first_time(sighting: Sighting) -> str:
    return min([sighting.fields["scraped_at"], *sighting.field_times.values()])


def _gives_all_before(then: Sighting, now: Sighting, limit: str) -> bool:
    is_before = is_earlier(then.fields["scraped_at"], _first_time(now), limit)
    return is_before and now.fields.keys() <= then.fields.keys()


def _differences(before: Iterable[Sighting], now: Sighting, limit: str) -> Iterator[Change]:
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
                kind = ChangeKind.CLOSED if name == "is_closed" and new else ChangeKind.CHANGED
                yield _change(now, kind, name, old, new)
    if now.fields.get("is_closed") and known and "is_closed" not in known:
        yield _change(now, ChangeKind.CLOSED, "is_closed", None, True)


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


def _change(
    sighting: Sighting,
    kind: ChangeKind,
    field: str | None = None,
    old: object = None,
    new: object = None,
) -> Change:
    return Change(sighting.fields["id"], sighting.fields["name"], kind, field, old, new)
