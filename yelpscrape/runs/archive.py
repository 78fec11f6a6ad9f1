"""One SQLite file that holds a run's responses, and the few choices that they alone do not fix."""

import sqlite3
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar
from urllib.parse import urlsplit

from msgspec import json

from yelpscrape.errors import UserError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

T = TypeVar("T")

FORMAT = 2
SCHEMA = f"""
    PRAGMA page_size = 16384;
    PRAGMA journal_mode = WAL;
    BEGIN;
    CREATE TABLE responses (
        address TEXT PRIMARY KEY, fetched_at TEXT, status INTEGER, headers TEXT, body BLOB
    );
    CREATE TABLE notes (name TEXT PRIMARY KEY, value TEXT);
    PRAGMA user_version = {FORMAT};
    COMMIT;
"""


def address_of(url: str) -> str:
    """The archive's key. It leaves out the host, so that a run replays whatever the settings."""
    return urlsplit(url)._replace(scheme="", netloc="").geturl()


class Archived(NamedTuple):
    fetched_at: str
    status: int
    headers: dict[str, str]
    # Still encoded, if the headers have a Content-Encoding.
    body: bytes


@dataclass(frozen=True)
class Note(Generic[T]):
    """A kind of note; notes.py lists them. A name that ends in a slash takes a key."""

    name: str
    shape: Any


class Archive:
    """Each write is in the file when it returns, so a killed process loses nothing."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self._db = sqlite3.connect(path, isolation_level=None)
            self._db.execute("PRAGMA synchronous = NORMAL")
            [(version,)] = self._db.execute("PRAGMA user_version")
            if not version:
                self._db.executescript(SCHEMA)
        except sqlite3.Error as error:
            raise UserError(f"can't open {path}: {error}") from None
        if version > FORMAT:
            raise UserError(f"{path} was written by a newer yelpscrape: upgrade")
        self.format: int = version or FORMAT

    @contextmanager
    def upgrading(self, to: int) -> Iterator[None]:
        with self._db:
            self._db.execute("BEGIN IMMEDIATE")
            yield
            self._db.execute(f"PRAGMA user_version = {to}")
        self.format = to

    def put(self, address: str, response: Archived) -> None:
        fetched_at, status, headers, body = response
        if "Content-Encoding" not in headers:
            body = zstd.compress(body, 1)
        row = (address, fetched_at, status, json.encode(headers).decode(), body)
        self._db.execute("REPLACE INTO responses VALUES (?, ?, ?, ?, ?)", row)

    def get(self, address: str) -> Archived | None:
        query = "SELECT fetched_at, status, headers, body FROM responses WHERE address = ?"
        for fetched_at, status, header_text, body in self._db.execute(query, (address,)):
            headers = json.decode(header_text)
            plain = body if "Content-Encoding" in headers else zstd.decompress(body)
            return Archived(fetched_at, status, headers, plain)
        return None

    def addresses(self) -> list[str]:
        """In the order of their arrival."""
        rows = self._db.execute("SELECT address FROM responses ORDER BY rowid")
        return [address for (address,) in rows]

    def has_content(self) -> bool:
        query = "SELECT 1 FROM responses WHERE status = 200 AND address != '/robots.txt' LIMIT 1"
        return bool(self._db.execute(query).fetchone())

    def forget(self, address: str) -> None:
        self._db.execute("DELETE FROM responses WHERE address = ?", (address,))

    def write(self, note: Note[T], value: T, key: str = "") -> None:
        row = (note.name + key, json.encode(value).decode())
        self._db.execute("REPLACE INTO notes VALUES (?, ?)", row)

    def read(self, note: Note[T], key: str = "") -> T | None:
        query = "SELECT value FROM notes WHERE name = ?"
        row = self._db.execute(query, (note.name + key,)).fetchone()
        return json.decode(row[0], type=note.shape) if row else None

    def read_all(self, note: Note[T], prefix: str = "") -> dict[str, T]:
        """Those whose key starts so, by key and in its order."""
        query = "SELECT name, value FROM notes WHERE name >= ? AND name < ? ORDER BY name"
        start = note.name + prefix
        return {
            name.removeprefix(note.name): json.decode(value, type=note.shape)
            for name, value in self._db.execute(query, (start, start + "\x7f"))
        }

    def delete_all(self, note: Note[T], prefix: str = "") -> None:
        start = note.name + prefix
        self._db.execute("DELETE FROM notes WHERE name >= ? AND name < ?", (start, start + "\x7f"))

    def prune(self, before: str) -> int:
        """Delete Yelp's content from before this time, and return the number of responses."""
        deleted = self._db.execute("DELETE FROM responses WHERE fetched_at < ?", (before,)).rowcount
        copies = self._db.execute(
            "DELETE FROM notes WHERE name LIKE 'reused/%' AND json_extract(value, '$.at') < ?",
            (before,),
        )
        if deleted or copies.rowcount:
            self._db.execute("VACUUM")
        return deleted

    def close(self) -> None:
        self._db.close()
