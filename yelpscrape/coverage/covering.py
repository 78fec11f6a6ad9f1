"""Covering one target and checking it, in the way that the source allows."""

from typing import NamedTuple

import shapely

from yelpscrape.coverage.api import check as api_check
from yelpscrape.coverage.api.circles import CircleCover
from yelpscrape.coverage.api.recall import recall, remember
from yelpscrape.coverage.api.start import start_from_area, start_from_name
from yelpscrape.coverage.journal import Journal
from yelpscrape.coverage.pager import Pager
from yelpscrape.coverage.steps import Steps
from yelpscrape.coverage.target import Target, hull_of
from yelpscrape.coverage.understanding import Understanding
from yelpscrape.coverage.web import check as web_check
from yelpscrape.coverage.web import growth
from yelpscrape.coverage.web.boxes import BoxCover
from yelpscrape.coverage.web.towns import town_map
from yelpscrape.places import learning
from yelpscrape.places.geometry import Area, Box, Circle, position
from yelpscrape.sources.pages import Page, PageQuery

# The gazetteer's ground is too small if this share of the members listed by name lie off it.
OFF_THE_MAP = 0.2


class Opening(NamedTuple):
    """The first search of a fixed area."""

    query: PageQuery
    area: Area
    page: Page


class Covering:
    """`start` is the search by name of a place, or the first search of an area."""

    def __init__(
        self,
        pager: Pager,
        query: PageQuery,
        target: Target,
        start: Understanding | Opening,
        journal: Journal,
    ) -> None:
        self.pager, self.query, self.target = pager, query, target
        self.start, self.journal = start, journal
        self.bounds = Box(*target.outline.bounds)
        self.square: float | None = None

    def with_circles(self) -> Steps[None]:
        start = self.start
        if isinstance(start, Understanding):
            self._take_in_members(start)
        cover = CircleCover(self.pager, self.query, self.target, self.journal.areas)
        total = start.reading.total if isinstance(start, Understanding) else start.page.total
        if self.journal.known:
            recall(cover, self.journal.known, total)
        try:
            if isinstance(start, Understanding):
                yield from start_from_name(cover, start.reading)
            else:
                assert isinstance(start.area, Circle)
                yield from start_from_area(cover, start.query, start.area, start.page)
            yield from cover.cover(follow_all=bool(self.journal.inherited))
            yield from api_check.cover_and_check(cover)
            # One search leaves nothing to plan better.
            self.journal.learned = remember(cover, total) if len(cover.cells) > 1 else None
        finally:
            self.pager.cells += cover.cells
            if self.target.membership:
                self.bounds = cover.ground.bounds
            proven = cover.claims.evidence.proven
            self.square = round(proven.scale, 3) if proven.square else None

    def with_boxes(self) -> Steps[None]:
        start = self.start
        cover = BoxCover(self.pager, self.query, self.target, self.journal.areas)
        self.pager.town_map = town_map(self.target.known) if self.target.known else None
        try:
            yield from cover.inherit(self.journal.areas[: self.journal.inherited])
            if isinstance(start, Opening):
                yield from cover.cover(start.area.bounds, start.query, start.page)
            else:
                yield from growth.start_from_name(cover, start.query, start.reading)
                is_blind = not (
                    self.target.is_mapped or any(s.is_on_the_place for s in cover.searches)
                )
                if is_blind and not (yield from growth.find_empty_edge(cover)):
                    raise learning.no_extent(start.typed, "its rows do not say where they are")
            yield from web_check.cover_and_check(cover)
        finally:
            self.pager.cells += cover.cells
            self.bounds = Box(*shapely.union(cover.wanted, cover.read).bounds)

    def _take_in_members(self, start: Understanding) -> None:
        membership = self.target.membership
        rows = [row for page in start.reading.pages for row in page.rows]
        spots = [s for row in rows if membership and membership.judge(row) and (s := position(row))]
        if len(spots) < 10:
            return
        inside = shapely.contains_xy(self.target.outline, [spot[::-1] for spot in spots])
        if 1 - inside.mean() > OFF_THE_MAP:
            self.target.outline = shapely.union(self.target.outline, hull_of(spots))
