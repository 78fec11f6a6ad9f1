"""Whether a stored business is still listed."""

from typing import Literal, cast

from yelpscrape.errors import Outcome
from yelpscrape.items import BusinessRecord
from yelpscrape.jobs.job import NOT_SEARCHES
from yelpscrape.runs.extent import Extent
from yelpscrape.runs.history import runs_of
from yelpscrape.runs.report import SearchRun
from yelpscrape.store.driver import Document
from yelpscrape.store.sighting import Sighting
from yelpscrape.store.store import Store

Status = Literal["listed", "not_seen", "closed"]


class Statuses:
    def __init__(self, store: Store) -> None:
        self.store = store
        self._last_complete: dict[str, tuple[SearchRun, Extent] | None] = dict.fromkeys(
            NOT_SEARCHES
        )

    def of(self, business: Document) -> Status:
        """Not seen means that a search which once found it has since been completed without it."""
        if business["is_closed"]:
            return "closed"
        for label in business["searches"]:
            last = self._last(label["key"])
            if not last or business["last_seen"] >= last[0].started_at:
                continue
            run, extent = last
            sighting = Sighting(
                cast(BusinessRecord, business), label, detailed=bool(business["details"])
            )
            if extent.has_gone(sighting, run.scope if business.get("in_place") else None):
                return "not_seen"
        return "listed"

    def _last(self, key: str) -> tuple[SearchRun, Extent] | None:
        if key not in self._last_complete:
            runs = runs_of(self.store, key)
            run = next((r for r in runs if r.outcome is Outcome.COMPLETE and not r.open_now), None)
            self._last_complete[key] = (run, Extent(self.store, run.run, run)) if run else None
        return self._last_complete[key]
