"""One SQLite file that holds a run's responses, and the few choices that they alone do not fix."""

import sqlite3
from collections.abc import Callable, Iterator
from compression import zstd
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from msgspec import DecodeError, json

from yelpscrape.errors import FREE_THE_DISK, UserError

# A response as the file holds it.
type Row = tuple[str, int, str, bytes]

FORMAT = 2
# The checksum shows a damaged body.
COMPRESSION: dict[int, int] = {
    zstd.CompressionParameter.compression_level: 1,
    zstd.CompressionParameter.checksum_flag: 1,
}
CONTENT = "status = 200 AND address != '/robots.txt'"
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

    @property
    def is_encoded(self) -> bool:
        return "Content-Encoding" in self.headers

    def packed(self) -> Row:
        body = self.body if self.is_encoded else zstd.compress(self.body, options=COMPRESSION)
        return self.fetched_at, self.status, json.encode(self.headers).decode(), body


@dataclass(frozen=True)
class Note[T]:
    """A kind of note; notes.py lists them. A name that ends in a slash takes a key."""

    name: str
    shape: Any


class Archive:
    """Each write is in the file when it returns, so a killed process loses nothing.

    A damaged response or note counts as missing. Any other fault raises UserError, unless there is
    an `on_failure` to give it to.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.on_failure: Callable[[UserError], None] | None = None
        try:
            self._db = sqlite3.connect(path, isolation_level=None)
            self._db.text_factory = partial(str, errors="replace")
            self._db.execute("PRAGMA synchronous = NORMAL")
            [(version,)] = self._db.execute("PRAGMA user_version")
            if not version:
                self._db.executescript(SCHEMA)
        except sqlite3.Error as error:
            raise self._failure(error) from None
        if version > FORMAT:
            raise UserError(f"{path} was written by a newer yelpscrape: upgrade")
        self.format: int = version or FORMAT

    @contextmanager
    def upgrading(self, to: int) -> Iterator[None]:
        with self._db:
            self._run("BEGIN IMMEDIATE")
            yield
            self._run(f"PRAGMA user_version = {to}")
        self.format = to

    def put(self, address: str, row: Row) -> bool:
        """Returns whether it is in the file."""
        before = self._db.total_changes
        self._run("REPLACE INTO responses VALUES (?, ?, ?, ?, ?)", address, *row)
        return self._db.total_changes > before

    def get(self, address: str) -> Archived | None:
        query = "SELECT fetched_at, status, headers, body FROM responses WHERE address = ?"
        for fetched_at, status, header_text, body in self._run(query, address):
            with suppress(DecodeError, zstd.ZstdError, TypeError, ValueError):
                datetime.fromisoformat(fetched_at)
                headers = json.decode(header_text, type=dict[str, str])
                plain = bytes(body) if "Content-Encoding" in headers else zstd.decompress(body)
                return Archived(fetched_at, int(status), headers, plain)
        return None

    def addresses(self) -> list[str]:
        """In the order of their arrival."""
        return [address for (address,) in self._run("SELECT address FROM responses ORDER BY rowid")]

    def has_content(self, before: str = "~") -> bool:
        query = f"SELECT 1 FROM responses WHERE {CONTENT} AND fetched_at < ? LIMIT 1"
        return bool(self._run(query, before))

    def time_span(self) -> tuple[str | None, str | None]:
        """When its first and last pages were fetched."""
        rows = self._run(f"SELECT min(fetched_at), max(fetched_at) FROM responses WHERE {CONTENT}")
        return (rows[0][0], rows[0][1]) if rows else (None, None)

    def forget(self, address: str) -> None:
        self._run("DELETE FROM responses WHERE address = ?", address)

    def write[T](self, note: Note[T], value: T, key: str = "") -> None:
        self._run("REPLACE INTO notes VALUES (?, ?)", note.name + key, json.encode(value).decode())

    def read[T](self, note: Note[T], key: str = "") -> T | None:
        rows = self._run("SELECT value FROM notes WHERE name = ?", note.name + key)
        return _decoded(note, rows[0][0]) if rows else None

    def read_all[T](self, note: Note[T], prefix: str = "") -> dict[str, T]:
        """Those whose key starts so, by key and in its order."""
        query = "SELECT name, value FROM notes WHERE name >= ? AND name < ? ORDER BY name"
        start = note.name + prefix
        return {
            name.removeprefix(note.name): value
            for name, text in self._run(query, start, start + "\x7f")
            if (value := _decoded(note, text)) is not None
        }

    def delete_all[T](self, note: Note[T], prefix: str = "") -> None:
        start = note.name + prefix
        self._run("DELETE FROM notes WHERE name >= ? AND name < ?", start, start + "\x7f")

    def prune(self, before: str) -> int:
        """Delete Yelp's content from before this time, and return the number of responses."""
        start = self._db.total_changes
        self._run("DELETE FROM responses WHERE fetched_at < ?", before)
        deleted = self._db.total_changes - start
        self._run(
            "DELETE FROM notes WHERE (name LIKE 'reused/%' OR name LIKE 'map/%') "
            "AND (NOT json_valid(value) OR json_extract(value, '$.at') < ?)",
            before,
        )
        if self._db.total_changes > start:
            self._run("VACUUM")
        return deleted

    def close(self) -> None:
        self._db.close()

    def _run(self, statement: str, *values: object) -> list[Any]:
        try:
            return self._db.execute(statement, values).fetchall()
        except sqlite3.Error as error:
            if not self.on_failure:
                raise self._failure(error) from None
            self.on_failure(self._failure(error))
            return []

    def _failure(self, error: sqlite3.Error) -> UserError:
        if isinstance(error, sqlite3.OperationalError):
            return UserError(f"can't write {self.path}: {error}", FREE_THE_DISK)
        again = "To fetch it all again, delete that file and give the run's arguments."
        return UserError(f"{self.path} is damaged ({error})", again)


def _decoded[T](note: Note[T], text: str) -> T | None:
    with suppress(DecodeError, TypeError):
        value: T = json.decode(text, type=note.shape)
        return value
    return None
