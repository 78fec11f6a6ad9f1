"""Choosing stored businesses, and streaming them as flat records."""

from collections.abc import Iterator
from functools import cached_property
from typing import TypedDict, cast

from yelpscrape.errors import UserError
from yelpscrape.items import BLANK, FIELDS, REVIEW_FIELDS, BusinessRecord, ReviewRecord
from yelpscrape.places.names import plain
from yelpscrape.store.driver import Document
from yelpscrape.store.store import Store


class _Search(TypedDict):
    run: str
    key: str
    turn: int
    place: str | None
    resolved_place: str | None
    query: str | None
    category: str | None


class Selection:
    def __init__(
        self,
        store: Store,
        place: str | None = None,
        query: str | None = None,
        run: str | None = None,
    ) -> None:
        self.store, self.place, self.query, self.run = store, place, query, run

    def businesses(self) -> Iterator[BusinessRecord]:
        """With a run, as that run saw them; otherwise their current records. Never the moved."""
        if self.run:
            yield from self._as_seen()
            return
        everything = not (self.place or self.query)
        documents = (
            self.store.scan("businesses")
            if everything
            else self.store.get("businesses", self._ids())
        )
        for document in documents:
            if not document.get("moved_to"):
                yield cast(BusinessRecord, {name: document.get(name) for name in FIELDS})

    def reviews(self) -> Iterator[ReviewRecord]:
        if self.run:
            documents = self._reviews_of_run(self.run)
        elif self.place or self.query:
            documents = self.store.get("reviews", self._ids(), "business_id")
        else:
            documents = self.store.scan("reviews")
        for document in documents:
            yield cast(ReviewRecord, {name: document.get(name) for name in REVIEW_FIELDS})

    def _reviews_of_run(self, run: str) -> Iterator[Document]:
        ledger, businesses = self.store.ledger(run), set(self._ids())
        if ledger is None:
            raise UserError(
                f"which reviews run {run} fetched is not known: it was killed or pruned"
            )
        found = self.store.get("reviews", sorted(key for key in ledger if "/" not in key))
        return (review for review in found if review["business_id"] in businesses)

    def _as_seen(self) -> Iterator[BusinessRecord]:
        done = set()
        # In the order of the crawl, as its feed has each business from the first search.
        for search in sorted(self._searches, key=lambda search: search["turn"]):
            for sighting in self.store.sightings(search["run"], search["key"]):
                if sighting.fields["id"] not in done and not sighting.moved_to:
                    yield BLANK | sighting.fields
                done.add(sighting.fields["id"])

    def _ids(self) -> list[str]:
        ids: set[str] = set()
        for search in self._searches:
            ids |= self.store.seen_ids(search["run"], search["key"])
        return sorted(ids)

    @cached_property
    def _searches(self) -> list[_Search]:
        if self.run:
            record = self.store.run(self.run) or {}
            own = {"_id": self.run, "run": self.run}
            documents = [own | search for search in record.get("searches") or ()]
        else:
            documents = list(self.store.scan("search_runs"))
        searches = list(self.store.converted("search_runs", documents, _Search))
        chosen = [
            search
            for search in searches
            if _names(self.place, search["place"], search["resolved_place"])
            and _names(self.query, search["query"], search["category"])
        ]
        if not chosen and (self.place or self.query):
            known = sorted(
                {f"{s['query'] or s['category']} in {s['place']}" for s in searches if s["place"]}
            )
            raise UserError(
                f"no stored search matches; the searches are: {'; '.join(known[:10]) or 'none'}"
            )
        return chosen


def _names(typed: str | None, *names: str | None) -> bool:
    return not typed or any(plain(typed) == plain(name) for name in names if name)
