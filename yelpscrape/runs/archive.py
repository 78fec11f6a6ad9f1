"""One SQLite file that holds a run's responses, and the few choices that they alone do not fix."""

import sqlite3
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from msgspec import json

from yelpscrape.errors import UserError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

FORMAT = 1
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
        return [address for (address,) in self._db.execute("SELECT address FROM responses")]

    def forget(self, address: str) -> None:
        self._db.execute("DELETE FROM responses WHERE address = ?", (address,))

    def note(self, name: str, value: Any) -> None:
        self._db.execute("REPLACE INTO notes VALUES (?, ?)", (name, json.encode(value).decode()))

    def recall(self, name: str, shape: Any = Any) -> Any:
        for (value,) in self._db.execute("SELECT value FROM notes WHERE name = ?", (name,)):
            return json.decode(value, type=shape)
        return None

    def recall_all(self, prefix: str) -> Iterator[Any]:
        query = "SELECT value FROM notes WHERE name >= ? AND name < ? ORDER BY name"
        return (
            json.decode(value) for (value,) in self._db.execute(query, (prefix, prefix + "\x7f"))
        )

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
