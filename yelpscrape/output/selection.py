"""Choosing stored businesses, and streaming them, their reviews or their history, flat."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Set
from functools import cached_property
from typing import TypedDict

from yelpscrape.errors import UserError
from yelpscrape.items import FIELDS, REVIEW_FIELDS
from yelpscrape.jobs.search import title_of
from yelpscrape.output.criteria import Criteria
from yelpscrape.output.status import Statuses
from yelpscrape.places.names import plain
from yelpscrape.store.driver import Document
from yelpscrape.store.merge import OUTLINE, field_times_in
from yelpscrape.store.store import Store, batches
from yelpscrape.utils.text import counted

type Record = dict[str, object]

BUSINESS_COLUMNS = (*FIELDS, "first_seen", "last_seen", "status", "searches")
REVIEW_COLUMNS = (*REVIEW_FIELDS, "business_name")
HISTORY_COLUMNS = ("business_id", "business_name", "scraped_at", "rating", "review_count", "run")


class _Search(TypedDict):
    run: str
    key: str
    turn: int
    place: str | None
    resolved_place: str | None
    query: str | None
    category: str | None


class Selection:
    def __init__(self, store: Store, criteria: Criteria) -> None:
        self.store, self.criteria = store, criteria
        self.place, self.query, self.run = criteria.place, criteria.query, criteria.run
        self._statuses = Statuses(store)
        # Whole once the records have been read.
        self.notes: list[str] = []

    def businesses(self) -> Iterator[Record]:
        """With a run, as that run saw them; otherwise their current records. Never the moved."""
        tests, unknown, candidates = self.criteria.tests(), Counter[str](), 0
        for record, document, given in self._as_seen() if self.run else self._current():
            candidates += 1
            passes = True
            for test in tests:
                value = record[test.field]
                if value is None and test.field not in (given or _given_in(document)):
                    unknown[test.option] += 1
                    passes = False
                elif not test.passes(value):
                    passes = False
            if passes:
                yield record
        for test in (test for test in tests if unknown[test.option]):
            name = test.option.replace("_", "-")
            if unknown[test.option] == candidates:
                raise UserError(
                    f"{name} can't be told, as Yelp gave no {test.field}: {test.advice}"
                )
            left_out = counted(unknown[test.option], "business")
            self.notes.append(f"{name} left out {left_out} for which Yelp gave no {test.field}")

    def reviews(self) -> Iterator[Record]:
        fetched = self.store.ledger(self.run) if self.run else None
        if self.run and fetched is None:
            raise UserError(
                f"which reviews run {self.run} fetched is not known: it was killed or pruned"
            )
        if self.criteria == Criteria():
            # Those of a business that has moved too.
            for batch in batches(self.store.scan("reviews")):
                found = self.store.get("businesses", {review["business_id"] for review in batch})
                yield from _reviews(
                    batch, {business["_id"]: business["name"] for business in found}
                )
            return
        for names in self._names():
            found = self.store.get("reviews", names, "business_id")
            chosen = (review for review in found if fetched is None or review["_id"] in fetched)
            yield from _reviews(sorted(chosen, key=lambda r: (r["business_id"], r["_id"])), names)

    def history(self) -> Iterator[Record]:
        for names in self._names():
            yield from history_of(self.store, names)

    def _names(self) -> Iterator[dict[str, object]]:
        return ({str(b["id"]): b["name"] for b in batch} for batch in batches(self.businesses()))

    def _current(self) -> Iterator[tuple[Record, Document, Set[str]]]:
        everything = not (self.place or self.query)
        documents = (
            self.store.scan("businesses")
            if everything
            else self.store.get("businesses", self._ids())
        )
        for document in documents:
            if not document["moved_to"]:
                yield self.record(document, document), document, frozenset()

    def _as_seen(self) -> Iterator[tuple[Record, Document, Set[str]]]:
        done = set()
        # In the order of the crawl, as its feed has each business from the first search.
        for search in sorted(self._searches, key=lambda search: search["turn"]):
            for batch in batches(self.store.sightings(search["run"], search["key"])):
                found = self.store.get("businesses", (sighting.fields["id"] for sighting in batch))
                documents = {document["_id"]: document for document in found}
                for sighting in batch:
                    key = sighting.fields["id"]
                    if key not in done and not sighting.moved_to:
                        document = documents.get(key, {})
                        yield (
                            self.record(sighting.fields, document),
                            document,
                            sighting.fields.keys(),
                        )
                    done.add(key)

    def record(self, fields: Mapping[str, object], current: Document) -> Record:
        """The dates, status and searches are always today's."""
        record = {name: fields.get(name) for name in FIELDS}
        record["first_seen"], record["last_seen"] = (
            current.get("first_seen"),
            current.get("last_seen"),
        )
        record["status"] = self._statuses.of(current) if current else None
        record["searches"] = list(
            dict.fromkeys(filter(None, map(title_of, current.get("searches", ()))))
        )
        return record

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
            if _is_named(self.place, search["place"], search["resolved_place"])
            and _is_named(self.query, search["query"], search["category"])
        ]
        if not chosen and (self.place or self.query):
            known = sorted(
                {f"{s['query'] or s['category']} in {s['place']}" for s in searches if s["place"]}
            )
            raise UserError(
                f"no stored search matches; the searches are: {'; '.join(known[:10]) or 'none'}"
            )
        return chosen


def _is_named(typed: str | None, *names: str | None) -> bool:
    return not typed or any(plain(typed) == plain(name) for name in names if name)


def _given_in(document: Document) -> set[str]:
    return {name.rstrip(OUTLINE) for name in field_times_in(document)}


def _reviews(documents: Iterable[Document], names: Mapping[str, object]) -> Iterator[Record]:
    for review in documents:
        record: Record = {name: review.get(name) for name in REVIEW_FIELDS}
        yield record | {"business_name": names.get(review["business_id"])}


def history_of(store: Store, names: Mapping[str, object]) -> Iterator[Record]:
    """One point for each of these businesses and each run that saw it."""
    by_run = {(s["business_id"], s["run"]): s for s in store.get("sightings", names, "business_id")}
    for point in sorted(by_run.values(), key=lambda s: (s["business_id"], s["scraped_at"])):
        point["business_name"] = names[point["business_id"]]
        yield {name: point[name] for name in HISTORY_COLUMNS}
