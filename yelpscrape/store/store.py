"""The one logic above both databases."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import reduce
from itertools import chain, islice
from pathlib import Path
from typing import Any, TypeVar

from msgspec import json

from yelpscrape.errors import StoreError
from yelpscrape.items import StoredReview
from yelpscrape.store.checksums import sighting_checksum
from yelpscrape.store.driver import Document, Driver
from yelpscrape.store.merge import merge, merge_review
from yelpscrape.store.migrations import FORMAT
from yelpscrape.store.sighting import Sighting

T = TypeVar("T")

BATCH = 500
MAX_CLASHES = 50
_decode_sighting = json.Decoder(Sighting).decode


def batches(values: Iterable[T], size: int = BATCH) -> Iterator[list[T]]:
    remaining = iter(values)
    while batch := list(islice(remaining, size)):
        yield batch


def open_store(mongo_uri: str | None, database: str | None, data_dir: Path) -> "Store":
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
        marks = driver.find("yelpscrape", "_id", ["format"])
        if marks and marks[0]["version"] > FORMAT:
            raise StoreError(f"{self.description} was written by a newer yelpscrape: upgrade")

    def prepare(self) -> None:
        """Needed before writing."""
        self.driver.prepare()
        self.driver.put("yelpscrape", [{"_id": "format", "version": FORMAT}])

    def get(self, table: str, ids: Iterable[str], field: str = "_id") -> Iterator[Document]:
        for batch in batches(ids):
            yield from self.driver.find(table, field, batch)

    def business(self, id_or_alias: str) -> Document | None:
        found = chain(
            self.get("businesses", [id_or_alias]), self.get("businesses", [id_or_alias], "alias")
        )
        return next(found, None)

    def write(
        self, run: str, sightings: Sequence[Sighting], reviews: Sequence[StoredReview]
    ) -> dict[str, str]:
        """Store a batch, durably. Returns its entries for the run's ledger."""
        self.update("businesses", [(s.fields["id"], s) for s in sightings], merge)
        self.update("reviews", [(review["id"], review) for review in reviews], merge_review)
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

    def update(
        self, table: str, updates: Sequence[tuple[str, T]], apply: Callable[[Any, T], Document]
    ) -> None:
        """Read, change and write back; again for whatever another writer changed meanwhile."""
        pending: dict[str, list[T]] = {}
        for key, change in updates:
            pending.setdefault(key, []).append(change)
        for _ in range(MAX_CLASHES):
            if not pending:
                return
            olds = {document["_id"]: document for document in self.get(table, pending)}
            pairs = []
            for key, changes in pending.items():
                old = olds.get(key)
                new: Any = reduce(apply, changes, old)
                if new != old:
                    pairs.append((old, new))
            stale = [key for batch in batches(pairs) for key in self.driver.swap(table, batch)]
            pending = {key: pending[key] for key in stale}
        raise StoreError(f"can't write to {self.description}: other writers keep changing it")

    def drop_superseded(self, run: str, search: str, ledger: dict[str, str]) -> None:
        """Delete what an earlier attempt at the search listed, and its last attempt did not."""
        keys = self.driver.ids("sightings", f"{run}/{search}/")
        for batch in batches(key for key in keys if key.removeprefix(f"{run}/") not in ledger):
            self.driver.delete("sightings", batch)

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
        pages = [json.decode(page["entries"]) for page in self.driver.scan("ledgers", f"{run}/")]
        return {key: value for page in pages for key, value in page.items()} if pages else None

    def sightings(self, run: str, search: str | None = None) -> Iterator[Sighting]:
        prefix = f"{run}/{search}/" if search else f"{run}/"
        return (_decode_sighting(d["seen"]) for d in self.driver.scan("sightings", prefix))

    def sightings_of(self, run: str, search: str, ids: Iterable[str]) -> Iterator[Sighting]:
        found = self.get("sightings", (f"{run}/{search}/{key}" for key in ids))
        return (_decode_sighting(document["seen"]) for document in found)

    def seen_ids(self, run: str, search: str | None = None) -> set[str]:
        prefix = f"{run}/{search}/" if search else f"{run}/"
        return {key.rpartition("/")[2] for key in self.driver.ids("sightings", prefix)}

    def history(self, ids: Iterable[str]) -> Iterator[tuple[str, Sighting]]:
        """Every sighting of these businesses, each with its run."""
        found = self.get("sightings", ids, "business_id")
        return ((document["run"], _decode_sighting(document["seen"])) for document in found)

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
