"""The businesses that a search has found: each once, in its scope, and up to its limit."""

from collections import deque
from math import inf
from typing import NamedTuple

from yelpscrape.items import RawFields
from yelpscrape.jobs.search import Filters
from yelpscrape.places.geometry import position
from yelpscrape.places.names import plain
from yelpscrape.places.scope import Scope
from yelpscrape.sources.pages import Page


class Hit(NamedTuple):
    row: RawFields
    page: Page
    rank: int | None
    in_place: bool | None


class TakenPage(NamedTuple):
    url: str
    # The rank of its first row, if the page is in Yelp's own ranking.
    rank: int | None
    by_name: bool = False
    # Those that say nothing of where this page's businesses are, in plain form.
    unlikely_towns: tuple[str, ...] = ()


def without_storefront(page: Page) -> list[bool]:
    """For each row. A missing street says so only on a page whose other rows have one."""
    gives_streets = any(row.get("street") for row in page.rows)
    gives_positions = any(map(position, page.rows))
    return [
        not row.get("street")
        and bool(
            gives_streets or row.get("service_area") or (gives_positions and not position(row))
        )
        for row in page.rows
    ]


def _without(towns: tuple[str, ...], row: RawFields) -> RawFields:
    return row | {"city": None} if towns and plain(str(row.get("city") or "")) in towns else row


class Results:
    def __init__(self, limit: int | None, scope: Scope, filters: Filters = Filters()) -> None:
        self.scope, self.filters = scope, filters
        self.taken: set[str] = set()
        self.left_out: set[str] = set()
        # Those with too few reviews, or too low a rating.
        self.unqualified: set[str] = set()
        self.pages: list[TakenPage] = []
        # Rows on failed pages count towards the limit, so that a resumed run takes the same ones.
        self.lost = 0
        self.has_seen_no_storefront = False
        self._limit = limit or inf
        self._new: list[Hit] = []
        self._over_limit: deque[Hit] = deque()
        # The latest attempt that showed each.
        self._seen: dict[str, int] = {}
        self._repeats: list[Hit] = []

    @property
    def room(self) -> float:
        return self._limit - len(self.taken) - self.lost

    @property
    def overflows(self) -> bool:
        return bool(self._over_limit)

    @property
    def new_count(self) -> int:
        return len(self._new)

    def take(self, page: Page, taken: TakenPage) -> None:
        self.pages.append(taken)
        rank, verdicts = taken.rank, self._judge(page, taken)
        for number, (key, row) in enumerate(zip(page.ids, page.rows, strict=True)):
            if not self.filters.admits(row):
                self.unqualified.add(key)
                continue
            if key in self._seen:
                if page.attempt > self._seen[key]:
                    self._seen[key] = page.attempt
                    self._repeats.append(Hit(row, page, None, verdicts[number]))
            elif verdicts[number] is False and not self.scope.keeps_all:
                self.left_out.add(key)
            else:
                self._seen[key] = page.attempt
                self.left_out.discard(key)
                self._over_limit.append(Hit(row, page, rank and rank + number, verdicts[number]))
        self._fill()

    def settle(self, key: str, fields: RawFields) -> bool:
        """Judge a listing again, by the details that it led to. Returns whether it stays."""
        verdict = self.scope.judge(fields)
        serves_the_place = self.scope.places and not fields.get("street")
        if verdict is False and serves_the_place and fields.get("in_place") is None:
            return True
        if verdict is not None:
            fields["in_place"] = verdict
        # A business that a member has moved to takes its place, wherever it is.
        has_moved = self.scope.places and fields["id"] != key
        if verdict is not False or has_moved or self.scope.keeps_all:
            return True
        # That makes room for another.
        self.taken.discard(key)
        self.left_out.add(key)
        self._fill()
        return False

    def new_hits(self) -> list[Hit]:
        """Those since the last call."""
        hits, self._new = self._new, []
        return hits

    def repeats(self) -> list[Hit]:
        """Those that a later attempt has listed again, perhaps with newer values."""
        return [hit for hit in self._repeats if hit.row["id"] in self.taken]

    def _judge(self, page: Page, taken: TakenPage) -> list[bool | None]:
        """A business without a storefront is kept, wherever it is based, if it serves the place."""
        verdicts = [self.scope.judge(_without(taken.unlikely_towns, row)) for row in page.rows]
        if not self.scope.places:
            return verdicts
        roaming = without_storefront(page)
        self.has_seen_no_storefront |= any(roaming)
        others = [verdict for verdict, roams in zip(verdicts, roaming, strict=True) if not roams]
        inside = sum(verdict is not False for verdict in others)
        is_about_the_place = not others or (inside if taken.by_name else 2 * inside >= len(others))
        if not is_about_the_place:
            return verdicts
        pairs = zip(verdicts, roaming, strict=True)
        return [None if roams and not verdict else verdict for verdict, roams in pairs]

    def _fill(self) -> None:
        while self._over_limit and self.room > 0:
            hit = self._over_limit.popleft()
            self.taken.add(str(hit.row["id"]))
            self._new.append(hit)
