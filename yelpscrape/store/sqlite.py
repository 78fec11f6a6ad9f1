"""The store's tables in one SQLite file."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock
from msgspec import DecodeError, json

from yelpscrape.errors import FREE_THE_DISK, StoreError
from yelpscrape.store.driver import LAST, TABLES, Document

BUSY_SECONDS = 30
_decode = json.Decoder(dict).decode


def _column(field: str) -> str:
    if field in ("business_id", "started_at"):
        # As the indexes of every release have them.
        return f"json_extract(doc, '$.{field}')"
    # One damaged document must not fail a whole statement.
    return "id" if field == "_id" else f"iif(json_valid(doc), json_extract(doc, '$.{field}'), NULL)"


class SqliteDriver:
    def __init__(self, path: Path) -> None:
        self.description = f"SQLite {path}"
        with self._errors():
            path.parent.mkdir(parents=True, exist_ok=True)
            self._db = sqlite3.connect(
                path, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False
            )
            # SQLite does not wait its turn to change the journal mode.
            with FileLock(f"{path}.lock"):
                self._db.execute("PRAGMA journal_mode = WAL")
                for table in TABLES:
                    self._db.execute(
                        f"CREATE TABLE IF NOT EXISTS {table} (id TEXT PRIMARY KEY, doc TEXT)"
                    )
            self._db.executescript("PRAGMA synchronous = FULL; PRAGMA secure_delete = ON")

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            next_step = FREE_THE_DISK if "disk" in str(error).replace("disk image", "") else None
            raise StoreError(f"can't use {self.description}: {error}", next_step) from None

    @contextmanager
    def _writing(self) -> Iterator[None]:
        with self._errors(), self._db:
            self._db.execute("BEGIN IMMEDIATE")
            yield

    def _documents(self, table: str, clause: str, *values: Any) -> Iterator[Document]:
        with self._errors():
            rows = self._db.execute(f"SELECT id, CAST(doc AS BLOB) FROM {table} {clause}", values)
            for key, text in rows:
                try:
                    document = _decode(text)
                except DecodeError, TypeError, ValueError:
                    document = {}
                document["_id"] = key
                yield document

    def prepare(self) -> None:
        with self._errors():
            for table, field in TABLES.items():
                if field:
                    self._db.execute(
                        f"CREATE INDEX IF NOT EXISTS {table}_{field} ON {table} ({_column(field)})"
                    )

    def find(self, table: str, field: str, values: Sequence[str]) -> list[Document]:
        marks = ",".join("?" * len(values))
        return list(self._documents(table, f"WHERE {_column(field)} IN ({marks})", *values))

    def scan(self, table: str, prefix: str = "") -> Iterator[Document]:
        return self._documents(table, "WHERE id >= ? AND id < ? ORDER BY id", prefix, prefix + LAST)

    def column(self, table: str, prefix: str, field: str) -> Iterator[tuple[str, object]]:
        with self._errors():
            query = f"SELECT id, {_column(field)} FROM {table} WHERE id >= ? AND id < ? ORDER BY id"
            yield from self._db.execute(query, (prefix, prefix + LAST))

    def ids(self, table: str, prefix: str = "") -> list[str]:
        with self._errors():
            query = f"SELECT id FROM {table} WHERE id >= ? AND id < ? ORDER BY id"
            return [key for (key,) in self._db.execute(query, (prefix, prefix + LAST))]

    def newest_runs(self, limit: int) -> list[Document]:
        return list(
            self._documents("runs", f"ORDER BY {_column('started_at')} DESC LIMIT ?", limit)
        )

    def put(self, table: str, documents: Sequence[Document]) -> None:
        with self._writing():
            self._replace(table, documents)

    def swap(self, table: str, pairs: Sequence[tuple[Document | None, Document]]) -> list[str]:
        with self._writing():
            marks = ",".join("?" * len(pairs))
            query = f"SELECT id, {_column('digest')} FROM {table} WHERE id IN ({marks})"
            digests = dict(self._db.execute(query, [new["_id"] for _, new in pairs]))
            stale = {
                new["_id"]
                for old, new in pairs
                if digests.get(new["_id"]) != (old or {}).get("digest")
            }
            self._replace(table, [new for _, new in pairs if new["_id"] not in stale])
        return list(stale)

    def _replace(self, table: str, documents: Sequence[Document]) -> None:
        rows = [(document["_id"], json.encode(document)) for document in documents]
        self._db.executemany(f"REPLACE INTO {table} VALUES (?, CAST(? AS TEXT))", rows)

    def delete(self, table: str, ids: Sequence[str]) -> None:
        with self._writing():
            self._db.executemany(f"DELETE FROM {table} WHERE id = ?", [(key,) for key in ids])
        with self._errors():
            # What was deleted must not linger in the write-ahead log.
            self._db.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        self._db.close()
