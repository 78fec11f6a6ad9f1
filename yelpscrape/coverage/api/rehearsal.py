"""What a repeat should cost, found by playing it through on the earlier run's map."""

from collections.abc import Callable

import numpy as np
import shapely

from yelpscrape.coverage.api.circles import CircleCover
from yelpscrape.coverage.api.footprint import SAFETY, Footprint
from yelpscrape.coverage.api.recall import recall, squares_of
from yelpscrape.coverage.api.refine import COPIES, surroundings
from yelpscrape.coverage.forecast import REPEAT_SHARE
from yelpscrape.coverage.memory import PlaceMap
from yelpscrape.coverage.pager import Pager
from yelpscrape.coverage.results import Results
from yelpscrape.coverage.steps import Ahead, Steps
from yelpscrape.coverage.target import Target
from yelpscrape.items import RawFields
from yelpscrape.jobs.search import CAP
from yelpscrape.places.geometry import Circle
from yelpscrape.places.membership import Membership
from yelpscrape.places.scope import Scope
from yelpscrape.sources import ApiSource
from yelpscrape.sources.api import PAGE_SIZE
from yelpscrape.sources.pages import Page, PageQuery

# Beyond this many requests, a repeat's share of them is steady, and a rehearsal would take seconds.
MOST_REHEARSED = 80
# Results prove a little less than the real footprint.
UNPROVEN = 1.02
# The map tells what a scout finds if the earlier cells cover this share of its ground.
READ_SHARE = 0.8


def repeat_saving(known: PlaceMap, min_reviews: int = 0) -> int:
    """How many requests fewer a repeat should take than the first run that left this map."""
    # With min_reviews, pages also hold businesses that are not on the map.
    if 0 < known.requests <= MOST_REHEARSED and not min_reviews:
        return known.requests - _rehearsed_requests(known)
    return round((1 - REPEAT_SHARE) * known.requests)


def _rehearsed_requests(known: PlaceMap) -> int:
    """Those for the cells, the scouting and the probes."""
    membership = Membership(known.kind, names=frozenset({"inside"})) if known.kind else None
    target = Target(shapely.from_wkb(known.wanted), membership, known.is_mapped)
    pager = Pager(Results(None, Scope()), ApiSource.sorts)
    cover = CircleCover(pager, PageQuery(), target, [])
    recall(cover, known, known.total)
    yelp = MappedYelp(cover, known)
    _play(cover.cover(), yelp.answer)
    # Where the map does not say what a scout will find, it mostly takes one request.
    _play(cover.scout(), lambda query: yelp.answer(query) if yelp.has_read(query) else None)
    return pager.requests + pager.probe_budget


class MappedYelp:
    """Answers with the remembered businesses, and with made-up ones beyond the earlier cells."""

    def __init__(self, cover: CircleCover, known: PlaceMap) -> None:
        self._ground = cover.ground
        self._footprint = Footprint(known.square, known.scale / SAFETY * UNPROVEN)
        density = cover.density
        found = density.positions(np.arange(len(density.ids)))
        squares = squares_of(cover, known)
        self._read = shapely.union_all(shapely.box(*squares.T))
        made_up = surroundings(found, squares)[::COPIES]
        self._positions = np.concatenate([found, made_up])
        self._ids = [*density.ids, *(f"made up {number}" for number in range(len(made_up)))]
        self._members = set(np.flatnonzero(density.local).tolist())

    def has_read(self, query: PageQuery) -> bool:
        assert isinstance(query.area, Circle)
        under = self._ground.under(query.area, self._footprint)
        return bool(under.intersection(self._read).area > READ_SHARE * under.area)

    def answer(self, query: PageQuery) -> Page:
        assert isinstance(query.area, Circle)
        offsets = self._ground.offsets(query.area, self._positions)
        under = np.flatnonzero(self._footprint.distances(offsets) <= self._footprint.scale)
        listed = under[query.offset : min(query.offset + PAGE_SIZE, CAP)]
        return Page([self._row(index) for index in listed.tolist()], len(under), PAGE_SIZE)

    def _row(self, index: int) -> RawFields:
        latitude, longitude = self._ground.point(self._positions[index])
        town = "inside" if index in self._members else "outside"
        return {"id": self._ids[index], "city": town, "latitude": latitude, "longitude": longitude}


def _play(steps: Steps[object], answer: Callable[[PageQuery], Page | None]) -> None:
    try:
        queries = next(steps)
        while True:
            queries = steps.send([] if isinstance(queries, Ahead) else [*map(answer, queries)])
    except StopIteration:
        return
