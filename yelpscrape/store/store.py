"""The one logic above both databases."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import batched, chain
from pathlib import Path

import msgspec
from msgspec import json

from yelpscrape.errors import StoreError
from yelpscrape.items import StoredReview, horizon, just_before, timestamp
from yelpscrape.store.checksums import sighting_checksum
from yelpscrape.store.driver import Document, Driver
from yelpscrape.store.merge import merge, merge_review, pulled_back
from yelpscrape.store.migrations import FORMAT
from yelpscrape.store.shapes import is_sound
from yelpscrape.store.sighting import Sighting

BATCH = 500
MAX_CLASHES = 50
ALWAYS_SEEN = {"id", "name", "source", "scraped_at"}
_TIME = re.compile(r':"2\d{3}-[\dT:-]{14}\.\d{3}Z"')
_decode_sighting = json.Decoder(Sighting).decode


def batches[T](values: Iterable[T], size: int = BATCH) -> Iterator[list[T]]:
    return map(list, batched(values, size, strict=False))


def open_store(mongo_uri: str | None, database: str | None, data_dir: Path) -> Store:
    # Imported here, so that a SQLite user does not wait for pymongo.
    if mongo_uri:
        from yelpscrape.store.mongo import MongoDriver

        return Store(MongoDriver(mongo_uri, database))
    from yelpscrape.store.sqlite import SqliteDriver

    return Store(SqliteDriver(data_dir / "yelp.sqlite"))


class Store:
    def __init__(self, driver: Driver) -> None:
        self.driver = driver
        self.description = driver.description
        # The ids of the documents that were passed over, by table.
        self.damaged: defaultdict[str, set[str]] = defaultdict(set)
        marks = driver.find("yelpscrape", "_id", ["format"])
        if marks and marks[0].get("version", 0) > FORMAT:
            raise StoreError(f"{self.description} was written by a newer yelpscrape: upgrade")

    def prepare(self) -> None:
        """Needed before writing."""
        self.driver.prepare()
        self.driver.put("yelpscrape", [{"_id": "format", "version": FORMAT}])

    @property
    def damage(self) -> list[str]:
        damaged = sorted((table, key) for table, keys in self.damaged.items() for key in keys)
        return [f"the stored document {table}/{key} is damaged" for table, key in damaged]

    def get(self, table: str, ids: Iterable[str], field: str = "_id") -> Iterator[Document]:
        for batch in batches(ids):
            yield from self._sound(table, self.driver.find(table, field, batch))

    def scan(self, table: str, prefix: str = "") -> Iterator[Document]:
        return self._sound(table, self.driver.scan(table, prefix))

    def converted[T](
        self, table: str, documents: Iterable[Document], model: type[T]
    ) -> Iterator[T]:
        for document in documents:
            try:
                yield msgspec.convert(document, model)
            except msgspec.ValidationError:
                self.damaged[table].add(document["_id"])

    def _sound(self, table: str, documents: Iterable[Document]) -> Iterator[Document]:
        for document in documents:
            if is_sound(table, document):
                yield document
            else:
                self.damaged[table].add(document["_id"])

    def _sightings(self, documents: Iterable[Document]) -> Iterator[tuple[str, Sighting]]:
        for document in documents:
            try:
                sighting = _decode_sighting(document["seen"])
            except msgspec.DecodeError:
                sighting = None
            if sighting and sighting.fields.keys() >= ALWAYS_SEEN:
                yield document["run"], sighting
            else:
                self.damaged["sightings"].add(document["_id"])

    def business(self, id_or_alias: str) -> Document | None:
        found = chain(
            self.get("businesses", [id_or_alias]), self.get("businesses", [id_or_alias], "alias")
        )
        return next(found, None)

    def write(
        self,
        run: str,
        sightings: Sequence[Sighting],
        reviews: Sequence[StoredReview],
        repeats: Sequence[Sighting] = (),
        began: str | None = None,
    ) -> dict[str, str]:
        """Store a batch, durably. Returns its entries for the run's ledger.

        `repeats` only renew the current records. `began` is when the writer began to fetch.
        """
        limit, past = horizon(), just_before(began or timestamp())

        def business(old: Document | None, *seen: Sighting) -> Document:
            if old and old["last_seen"] > limit:
                old = pulled_back(old, limit, past)
            if old and (ahead := old.get("ahead_until")):
                # A replay of the run whose clock was wrong has nothing newer.
                fresh = [each for each in seen if not limit < each.fields["scraped_at"] <= ahead]
                return merge(old, *fresh) if fresh else old
            return merge(old, *seen)

        def review(old: Document | None, *seen: StoredReview) -> Document:
            is_ahead = old and (old["scraped_at"] or "") > limit
            return merge_review(old and (old | {"scraped_at": past} if is_ahead else old), *seen)

        self.update("businesses", [(s.fields["id"], s) for s in (*sightings, *repeats)], business)
        self.update("reviews", [(each["id"], each) for each in reviews], review)
        documents: list[Document] = [
            {
                "_id": f"{run}/{sighting.search['key']}/{sighting.fields['id']}",
                "run": run,
                "search": sighting.search["key"],
                "business_id": sighting.fields["id"],
                "scraped_at": sighting.fields["scraped_at"],
                "rating": sighting.fields.get("rating"),
                "review_count": sighting.fields.get("review_count"),
                "seen": json.encode(sighting).decode(),
            }
            for sighting in sightings
        ]
        self.driver.put("sightings", documents)
        entries = {d["_id"].removeprefix(f"{run}/"): sighting_checksum(d) for d in documents}
        return entries | {review["id"]: "review" for review in reviews}

    def update[T](
        self, table: str, updates: Sequence[tuple[str, T]], apply: Callable[..., Document]
    ) -> None:
        """Read, change and write back; again for whatever another writer changed meanwhile.

        `apply` takes a document, or None, and all its changes.
        """
        pending: dict[str, list[T]] = {}
        for key, change in updates:
            pending.setdefault(key, []).append(change)
        for _ in range(MAX_CLASHES):
            if not pending:
                return
            found = (self.driver.find(table, "_id", batch) for batch in batches(pending))
            olds = {document["_id"]: document for document in chain.from_iterable(found)}
            pairs = []
            for key, changes in pending.items():
                old = olds.get(key)
                is_damaged = old and not is_sound(table, old)
                new = apply(self._rebuilt(table, key) if is_damaged else old, *changes)
                if new != old:
                    pairs.append((old, new))
            stale = [key for batch in batches(pairs) for key in self.driver.swap(table, batch)]
            pending = {key: pending[key] for key in stale}
        raise StoreError(f"can't write to {self.description}: other writers keep changing it")

    def _rebuilt(self, table: str, key: str) -> Document | None:
        """What is still known of a damaged document."""
        seen = [sighting for _, sighting in self.history([key])] if table == "businesses" else []
        return merge(None, *seen) if seen else None

    def drop_superseded(self, run: str, search: str, ledger: dict[str, str]) -> None:
        """Delete what an earlier attempt at the search listed, and its last attempt did not."""
        keys = self.driver.ids("sightings", f"{run}/{search}/")
        for batch in batches(key for key in keys if key.removeprefix(f"{run}/") not in ledger):
            self.driver.delete("sightings", batch)

    def save_unqualified(self, run: str, search: str, ids: Iterable[str]) -> None:
        """Those that a search saw fall short of `min_reviews` or `min_rating`."""
        documents = [
            {"_id": f"{run}/{search}/{number:05}", "ids": " ".join(page)}
            for number, page in enumerate(batches(sorted(ids), 100_000))
        ]
        self.driver.put("unqualified", documents)

    def unqualified(self, run: str, search: str) -> set[str]:
        pages = self.scan("unqualified", f"{run}/{search}/")
        return {key for page in pages for key in str(page.get("ids")).split()}

    def save_ledger(self, run: str, entries: dict[str, str]) -> None:
        """What the run scraped, kept apart from the documents so that their loss shows."""
        pages = list(batches(entries.items(), 20_000)) or [[]]
        documents = [
            {"_id": f"{run}/{number:05}", "entries": json.encode(dict(page)).decode()}
            for number, page in enumerate(pages)
        ]
        self.driver.put("ledgers", documents)
        if left_over := self.driver.ids("ledgers", f"{run}/")[len(pages) :]:
            self.driver.delete("ledgers", left_over)

    def ledger(self, run: str) -> dict[str, str] | None:
        pages = list(self.scan("ledgers", f"{run}/"))
        entries: dict[str, str] = {}
        for page in pages:
            try:
                entries |= json.decode(page["entries"], type=dict[str, str])
            except msgspec.DecodeError:
                self.damaged["ledgers"].add(page["_id"])
        return entries if pages else None

    def sightings(self, run: str, search: str | None = None) -> Iterator[Sighting]:
        prefix = f"{run}/{search}/" if search else f"{run}/"
        return (sighting for _, sighting in self._sightings(self.scan("sightings", prefix)))

    def sightings_of(self, run: str, search: str, ids: Iterable[str]) -> Iterator[Sighting]:
        found = self.get("sightings", (f"{run}/{search}/{key}" for key in ids))
        return (sighting for _, sighting in self._sightings(found))

    def fingerprints(self, run: str, search: str) -> dict[str, int]:
        """By business: equal for two sightings that differ only in their times."""
        found = self.driver.column("sightings", f"{run}/{search}/", "seen")
        return {
            key.rpartition("/")[2]: hash(_TIME.sub("", seen) if isinstance(seen, str) else key)
            for key, seen in found
        }

    def moved_ids(self, run: str, search: str) -> list[str]:
        # Inside a JSON string, the quotes would be escaped.
        found = self.driver.column("sightings", f"{run}/{search}/", "seen")
        return [key.rpartition("/")[2] for key, seen in found if ',"moved_to":"' in str(seen)]

    def seen_ids(self, run: str, search: str | None = None) -> set[str]:
        prefix = f"{run}/{search}/" if search else f"{run}/"
        return {key.rpartition("/")[2] for key in self.driver.ids("sightings", prefix)}

    def has_sightings(self, run: str, search: str) -> bool:
        return any(self.driver.column("sightings", f"{run}/{search}/", "_id"))

    def history(self, ids: Iterable[str]) -> Iterator[tuple[str, Sighting]]:
        """Every sighting of these businesses, each with its run."""
        return self._sightings(self.get("sightings", ids, "business_id"))

    def save_run(self, report: Document) -> None:
        """The run's record goes last: it says that everything else is there."""
        run, started_at = report["run"], report["started_at"]
        self.driver.put(
            "search_runs",
            [
                {"_id": f"{s['key']}/{started_at}/{run}", "run": run, "started_at": started_at, **s}
                for s in report["searches"]
            ],
        )
        self.driver.put("runs", [{"_id": run, **report}])

    def run(self, name: str) -> Document | None:
        return next(self.get("runs", [name]), None)

    def earlier_runs(self, search: str, run: str, started_at: str) -> Iterator[Document]:
        """How each run before this one went with this search, the newest first."""
        own = f"{search}/{started_at}/"
        for key in reversed(self.driver.ids("search_runs", f"{search}/")):
            if key < own and key.rpartition("/")[2] != run:
                yield from self.get("search_runs", [key])
