"""The businesses that a search has found: each once, inside its area, and up to its limit."""

from collections import deque
from math import inf
from typing import NamedTuple

from yelpscrape.items import RawFields
from yelpscrape.places.geometry import Area, position
from yelpscrape.sources.pages import Page


class Hit(NamedTuple):
    row: RawFields
    page: Page
    rank: int | None


class TakenPage(NamedTuple):
    url: str
    # The rank of its first row, if the page is in Yelp's own ranking.
    rank: int | None


class Results:
    def __init__(self, limit: int | None, area: Area | None) -> None:
        self.area = area
        self.taken: set[str] = set()
        self.outside: set[str] = set()
        self.pages: list[TakenPage] = []
        # Rows on failed pages count towards the limit, so that a resumed run takes the same ones.
        self.lost = 0
        self._limit = limit or inf
        self._new: list[Hit] = []
        self._over_limit: deque[Hit] = deque()
        self._seen: set[str] = set()

    @property
    def room(self) -> float:
        return self._limit - len(self.taken) - self.lost

    @property
    def overflows(self) -> bool:
        return bool(self._over_limit)

    @property
    def new_count(self) -> int:
        return len(self._new)

    def excludes(self, fields: RawFields) -> bool:
        point = position(fields) if self.area else None
        return bool(self.area and point and not self.area.holds(point))

    def take(self, page: Page, rank: int | None = None) -> None:
        self.pages.append(TakenPage(page.url, rank))
        for number, (key, row) in enumerate(zip(page.ids, page.rows, strict=True)):
            if key in self._seen:
                continue
            if self.excludes(row):
                self.outside.add(key)
            else:
                self._seen.add(key)
                self.outside.discard(key)
                self._over_limit.append(Hit(row, page, rank and rank + number))
        self._fill()

    def reject(self, key: str) -> None:
        """Its details showed that the business is outside, which makes room for another."""
        self.taken.discard(key)
        self.outside.add(key)
        self._fill()

    def new_hits(self) -> list[Hit]:
        """Those since the last call."""
        hits, self._new = self._new, []
        return hits

    def _fill(self) -> None:
        while self._over_limit and self.room > 0:
            hit = self._over_limit.popleft()
            self.taken.add(str(hit.row["id"]))
            self._new.append(hit)
