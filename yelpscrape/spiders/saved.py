"""Reads saved pages and API bodies, with no network."""

import gzip
import os
import zlib
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from yelpscrape.errors import UnknownPlace, Unreadable, UserError
from yelpscrape.items import Business, timestamp
from yelpscrape.jobs import arguments as params
from yelpscrape.jobs.job import Job
from yelpscrape.runs.archive import Archived
from yelpscrape.runs.run import SAVED, SearchLog
from yelpscrape.sources import ApiSource, WebSource
from yelpscrape.sources.pages import BusinessDetails, Page, StopReason
from yelpscrape.sources.web import is_block_page
from yelpscrape.spiders.base import RunSpider
from yelpscrape.store.merge import overlay
from yelpscrape.utils.text import printable

SUFFIXES = (".html", ".htm", ".json")
BLOCK_PAGE = "Yelp blocked the request: this is a block page"


class SavedSpider(RunSpider):
    name = "saved"
    models = (params.SavedOptions,)

    def make_job(self, given: dict[str, str], earlier: Job | None) -> Job:
        if "path" in given:
            return Job(self.name, {"path": str(Path(given["path"]).expanduser().resolve())})
        if not earlier:
            raise UserError("path is missing: add path=FILE, or path=FOLDER")
        return earlier

    def prepare(self, job: Job, given: dict[str, str]) -> list[SearchLog]:
        path = Path(job.arguments["path"])
        offline = params.parse(params.SavedOptions, given).offline
        self._files = [] if offline else [path] if path.is_file() else sorted(_files_in(path))
        if not (self._files or offline):
            raise UserError(f"no .html or .json file at {path}")
        self._found: dict[str, Business] = {}
        return [SearchLog(params.Search(), SAVED)]

    def begin(self) -> Iterator[Business | None]:
        run = self.run
        if not run.offline:
            # So that a replay misses the files that could not be archived, or were never reached.
            run.archive.note("files", [printable(file) for file in self._files])
        addresses: list[str] = run.archive.recall("files") if run.offline else []
        for file in self._files:
            addresses += self._archive(file)
            yield None
        for address in addresses:
            self._read(address)
            yield None
        blocked = [failure for failure in run.failures if failure["cause"] == BLOCK_PAGE]
        if addresses and len(blocked) == len(addresses):
            run.request_stop(
                StopReason("refused", BLOCK_PAGE, "Save the page again once it shows results.")
            )
        # A business may stand in several files, so none is passed on before all are read.
        while self._found:
            yield self._found.pop(next(iter(self._found)))
        run.current.finished = True

    def _archive(self, file: Path) -> list[str]:
        address, most = printable(file), self.settings.getint("DOWNLOAD_MAXSIZE")
        try:
            with gzip.open(file) if file.suffix.lower() == ".gz" else file.open("rb") as opened:
                body = opened.read(most + 1 if most else -1)
            saved_at = min(datetime.fromtimestamp(file.stat().st_mtime, UTC), datetime.now(UTC))
        except (OSError, EOFError, zlib.error) as error:
            self.run.fail(address, f"can't be opened: {getattr(error, 'strerror', None) or error}")
            return []
        if 0 < most < len(body):
            self.run.fail(address, "larger than DOWNLOAD_MAXSIZE")
            return []
        self.run.archive.put(address, Archived(timestamp(saved_at), 200, {}, body))
        return [address]

    def _read(self, address: str) -> None:
        kept = self.run.archive.get(address)
        if not kept:
            self.run.fail(address, "not in the run's archive", attempts=0)
            return
        body = kept.body.removeprefix(b"\xef\xbb\xbf")
        if is_block_page(body):
            self.run.fail(address, BLOCK_PAGE)
            return
        source = ApiSource("") if body[:1_000].lstrip().startswith(b"{") else WebSource("")
        try:
            answer = source.read_saved(body)
            if isinstance(answer, Page) and answer.total and not answer.rows:
                raise Unreadable("it lists no result, and does not say that there are none")
        except (Unreadable, UnknownPlace) as reason:
            self.run.fail_unreadable(address, reason)
            return
        stamp = {"source": source.name, "scraped_at": kept.fetched_at}
        if isinstance(answer, BusinessDetails):
            business = Business(answer.fields, **stamp)
            business.detailed, business.found_at = True, address
            business.reviews = tuple(review | stamp for review in answer.reviews or ())
            self._add(business)
        elif isinstance(answer, Page):
            for row in answer.rows:
                business = Business(row, **stamp)
                business.found_at, business.country_hint = address, answer.country
                self._add(business)

    def _add(self, business: Business) -> None:
        known = self._found.setdefault(business["id"], business)
        if known is business:
            return
        lesser, better = sorted((known, business), key=lambda b: (b.detailed, b["scraped_at"]))
        both = self._found[business["id"]] = Business(overlay(lesser, better))
        vars(both).update(vars(better))
        both.country_hint = better.country_hint or lesser.country_hint
        both.reviews = lesser.reviews + better.reviews


def _files_in(folder: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise UserError(f"can't read {error.filename}: {error.strerror}")

    for parent, folders, names in os.walk(folder, onerror=refuse):
        # A browser saves a page's frames and scripts in a folder beside it.
        pages = {Path(name).stem for name in names}
        folders[:] = [f for f in folders if not (f.endswith("_files") and f[:-6] in pages)]
        for name in names:
            if name.lower().removesuffix(".gz").endswith(SUFFIXES) and not name.startswith("."):
                yield Path(parent, name)
