"""`max_age` for a list to match: looking in the store before asking Yelp."""

import asyncio
from collections import defaultdict
from datetime import datetime, timedelta
from functools import partial

from yelpscrape.items import FIELDS, SIGHTING_FIELDS, RawFields, timestamp
from yelpscrape.matching.addresses import parse_address
from yelpscrape.matching.judge import Match, Wanted, judge
from yelpscrape.places.names import plain
from yelpscrape.runs import notes
from yelpscrape.runs.run import Run
from yelpscrape.store.merge import OUTLINE, field_times_in
from yelpscrape.store.store import Store
from yelpscrape.utils.digests import digest

# The ids under each phone, and under each house number with the start of a name.
type Index = defaultdict[str, list[str]]
NAME_START = 3


class StoredMatches:
    def __init__(self, run: Run, max_age: timedelta) -> None:
        self.run, self._max_age = run, max_age
        self._index: Index | None = None
        self._turn = asyncio.Lock()

    async def find(self, wanted: Wanted) -> RawFields | None:
        """The choice is noted in the archive, as the store will have moved on by a resume."""
        run, key = self.run, digest(wanted)
        if not self._max_age:
            return None
        async with self._turn:
            choice = run.archive.read(notes.STORED_MATCH, key)
            if choice is None and not (run.offline or run.stop):
                choice = await run.in_store(partial(self._choose, self._oldest(), wanted))
                if choice is not None:
                    run.archive.write(notes.STORED_MATCH, choice, key)
        return choice.fields if choice and choice.fields else None

    def _oldest(self) -> str:
        return timestamp(datetime.fromisoformat(self.run.started_at) - self._max_age)

    def _choose(self, oldest: str, wanted: Wanted, store: Store) -> notes.ReusedDetails:
        if self._index is None:
            self._index = _index_of(store, oldest)
        keys = [wanted.phone or "", *_keys(wanted.name, parse_address(wanted.address).numbers)]
        ids = {business for key in keys for business in self._index.get(key, ())}
        verdict = judge(wanted, list(store.get("businesses", sorted(ids))))
        if verdict.match is not Match.MATCHED or not verdict.candidate:
            return notes.ReusedDetails()
        stored = dict(verdict.candidate)
        times = {name.rstrip(OUTLINE): at for name, (at, _) in field_times_in(stored).items()}
        fresh = {name for name, at in times.items() if at >= oldest} - SIGHTING_FIELDS
        fields = {name: stored[name] for name in FIELDS if name in {*fresh, "source", "scraped_at"}}
        return notes.ReusedDetails(str(stored["scraped_at"]), fields)


def _index_of(store: Store, oldest: str) -> Index:
    index: Index = defaultdict(list)
    for business in store.scan("businesses"):
        if business["last_seen"] >= oldest and not business["moved_to"]:
            numbers = tuple(
                int(word) for word in plain(business["street"] or "").split() if word.isdecimal()
            )
            for key in filter(None, (business["phone"], *_keys(business["name"] or "", numbers))):
                index[key].append(business["_id"])
    return index


def _keys(name: str, numbers: tuple[int, ...]) -> list[str]:
    return [f"{number} {plain(name)[:NAME_START]}" for number in numbers]
