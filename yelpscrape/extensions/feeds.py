"""Scrapy's feeds, made safe: checked before the crawl, and never left corrupt or half written."""

import os
import shutil
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any, Self
from urllib.parse import urlsplit

from filelock import FileLock
from scrapy import Spider
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.extensions.feedexport import FeedExporter, FileFeedStorage

from yelpscrape.errors import UserError
from yelpscrape.output.exporters import Exporter
from yelpscrape.output.table import csv_header
from yelpscrape.runs.run import Run
from yelpscrape.spiders import run_of
from yelpscrape.utils.files import whole_file

APPENDABLE = {"csv", "jsonl", "jsonlines", "jl", "pickle", "marshal"}


def _shown(uri: str) -> str:
    """A feed's address without its password."""
    password = urlsplit(uri).password
    return uri.replace(f":{password}@", "@") if password else uri


class WholeFileStorage(FileFeedStorage):
    """Spools the feed, and puts it in place in one step when it is finished."""

    def __init__(self, run: Run, uri: str, *, feed_options: dict[str, Any]) -> None:
        super().__init__(uri, feed_options=feed_options)
        self._run, self._options = run, feed_options
        self._target = Path(self.path)
        self._is_stream = self._target.exists() and not self._target.is_file()
        self._note = f"feed/{self._target.resolve()}"

    @classmethod
    def from_crawler(cls, crawler: Crawler, uri: str, *, feed_options: dict[str, Any]) -> Self:
        return cls(run_of(crawler), uri, feed_options=feed_options)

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
        if self._kept_bytes() and self._header():
            with target.open("rb") as file:
                if file.readline(10_000).rstrip() != self._header().rstrip():
                    raise UserError(f"{target} has other columns: use -O to replace it")

    def open(self, spider: Spider) -> IO[bytes]:
        return super().open(spider) if self._is_stream else TemporaryFile()

    def store(self, file: IO[bytes]) -> None:
        with file:
            if self._is_stream:
                return
            # Two crawls may be adding to one file.
            locks = self._run.folder.path.parent.parent / "locks"
            with FileLock(locks / sha256(os.fsencode(self._note)).hexdigest()[:16]):
                self._put_in_place(file)

    def _put_in_place(self, spool: IO[bytes]) -> None:
        kept = self._kept_bytes()
        spool.seek(len(self._header()) if kept else 0)
        with whole_file(self._target) as file:
            if kept:
                with self._target.open("rb") as old:
                    shutil.copyfileobj(old, file)
                    old.seek(kept - 1)
                    ends_mid_line = old.read(1) != b"\n" and self._options["format"] not in (
                        "pickle",
                        "marshal",
                    )
                file.truncate(file.seek(kept))
                if ends_mid_line and "postprocessing" not in self._options:
                    file.write(b"\n")
            shutil.copyfileobj(spool, file)
            self._run.archive.note(self._note, [kept, file.tell()])

    def _header(self) -> bytes:
        plain_csv = self._options["format"] == "csv" and "postprocessing" not in self._options
        delimiter = self._options["item_export_kwargs"].get("delimiter", ",")
        return csv_header(self._options["fields"], delimiter) if plain_csv else b""

    def _kept_bytes(self) -> int:
        """How much of the file stays. A resumed run's feed is whole, so replaces what it added."""
        size = (
            self._target.stat().st_size if self._target.exists() and self.write_mode == "ab" else 0
        )
        start, end = self._run.archive.recall(self._note) or (size, size)
        return int(start) if end == size else size


class Feeds(FeedExporter):
    """Closed by the stats extension, which by then knows whether the run is good."""

    def __init__(self, crawler: Crawler) -> None:
        self.run = run_of(crawler)
        self._errors: list[str] = []
        super().__init__(crawler)

    @classmethod
    def check(cls, crawler: Crawler, spider: Spider) -> None:
        if not (crawler.settings["FEEDS"] or crawler.settings["FEED_URI"]):
            return
        try:
            feeds = cls(crawler)
            feeds.open_spider(spider)
        except (NotConfigured, ValueError, OSError) as error:
            raise UserError(f"a feed can't work: {error or 'see the line above'}") from None
        if len(feeds.slots) < len(feeds.feeds):
            raise UserError("a feed's name has an unknown %(placeholder)s")
        for slot in feeds.slots:
            options = slot.feed_options
            other = options["item_export_kwargs"].keys() - {"delimiter"}
            utf8 = (options["encoding"] or "utf8").lower().replace("-", "").startswith("utf8")
            if issubclass(feeds.exporters[slot.format], Exporter) and (other or not utf8):
                raise UserError(
                    f"a {slot.format} feed is UTF-8, and its only option is `delimiter`"
                )
            if isinstance(slot.storage, WholeFileStorage):
                slot.storage.check()

    async def item_scraped(self, item: Any, spider: Spider) -> None:
        try:
            await super().item_scraped(item, spider)
        except Exception as error:
            self._errors.append(f"{type(error).__name__}: {error}")

    async def close_spider(self, spider: Spider) -> None:
        """See `finish`."""

    async def finish(self, *, even_if_empty: bool) -> None:
        assert self.crawler.spider
        if self._errors:
            self.slots = []
        for slot in self.slots:
            slot.store_empty &= even_if_empty
            if not (slot.itemcount or even_if_empty or slot.batch_id > 1):
                self.run.note(f"nothing was found, so {_shown(slot.uri)} was left as it was")
        written = [
            slot
            for slot in self.slots
            if slot.itemcount or (slot.store_empty and slot.batch_id == 1)
        ]
        expected = len(written) + sum(slot.batch_id - 1 for slot in self.slots)
        await super().close_spider(self.crawler.spider)
        stats = self.crawler.stats.get_stats()
        stored = sum(n for name, n in stats.items() if name.startswith("feedexport/success_count/"))
        if self._errors or stored < expected:
            reason = self._errors[0] if self._errors else "see the error above"
            again = f"Put that right, and write it again with: {self.run.about['resume']}"
            self.run.problems.append((f"a feed could not be written: {reason}", again))
        else:
            self.run.feeds += [_shown(slot.uri) for slot in written]
