"""One attempt at a run: its parts, each of which has one owner."""

import asyncio
import logging
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

from yelpscrape.coverage.outcome import Coverage
from yelpscrape.errors import Outcome, Problem, StopReason, StoreError, UserError
from yelpscrape.items import SearchLabel, timestamp
from yelpscrape.jobs.arguments import time_of
from yelpscrape.jobs.job import AnyJob
from yelpscrape.jobs.search import Search
from yelpscrape.runs import notes
from yelpscrape.runs.archive import Archive
from yelpscrape.runs.folder import RunFolder
from yelpscrape.sources import Source
from yelpscrape.store.store import Store
from yelpscrape.store.worker import StoreWorker

logger = logging.getLogger("yelpscrape")


@dataclass
class SearchState:
    """How one search stands. Only the task that does the search writes to it."""

    search: Search
    label: SearchLabel
    turn: int = 0
    finished: bool = False
    # Why Yelp would not do the search.
    refusal: Problem | None = None
    left_out: int = 0
    listed_between: tuple[str, str] | None = None
    coverage: Coverage = field(default_factory=Coverage)
    # Estimates. The first is None until the search has begun.
    requests_expected: int | None = None
    requests_left: int = 0

    @property
    def key(self) -> str:
        return self.label["key"]


class StopSwitch:
    """True once the run must send nothing more. The first reason stands."""

    def __init__(self) -> None:
        self.reason: StopReason | None = None
        # Told to stop by a signal: not even the archive is read on.
        self.at_once = False
        self._event = asyncio.Event()

    def __bool__(self) -> bool:
        return self.reason is not None

    def request(self, reason: StopReason, *, at_once: bool = False) -> None:
        self.reason = self.reason or reason
        self.at_once |= at_once
        self._event.set()

    async def wait(self) -> None:
        await self._event.wait()


@dataclass(frozen=True)
class Launch:
    """How this attempt was started."""

    spider: str
    resume: str | None
    scrapyd_job: str | None
    # The settings that a command needs to find the run's folder.
    folder_options: tuple[str, ...] = ()
    # By launch.py, whose attempts are the retries of one job.
    is_launched: bool = False
    offline: bool = False
    max_requests: int | None = None
    at: str = field(default_factory=timestamp)


@dataclass(frozen=True)
class Run:
    job: AnyJob
    launch: Launch
    # None for a job that fetches nothing.
    source: Source | None
    searches: tuple[SearchState, ...]
    folder: RunFolder
    archive: Archive
    store: StoreWorker
    stop: StopSwitch = field(default_factory=StopSwitch)

    @cached_property
    def started_at(self) -> str:
        """That of its first attempt."""
        return self.archive.read(notes.STARTED_AT) or self.launch.at

    def reviews_since(self, search: Search) -> str:
        """Fixed by the run's start, so that a resume asks for the same. "" for all reviews."""
        return (
            "" if search.reviews_since is None else time_of(search.reviews_since, self.started_at)
        )

    def stop_for(self, error: UserError) -> None:
        self.stop.request(StopReason(Outcome.INTERRUPTED, str(error), error.next_step or ""))

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def offline(self) -> bool:
        return self.launch.offline

    async def in_store[T](self, job: Callable[[Store], T]) -> T | None:
        """Do a job in the store. If the store is lost, the run stops and this gives None."""
        try:
            return await self.store.do(job)
        except StoreError as error:
            next_step = error.next_step or "Bring the store back, or correct MONGO_URI."
            self.stop.request(StopReason(Outcome.INTERRUPTED, str(error), next_step))
            return None

    def close(self) -> None:
        self.store.close()
        self.archive.close()
        self.folder.release()
