"""One attempt at a run: everything that the spider and its components note as they go."""

import asyncio
import logging
import re
import shlex
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from yelpscrape.errors import StoreError
from yelpscrape.items import Fields, timestamp
from yelpscrape.jobs.arguments import Search
from yelpscrape.places.geometry import Area
from yelpscrape.runs.archive import Archive
from yelpscrape.runs.figures import Figures
from yelpscrape.runs.folder import RunFolder
from yelpscrape.sources.pages import StopReason
from yelpscrape.store.store import Store
from yelpscrape.store.worker import StoreWorker
from yelpscrape.utils.redaction import scrub
from yelpscrape.utils.text import printable

T = TypeVar("T")
logger = logging.getLogger("yelpscrape")

# For the commands that messages suggest: an installed copy is not run through `scrapy`.
PROGRAM = "yelpscrape" if re.search(r"yelpscrape(\W__main__)?(\.\w+)?$", sys.argv[0]) else "scrapy"
# The keys of the two kinds of run that are not a search.
BY_NAME, SAVED = "businesses", "saved"


@dataclass
class SearchLog:
    """How one search went."""

    search: Search
    key: str
    # Its place in the order of crawling.
    turn: int = 0
    finished: bool = False
    # A request of this search was dropped because the run had stopped.
    cut_short: bool = False
    refusal: str | None = None
    limited: bool = False
    failures: int = 0
    # Why it is not whole, other than failures: each a cause and the next step.
    shortfalls: list[tuple[str, str]] = field(default_factory=list)
    resolved_place: str | None = None
    total: int | None = None
    found: int = 0
    outside: int = 0
    filled: Counter[str] = field(default_factory=Counter)
    area: Area | None = None
    cells: Sequence[tuple[Area | None, str]] = field(default_factory=list)
    # The towns that are the place, where the area was found by growing outward.
    towns: list[str] | None = None
    # Where the API was shown to search a square: its half-side, in radii.
    square: float | None = None

    @property
    def label(self) -> Fields:
        search = self.search
        return {
            "key": self.key,
            "place": search.place,
            "query": search.query,
            "category": search.category,
        }


@dataclass
class Run:
    folder: RunFolder
    archive: Archive
    # What the report says of the run from the start: its spider, source and arguments.
    about: Fields
    searches: list[SearchLog]
    offline: bool = False
    worker: StoreWorker | None = None
    attempted_at: str = field(default_factory=timestamp)
    stop: StopReason | None = None
    stopped: asyncio.Event = field(default_factory=asyncio.Event)
    # While the store is behind, no more is fetched, so records do not pile up in memory.
    store_keeps_up: asyncio.Event = field(default_factory=asyncio.Event)
    # Faults of the run as a whole: each a cause and the next step.
    problems: list[tuple[str, str]] = field(default_factory=list)
    failures: list[Fields] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    dropped_fields: Counter[str] = field(default_factory=Counter)
    # A digest of each record that is durably stored.
    ledger: dict[str, str] = field(default_factory=dict)
    figures: Figures = field(default_factory=Figures)
    changes: dict[str, int] | None = None
    feeds: list[str] = field(default_factory=list)
    requests: int = 0
    replayed: int = 0
    estimate: int | None = None
    quota_left: int | None = None

    def __post_init__(self) -> None:
        self.current = self.searches[0]
        self.store_keeps_up.set()

    def __str__(self) -> str:
        return self.folder.name

    @property
    def store(self) -> StoreWorker:
        assert self.worker, "a run without a store stops before it starts"
        return self.worker

    def request_stop(self, reason: StopReason) -> None:
        """Send nothing more. The first reason stands."""
        self.stop = self.stop or reason
        self.stopped.set()

    def ask_store(self, job: Callable[[Store], T]) -> T | None:
        """Do a job in the store, and wait for it. None if the store is lost."""
        try:
            return self.store.submit(job).result()
        except StoreError as error:
            self.lose_store(error)
            return None

    def lose_store(self, error: Exception) -> None:
        self.request_stop(
            StopReason("interrupted", str(error), "Bring the store back, or correct MONGO_URI.")
        )

    def fail(
        self, url: str, cause: str, status: int | None = None, attempts: int = 1, **more: Any
    ) -> None:
        self.current.failures += 1
        failure = {"url": printable(scrub(url)), "cause": printable(scrub(cause))}
        self.failures.append({**failure, "status": status, "attempts": attempts, **more})

    def fail_unreadable(self, url: str, reason: Exception, attempts: int = 1) -> None:
        command = shlex.join([PROGRAM, "runs", str(self), "--body", printable(url)])
        self.fail(url, f"unreadable: {reason}", 200, attempts, body=f"{command} > page.html")

    def note(self, text: str) -> None:
        """Say something that does not spoil the run, once."""
        if text not in self.notes:
            self.notes.append(text)
