"""What changed, read off a run's sightings and those of the runs before it."""

from collections.abc import Iterable, Iterator, Set
from enum import StrEnum
from itertools import dropwhile, tee

from msgspec import Struct

from yelpscrape.errors import Outcome, UserError
from yelpscrape.items import horizon, is_earlier
from yelpscrape.jobs.job import LOOKUP_KEY, NOT_SEARCHES
from yelpscrape.jobs.search import title_of
from yelpscrape.runs.differences import differences
from yelpscrape.runs.extent import Extent
from yelpscrape.runs.history import earlier_runs
from yelpscrape.runs.report import Report, SearchReport, SearchRun
from yelpscrape.store.sighting import Sighting
from yelpscrape.store.store import Store, batches


class ChangeKind(StrEnum):
    NEW = "new"
    CLOSED = "closed"
    MOVED = "moved"
    NOT_SEEN = "not_seen"
    # Not seen in the search, though its own page says that it is open.
    STILL_OPEN = "still_open"
    CHANGED = "changed"


class Change(Struct):
    id: str
    name: str
    kind: ChangeKind
    field: str | None
    old: object
    new: object
    street: str | None
    city: str | None
    url: str | None
    search: str | None
    # When it was noticed.
    at: str
    latitude: float | None
    longitude: float | None


def with_sightings(store: Store, runs: Iterable[SearchRun]) -> Iterator[SearchRun]:
    """The runs that saw anything, or saw that there was nothing."""
    for run in runs:
        # A killed run never wrote down what it found, and a pruned one has lost it.
        if (run.read_all and not run.found) or store.has_sightings(run.run, run.key):
            yield run


def unseen(
    store: Store, runs: Iterable[SearchRun], seen: Set[str]
) -> Iterator[tuple[SearchRun, Sighting]]:
    """The last sightings of those not in `seen` that these runs saw, back to a complete one."""
    accounted = set(seen)
    for run in with_sightings(store, runs):
        missing = sorted(store.seen_ids(run.run, run.key) - accounted)
        accounted.update(missing)
        for sighting in store.sightings_of(run.run, run.key, missing):
            if not sighting.moved_to and sighting.fields.get("in_place") is not False:
                yield run, sighting
        if run.outcome is Outcome.COMPLETE:
            return


class Comparison:
    """With `since` (a time) or `against` (a run), the runs in between are passed over."""

    def __init__(
        self, store: Store, report: Report, since: str | None = None, against: str | None = None
    ) -> None:
        self.store, self.report, self._since, self._against = store, report, since, against
        self._horizon = horizon()
        # The runs that it was compared with. Whole once the changes have been read.
        self.baselines: set[str] = set()

    def changes(self) -> list[Change]:
        """A business that several of the run's searches found has each change told once."""
        told: dict[tuple[object, ...], Change] = {}
        for search in (search for search in self.report.searches if not search.open_now):
            for change in self._changes_in(search):
                told.setdefault((change.id, change.kind, change.field), change)
        if self._against and not self.baselines:
            raise UserError(
                f"run {self._against} is no earlier run of the same search, or was pruned"
            )
        order = list(ChangeKind)
        return sorted(told.values(), key=lambda c: (order.index(c.kind), c.name, c.id))

    def _earlier(self, key: str) -> Iterator[SearchRun]:
        """The baseline, and the runs before it."""
        runs = earlier_runs(self.store, key, self.report)
        if self._against:
            return dropwhile(lambda run: run.run != self._against, runs)
        if not self._since or key in NOT_SEARCHES:
            return runs
        every = list(runs)
        # The last complete one before that time. Where the history is shorter, its first.
        before = [run for run in every if run.started_at <= self._since]
        choices = before + [run for run in reversed(every) if run not in before]
        choices.sort(key=lambda run: run.outcome is not Outcome.COMPLETE)
        baseline = next(with_sightings(self.store, choices), None)
        return iter(every[every.index(baseline) :] if baseline else ())

    def _changes_in(self, search: SearchReport) -> Iterator[Change]:
        store, run, key = self.store, self.report.run, search.key
        is_search = key not in NOT_SEARCHES
        for_previous, for_new, for_gone = tee(self._earlier(key), 3)
        previous = (
            next(with_sightings(store, for_previous), None) if is_search or self._against else None
        )
        if is_search and not previous:
            for now in store.sightings_of(run, key, store.moved_ids(run, key)):
                yield _change(now, ChangeKind.MOVED, "id", now.fields["id"], now.moved_to)
            return
        own = store.fingerprints(run, key)
        then = store.fingerprints(previous.run, key) if previous else {}
        differing = [business for business, mark in own.items() if then.get(business) != mark]
        self.baselines.update([previous.run] if previous else ())
        extent = self._absence_shown_by(for_new) if is_search and own.keys() - then.keys() else None
        for ids in batches(differing):
            batch = list(store.sightings_of(run, key, ids))
            past = self._past_of(batch, key, previous)
            for now in batch:
                before = past[now.fields["id"]]
                if now.moved_to:
                    if all(sighting.moved_to != now.moved_to for sighting in before):
                        yield _change(now, ChangeKind.MOVED, "id", now.fields["id"], now.moved_to)
                elif is_search and all(sighting.search["key"] != key for sighting in before):
                    if extent and extent.was_absent(now, search.scope):
                        yield _change(now, ChangeKind.NEW)
                else:
                    for field, old, new in differences(before, now, self._horizon):
                        has_closed = field == "is_closed" and new
                        yield _change(
                            now,
                            ChangeKind.CLOSED if has_closed else ChangeKind.CHANGED,
                            field,
                            old,
                            new,
                        )
        if is_search and search.outcome is Outcome.COMPLETE:
            gone = Extent(store, run, search)
            last = unseen(store, for_gone, own.keys())
            for batch in batches(s for each, s in last if gone.has_gone(s, each.scope)):
                yield from self._fates(batch, search)

    def _absence_shown_by(self, runs: Iterable[SearchRun]) -> Extent | None:
        """Only a run that listed everything, and was not pruned, shows who was not there yet."""
        whole = next((run for run in runs if run.outcome is Outcome.COMPLETE), None)
        if not whole or len(self.store.seen_ids(whole.run, whole.key)) < whole.found:
            return None
        return Extent(self.store, whole.run, whole)

    def _past_of(
        self, batch: list[Sighting], key: str, previous: SearchRun | None
    ) -> dict[str, list[Sighting]]:
        past: dict[str, list[Sighting]] = {now.fields["id"]: [] for now in batch}
        for sighting in self.store.sightings_of(previous.run, key, past) if previous else ():
            past[sighting.fields["id"]].append(sighting)
        end = self._since or "~"
        if previous and (self._since or self._against):
            _, end = previous.listed_between or ("", previous.started_at)
        # Only where the last run did not give a field is the whole history read.
        gaps = {
            now.fields["id"]: min(now.fields["scraped_at"], end)
            for now in batch
            if not any(self._gives_all(then, now) for then in past[now.fields["id"]])
        }
        for other, sighting in self.store.history(gaps):
            if other != self.report.run and _first_time(sighting) < gaps[sighting.fields["id"]]:
                past[sighting.fields["id"]].append(sighting)
                self.baselines.update(() if previous else [other])
        return past

    def _gives_all(self, then: Sighting, now: Sighting) -> bool:
        is_before = is_earlier(then.fields["scraped_at"], _first_time(now), self._horizon)
        return is_before and now.fields.keys() <= then.fields.keys()

    def _fates(self, batch: list[Sighting], search: SearchReport) -> Iterator[Change]:
        """A look-up since its last listing, by `confirm_closed` or by hand, may tell more."""
        report, listed_at = self.report, {s.fields["id"]: s.fields["scraped_at"] for s in batch}
        looked_up: dict[str, tuple[str, Sighting]] = {}
        for run, sighting in sorted(
            self.store.history(listed_at), key=lambda pair: pair[1].fields["scraped_at"]
        ):
            key, at = sighting.fields["id"], sighting.fields["scraped_at"]
            is_in_time = run == report.run or at < report.started_at
            if at > listed_at[key] and is_in_time:
                looked_up[key] = run, sighting
        for listed in batch:
            run, found = looked_up.get(listed.fields["id"], ("", listed))
            change = _change(listed, ChangeKind.NOT_SEEN)
            change.at = found.fields["scraped_at"]
            if found.moved_to:
                change.kind, change.field = ChangeKind.MOVED, "id"
                change.old, change.new = change.id, found.moved_to
            elif found.fields.get("is_closed") and not listed.fields.get("is_closed"):
                change.kind, change.field = ChangeKind.CLOSED, "is_closed"
                change.old, change.new = listed.fields.get("is_closed"), True
            elif (
                run == report.run
                and found.search["key"] == LOOKUP_KEY
                and found.fields.get("is_closed") is False
            ):
                change.kind = ChangeKind.STILL_OPEN
            else:
                change.at = search.listed_between[1] if search.listed_between else report.started_at
            yield change


def _first_time(sighting: Sighting) -> str:
    return min([sighting.fields["scraped_at"], *sighting.field_times.values()])


def _change(
    sighting: Sighting,
    kind: ChangeKind,
    field: str | None = None,
    old: object = None,
    new: object = None,
) -> Change:
    fields = sighting.fields
    return Change(
        sighting.fields["id"],
        sighting.fields["name"],
        kind,
        field,
        old,
        new,
        street=fields.get("street"),
        city=fields.get("city"),
        url=fields.get("url"),
        search=title_of(sighting.search),
        at=sighting.time_of(field or "name"),
        latitude=fields.get("latitude"),
        longitude=fields.get("longitude"),
    )
