"""A local feed that is never left corrupt or half written."""

import csv
import io
import os
import shutil
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any, Self

from filelock import FileLock
from scrapy import Spider
from scrapy.crawler import Crawler
from scrapy.extensions.feedexport import FileFeedStorage

from yelpscrape import signals
from yelpscrape.component import run_of
from yelpscrape.errors import UserError
from yelpscrape.items import FIELDS
from yelpscrape.output.table import csv_header
from yelpscrape.runs import notes
from yelpscrape.utils.files import whole_file

BINARY = {"pickle", "marshal"}
APPENDABLE = {"csv", "jsonl", "jsonlines", "jl", *BINARY}
# Fields are only ever added at the end, so an earlier release's CSV has at least these many.
FEWEST_COLUMNS = FIELDS.index("scraped_at") + 1

# As Scrapy passes them.
type FeedOptions = dict[str, Any]


class WholeFileStorage(FileFeedStorage):
    """Spools the feed, and puts it in place in one step when it is finished."""

    def __init__(self, crawler: Crawler, uri: str, *, feed_options: FeedOptions) -> None:
        super().__init__(uri, feed_options=feed_options)
        self._crawler, self._run, self._options = crawler, run_of(crawler), feed_options
        self._target = Path(self.path)
        self._is_stream = self._target.exists() and not self._target.is_file()
        self._key = str(self._target.resolve())
        # Why the finished feed could not be put in place.
        self.error: str | None = None
        self._delimiter = feed_options["item_export_kwargs"].get("delimiter", ",")

    @classmethod
    def from_crawler(cls, crawler: Crawler, uri: str, *, feed_options: FeedOptions) -> Self:
        return cls(crawler, uri, feed_options=feed_options)

    def check(self) -> None:
        target, kind = self._target, self._options["format"]
        if target.is_dir():
            raise UserError(f"the feed {target} is a folder")
        if self._is_stream:
            return
        try:
            target.resolve().parent.mkdir(parents=True, exist_ok=True)
            TemporaryFile(dir=target.resolve().parent).close()
            if target.exists():
                target.open("r+b").close()
        except OSError as error:
            raise UserError(f"can't write the feed {target}: {error.strerror}") from None
        if self.write_mode == "xb" and target.exists():
            raise UserError(f"the feed {target} exists already: use -O to replace it")
        if self._kept_bytes() and kind not in APPENDABLE:
            raise UserError(
                f"adding to {target} would corrupt it: use -O to replace it, or a .jsonl"
            )
        if self._kept_bytes() and (columns := self._old_columns()):
            lacking = ", ".join(FIELDS[columns:])
            signals.report_note(self._crawler, f"{target} keeps its columns, so lacks {lacking}")

    def open(self, spider: Spider) -> IO[bytes]:
        return super().open(spider) if self._is_stream else TemporaryFile()

    def store(self, file: IO[bytes]) -> None:
        try:
            self._store(file)
        except OSError as error:
            self.error = f"{self._target}: {error.strerror}"

    def _store(self, file: IO[bytes]) -> None:
        with file:
            if self._is_stream:
                return
            # Two crawls may be adding to one file.
            locks = self._run.folder.data_dir / "locks"
            with FileLock(locks / sha256(os.fsencode(f"feed/{self._key}")).hexdigest()[:16]):
                self._put_in_place(file)

    def _put_in_place(self, spool: IO[bytes]) -> None:
        kept = self._kept_bytes()
        columns = self._old_columns() if kept else None
        spool.seek(len(self._header()) if kept else 0)
        with whole_file(self._target) as file:
            if kept:
                self._copy_old(file, kept)
            if columns:
                self._copy_columns(spool, file, columns)
            else:
                shutil.copyfileobj(spool, file)
            self._run.archive.write(notes.FEED_EXTENT, (kept, file.tell()), self._key)

    def _copy_old(self, file: IO[bytes], size: int) -> None:
        with self._target.open("rb") as old:
            shutil.copyfileobj(old, file)
            old.seek(size - 1)
            ends_mid_line = old.read(1) != b"\n"
        file.truncate(file.seek(size))
        is_text = self._options["format"] not in BINARY and "postprocessing" not in self._options
        if ends_mid_line and is_text:
            file.write(b"\n")

    def _copy_columns(self, spool: IO[bytes], file: IO[bytes], columns: int) -> None:
        source, target = (io.TextIOWrapper(each, "utf-8", newline="") for each in (spool, file))
        rows = csv.reader(source, delimiter=self._delimiter)
        csv.writer(target, delimiter=self._delimiter).writerows(row[:columns] for row in rows)
        source.detach()
        target.detach()

    def _header(self) -> bytes:
        plain_csv = self._options["format"] == "csv" and "postprocessing" not in self._options
        return csv_header(self._options["fields"], self._delimiter) if plain_csv else b""

    def _old_columns(self) -> int | None:
        """How many columns the file has, if it is an earlier release's CSV with fewer."""
        if not self._header():
            return None
        with self._target.open("rb") as file:
            header = file.readline(10_000).rstrip()
        if header == self._header().rstrip():
            return None
        for columns in () if self._options["fields"] else range(FEWEST_COLUMNS, len(FIELDS)):
            if header == csv_header(FIELDS[:columns], self._delimiter).rstrip():
                return columns
        raise UserError(f"{self._target} has other columns: use -O to replace it")

    def _kept_bytes(self) -> int:
        """How much of the file stays. A resumed run's feed is whole, so replaces what it added."""
        appends = self._target.exists() and self.write_mode == "ab"
        size = self._target.stat().st_size if appends else 0
        start, end = self._run.archive.read(notes.FEED_EXTENT, self._key) or (size, size)
        return start if end == size else size
