"""The work of the `saved` spider: files go into the archive, and are read from there."""

import asyncio
import gzip
import os
import zlib
from collections.abc import AsyncIterator, Iterable, Iterator
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from scrapy.crawler import Crawler

from yelpscrape import signals
from yelpscrape.crawl.combine import combine
from yelpscrape.crawl.dating import backdate, counts_in, stored_counts
from yelpscrape.crawl.fetcher import incomplete, unreadable
from yelpscrape.errors import Outcome, StopReason, UnknownPlace, Unreadable, UserError
from yelpscrape.items import ScrapedBusiness, timestamp
from yelpscrape.middlewares.causes import TOO_LARGE
from yelpscrape.runs import notes
from yelpscrape.runs.archive import Archived
from yelpscrape.runs.report import Failure
from yelpscrape.runs.run import Run
from yelpscrape.sources.saved import WEB_ARCHIVE, read_any
from yelpscrape.sources.saved_json import FLATTENED, HAR
from yelpscrape.sources.web import is_block_page
from yelpscrape.utils.redaction import scrub_body
from yelpscrape.utils.text import printable

SUFFIXES = (".html", ".htm", ".json", ".jsonl", ".ndjson")
# These surely hold saved pages, so a folder is not read whole without them.
RECORDINGS = {
    ".har": HAR,
    **dict.fromkeys((".mht", ".mhtml", ".webarchive", ".warc"), WEB_ARCHIVE),
}
TABLES = dict.fromkeys((".csv", ".tsv", ".xlsx", ".xls", ".parquet"), FLATTENED)
MOST_NAMED = 10
BLOCK_PAGE = "Yelp blocked the request: this is a block page"


class SavedTask:
    def __init__(self, crawler: Crawler, run: Run, path: Path) -> None:
        self.crawler, self.run = crawler, run
        [self._state] = run.searches
        self._files: list[Path] = []
        self._others: list[Path] = []
        if path.is_file() and not run.offline:
            self._files = [path]
        elif not run.offline:
            for file in sorted(_files_in(path)):
                is_page = _suffix(file) in (*SUFFIXES, *RECORDINGS)
                (self._files if is_page else self._others).append(file)
            if not self._files:
                raise UserError(f"no .html, .json or .jsonl file at {path}")
        self._read_files: list[list[ScrapedBusiness]] = []
        self._block_pages = 0

    async def businesses(self) -> AsyncIterator[ScrapedBusiness]:
        run = self.run
        self._name_the_others()
        addresses = await self._archive_files()
        for address in addresses:
            if await self._is_stopped():
                return
            self._read(address)
        if addresses and self._block_pages == len(addresses):
            next_step = "Save the page again once it shows results."
            run.stop.request(StopReason(Outcome.REFUSED, BLOCK_PAGE, next_step))
        # A business may stand in several files, so none is passed on before all are read.
        for business in await self._combined():
            if run.stop:
                return
            yield business
        self._state.finished = True

    def _name_the_others(self) -> None:
        if others := self._others:
            names = ", ".join(file.name for file in others[:MOST_NAMED])
            more = f" and {len(others) - MOST_NAMED:,} more" * (len(others) > MOST_NAMED)
            note = f"not read, as they are not .html, .json or .jsonl: {names}{more}"
            signals.report_note(self.crawler, printable(note))

    async def _combined(self) -> Iterable[ScrapedBusiness]:
        run, own = self.run, counts_in(self._read_files)
        stored = run.archive.read(notes.STORED_COUNTS) or {}
        if not run.offline:
            stored |= await run.in_store(partial(stored_counts, own)) or {}
            run.archive.write(notes.STORED_COUNTS, stored)
        found: dict[str, ScrapedBusiness] = {}
        for businesses in self._read_files:
            backdate(businesses, own, stored)
            for business in businesses:
                known = found.get(business.id)
                found[business.id] = combine(known, business) if known else business
        return found.values()

    async def _is_stopped(self) -> bool:
        # Gives a Ctrl-C the chance to be seen.
        await asyncio.sleep(0)
        return bool(self.run.stop)

    async def _archive_files(self) -> list[str]:
        archive = self.run.archive
        if self.run.offline:
            return archive.read(notes.SAVED_FILES) or []
        # So that a replay misses the files that could not be archived, or were never reached.
        archive.write(notes.SAVED_FILES, [printable(file) for file in self._files])
        addresses = []
        for file in self._files:
            if await self._is_stopped():
                break
            if self._archive(file):
                addresses.append(printable(file))
        return addresses

    def _archive(self, file: Path) -> bool:
        address, most = printable(file), self.crawler.settings.getint("DOWNLOAD_MAXSIZE")
        if form := (RECORDINGS | TABLES).get(_suffix(file)):
            self._fail(Failure(address, f"not read: {form}", None, 1))
            return False
        try:
            with gzip.open(file) if file.suffix.lower() == ".gz" else file.open("rb") as opened:
                body = opened.read(most + 1 if most else -1)
            saved_at = min(datetime.fromtimestamp(file.stat().st_mtime, UTC), datetime.now(UTC))
        except (OSError, EOFError, zlib.error) as error:
            reason = getattr(error, "strerror", None) or error
            self._fail(Failure(address, f"can't be opened: {reason}", None, 1))
            return False
        if 0 < most < len(body):
            self._fail(Failure(address, TOO_LARGE, None, 1))
            return False
        self.run.archive.put(
            address, Archived(timestamp(saved_at), 200, {}, scrub_body(body)).packed()
        )
        return True

    def _read(self, address: str) -> None:
        kept = self.run.archive.get(address)
        if not kept:
            self._fail(Failure(address, "not in the run's archive", None, 0))
        elif is_block_page(kept.body):
            self._block_pages += 1
            self._fail(Failure(address, BLOCK_PAGE, None, 1))
        else:
            try:
                saved = read_any(kept.body, address, kept.fetched_at, self._state.label)
            except (Unreadable, UnknownPlace) as reason:
                self._fail(unreadable(self.run, address, reason))
                return
            self._read_files.append(saved.businesses)
            if saved.gap:
                self._fail(incomplete(self.run, address, saved.gap))

    def _fail(self, failure: Failure) -> None:
        signals.report_failure(self.crawler, failure, self._state.key)


def _files_in(folder: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise UserError(f"can't read {error.filename}: {error.strerror}")

    for parent, folders, names in os.walk(folder, onerror=refuse):
        # A browser saves a page's frames and scripts in a folder beside it.
        pages = {Path(name).stem for name in names}
        folders[:] = [f for f in folders if not (f.endswith("_files") and f[:-6] in pages)]
        yield from (Path(parent, name) for name in names if not name.startswith("."))


def _suffix(file: Path) -> str:
    return Path(file.name.lower().removesuffix(".gz")).suffix
