"""The store's tables as MongoDB collections."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from functools import lru_cache
from typing import Any

from dns.exception import DNSException

from yelpscrape.errors import StoreError
from yelpscrape.items import timestamp
from yelpscrape.store.driver import LAST, TABLES, Document
from yelpscrape.utils.internals import shorten_pymongo_sleep
from yelpscrape.utils.redaction import scrub

with warnings.catch_warnings():
    # pymongo imports a key type that cryptography has deprecated; users can do nothing about it.
    warnings.filterwarnings("ignore", module="pymongo")
    from pymongo import IndexModel, MongoClient, ReadPreference, ReplaceOne
    from pymongo.errors import BulkWriteError, ConnectionFailure, OperationFailure, PyMongoError

DEFAULTS = {
    "journal": True,
    "serverSelectionTimeoutMS": 3_000,
    "connectTimeoutMS": 3_000,
    "socketTimeoutMS": 30_000,
    # A streaming monitor would hold up the exit.
    "serverMonitoringMode": "poll",
}
DUPLICATE_KEY, UNAUTHORIZED, ATLAS_REFUSAL, INDEX_HAS_ANOTHER_NAME = 11_000, 13, 8_000, 85
# Times are text everywhere else in the project, and real dates here.
DATES = {
    "businesses": ("scraped_at", "first_seen", "last_seen"),
    "sightings": ("scraped_at",),
    "reviews": ("scraped_at", "created_at", "replied_at"),
}
_to_date = lru_cache(1_024)(datetime.fromisoformat)
_to_text = lru_cache(1_024)(timestamp)


def _converted(
    table: str, document: Document, kind: type, convert: Callable[[Any], Any]
) -> Document:
    for field in DATES.get(table, ()):
        if isinstance(value := document.get(field), kind):
            document[field] = convert(value)
    return document


def _stored(table: str, document: Document) -> Document:
    return _converted(table, dict(document), str, _to_date)


def _id_range(prefix: str) -> Document:
    return {"_id": {"$gte": prefix, "$lt": prefix + LAST}}


def _look_up_failure(error: Exception) -> str:
    return f"the DNS look-up of its SRV record failed ({type(error.__cause__).__name__})"


class MongoDriver:
    def __init__(self, uri: str, database: str | None) -> None:
        shorten_pymongo_sleep()
        options: Document = {
            k: v for k, v in DEFAULTS.items() if f"{k}=".lower() not in uri.lower()
        }
        try:
            self._client: MongoClient[Document] = MongoClient(uri, tz_aware=True, **options)
            # A secondary may lack what was just written, and the merge reads before it writes.
            self._db = self._client.get_database(
                database or self._client.get_default_database("yelp").name,
                read_preference=ReadPreference.PRIMARY,
            )
        except (PyMongoError, ValueError, TypeError, OSError) as error:
            if isinstance(error.__cause__, DNSException):
                raise StoreError(f"can't reach MongoDB: {_look_up_failure(error)}") from None
            # pymongo's own words may quote part of a password that was not escaped.
            raise StoreError(
                f"MONGO_URI or MONGO_DATABASE is not usable ({type(error).__name__}): the form is "
                "mongodb://user:password@host:27017/database, with the password percent-encoded"
            ) from None
        servers = self._client.topology_description.server_descriptions()
        self.description = f"MongoDB {','.join(f'{h}:{p}' for h, p in servers)}/{self._db.name}"

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except PyMongoError as error:
            if isinstance(error.__cause__, DNSException):
                raise StoreError(f"can't reach MongoDB: {_look_up_failure(error)}") from None
            verb = "reach" if isinstance(error, ConnectionFailure) else "use"
            reason = str(error).split(" (configured")[0].split(", full error")[0][:200]
            raise StoreError(scrub(f"can't {verb} {self.description}: {reason}")) from None

    def _documents(self, table: str, where: Document, **options: Any) -> Iterator[Document]:
        with self._errors():
            for document in self._db[table].find(where, batch_size=1_000, **options):
                yield _converted(table, document, datetime, _to_text)

    def prepare(self) -> None:
        wanted: list[tuple[str, str, int | str]] = [
            (table, field, 1) for table, field in TABLES.items() if field
        ]
        wanted.append(("businesses", "location", "2dsphere"))
        with self._errors():
            # By default a replica set waits for every member, even one that is down.
            in_set = "setName" in self._client.admin.command("hello")
            options: Document = {"commitQuorum": 1} if in_set else {}
            for table, field, kind in wanted:
                try:
                    self._db[table].create_indexes([IndexModel([(field, kind)])], **options)
                except OperationFailure as error:
                    # Indexes only add speed, so a user who may not make them can still crawl.
                    if error.code not in (UNAUTHORIZED, ATLAS_REFUSAL, INDEX_HAS_ANOTHER_NAME):
                        raise

    def find(self, table: str, field: str, values: Sequence[str]) -> list[Document]:
        return list(self._documents(table, {field: {"$in": values}}))

    def scan(self, table: str, prefix: str = "") -> Iterator[Document]:
        return self._documents(table, _id_range(prefix), sort=[("_id", 1)])

    def column(self, table: str, prefix: str, field: str) -> Iterator[tuple[str, object]]:
        with self._errors():
            for document in self._db[table].find(_id_range(prefix), [field], sort=[("_id", 1)]):
                yield document["_id"], document.get(field)

    def ids(self, table: str, prefix: str = "") -> list[str]:
        found = self._documents(table, _id_range(prefix), sort=[("_id", 1)], projection=["_id"])
        return [document["_id"] for document in found]

    def newest_runs(self, limit: int) -> list[Document]:
        return list(self._documents("runs", {}, sort=[("started_at", -1)], limit=limit))

    def put(self, table: str, documents: Sequence[Document]) -> None:
        # Inserting is several times faster than upserting, and is the usual case.
        taken = self._insert(table, documents)
        self._replace(table, [({"_id": document["_id"]}, document) for document in taken])

    def swap(self, table: str, pairs: Sequence[tuple[Document | None, Document]]) -> list[str]:
        stale = self._insert(table, [new for old, new in pairs if not old])
        stale += self._replace(
            table,
            [({"_id": old["_id"], "digest": old.get("digest")}, new) for old, new in pairs if old],
        )
        return [document["_id"] for document in stale]

    def _insert(self, table: str, documents: Sequence[Document]) -> list[Document]:
        stored = [_stored(table, document) for document in documents]
        return self._clashes(documents, lambda: self._db[table].insert_many(stored, ordered=False))

    def _replace(self, table: str, pairs: list[tuple[Document, Document]]) -> list[Document]:
        # Where the filter no longer matches, the upsert runs into the id, which reports it.
        writes = [ReplaceOne(where, _stored(table, new), upsert=True) for where, new in pairs]
        documents = [new for _, new in pairs]
        return self._clashes(documents, lambda: self._db[table].bulk_write(writes, ordered=False))

    def _clashes(
        self, documents: Sequence[Document], write: Callable[[], object]
    ) -> list[Document]:
        """Do the write, and return the documents whose id was taken."""
        with self._errors():
            try:
                if documents:
                    write()
            except BulkWriteError as error:
                errors = error.details["writeErrors"]
                for other in errors + error.details["writeConcernErrors"]:
                    if other["code"] != DUPLICATE_KEY or "_id" not in other.get(
                        "keyPattern", ["_id"]
                    ):
                        raise PyMongoError(other["errmsg"]) from None
                return [documents[each["index"]] for each in errors]
        return []

    def delete(self, table: str, ids: Sequence[str]) -> None:
        with self._errors():
            self._db[table].delete_many({"_id": {"$in": ids}})

    def close(self) -> None:
        self._client.close()
