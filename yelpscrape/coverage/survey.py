"""Estimating a search from a few requests: Yelp's totals, and the share of a sample that counts."""

from dataclasses import dataclass, replace
from math import ceil

import numpy as np
import shapely
import shapely.affinity
from shapely.geometry.base import BaseGeometry

from yelpscrape.coverage.forecast import Forecast, forecast
from yelpscrape.coverage.pager import Pager
from yelpscrape.coverage.plan import circle_around
from yelpscrape.coverage.results import Results
from yelpscrape.coverage.steps import Steps
from yelpscrape.coverage.target import SCOUTING_REACH, box_around, outline_of, zip_outline
from yelpscrape.errors import UnknownPlace
from yelpscrape.items import RawFields
from yelpscrape.jobs.search import CAP, Search
from yelpscrape.places import answers, gazetteer, learning
from yelpscrape.places.gazetteer import KnownPlace
from yelpscrape.places.geometry import Area, Box, Circle, Point, position
from yelpscrape.places.names import TypedPlace, read_place, split_places
from yelpscrape.places.scope import Scope
from yelpscrape.sources import Source
from yelpscrape.sources.api import PAGE_SIZE
from yelpscrape.sources.pages import MAX_RADIUS, Page, PageQuery, review_count

# For a town. A larger place has its ground cut into tiles, of which up to this many are asked for.
MOST_REQUESTS, MOST_TILES = 5, 25
# The plan reads whole squares, which reach beyond the wanted ground: a share of its width, as a
# multiple of 1 / sqrt(the pages on it).
OVERHANG = 0.12
# With this share of a sample in the place, more of the same sample will do.
CLEAR_SHARE = 0.8
# How many of a page's rows may be far-off ones.
FAR_OFF = 3
TELLING_ZIPS = 10
# A sample with this share of its members in the name's area can't show this many times its total.
ALL_BUT_STRAYS, FAR_MORE = 0.9, 1.3


@dataclass
class Count:
    wanted: float = 0
    listed: float = 0
    at_least: bool = False

    def add(self, other: Count, weight: float = 1) -> None:
        self.wanted += weight * other.wanted
        self.listed += weight * other.listed
        self.at_least |= other.at_least


class Survey:
    def __init__(
        self, search: Search, source: Source, aliases: str | None = None, spent: int = 0
    ) -> None:
        self.search, self.source, self._spent = search, source, spent
        # The half-side in radii, once results have shown that the API searches a square.
        self._square: float | None = None
        # Where the sampled members are.
        self._members: list[Point] = []
        filters = replace(search.filters, category=aliases or search.filters.category)
        self._pager = Pager(Results(None, Scope(), filters), source.sorts)
        # Of the orders, rating has least to do with where a business is. But the best rated say
        # nothing of how many reach a rating, and seldom have many reviews.
        sort = "review_count" if filters.min_reviews or filters.min_rating else "rating"
        self._query = PageQuery(sort=sort, filters=filters)

    def steps(self) -> Steps[Forecast | None]:
        """None if a request failed. Raises UnknownPlace as the plan would."""
        search = self.search
        if search.area:
            scope = Scope(areas=(search.area,))
            parts = [(yield from self._on_ground(outline_of(search.area), scope))]
        elif search.radius or search.is_ranked:
            parts = [(yield from self._by_name(read_place(str(search.place))))]
        else:
            parts = []
            for typed in split_places(str(search.place)):
                parts.append((yield from self._place(typed)))
                # Each place has its own allowance.
                self._spent = -self._pager.requests
        if self._pager.has_failed:
            return None
        businesses = min(sum(part.businesses for part in parts), search.limit or 10**9)
        at_least = any(part.at_least for part in parts) and businesses != search.limit
        return Forecast(businesses, sum(part.requests for part in parts), at_least)

    def _place(self, typed: TypedPlace) -> Steps[Forecast]:
        if not (known := gazetteer.look_up(typed)):
            return (yield from self._by_name(typed))
        scope = Scope(places=(known.membership,))
        outline = zip_outline(known, lists_postcodes=self.source.lists_whole_addresses)
        return (yield from self._on_ground(outline, scope, known))

    def _by_name(self, typed: TypedPlace) -> Steps[Forecast]:
        search = self.search
        radius = search.radius and min(search.radius, MAX_RADIUS)
        query = self._query._replace(place=typed.for_yelp, radius=radius, opening=True)
        [page] = yield from self._ask([query])
        if not page:
            return Forecast(0, 0)
        answers.check_region(typed, page.place, page.rows)
        if search.radius:
            if not page.centre:
                raise UnknownPlace("Yelp does not say where this place is, so radius can't apply")
            circle = Circle(*page.centre, search.radius)
            return (yield from self._on_ground(outline_of(circle), Scope(areas=(circle,))))
        learned = None if search.is_ranked else learning.learn(typed, page.place, page.rows)
        scope = Scope(places=(learned.membership,)) if learned else Scope()
        spots = [s for row in page.rows if scope.judge(row) and (s := position(row))]
        if page.total >= CAP and len(spots) > 2:
            return (yield from self._in_and_around(page, box_around(spots), scope))
        if page.total >= CAP and page.bounds and not search.is_ranked:
            return (yield from self._on_ground(outline_of(page.bounds), scope))
        count = self._count([page], None, None, scope)
        count.at_least &= not search.is_ranked
        is_split = page.total >= CAP and not search.is_ranked
        if learned and spots and not is_split:
            # The plan tries a small town in one wide search, which takes in its neighbours.
            reach = SCOUTING_REACH[learned.membership.kind]
            around = box_around(spots).widened(reach)
            [wide] = yield from self._ask([self._query_for(around)])
            is_split = bool(wide and wide.total >= CAP)
            if wide and page.total < wide.total < CAP:
                count.listed += wide.total
        return self._forecast(count, is_split)

    def _in_and_around(self, by_name: Page, box: Box, scope: Scope) -> Steps[Forecast]:
        """For a place whose search by name is capped, and shows members in this box."""
        self._members.clear()
        around = yield from self._on_ground(outline_of(box), scope, reach=2)
        inside = sum(map(box.holds, self._members))
        if by_name.total == CAP or inside < ALL_BUT_STRAYS * len(self._members):
            return around
        # The name's area holds the place, and its total has fewer neighbours to be told apart.
        named = self._forecast(self._count([by_name], None, None, scope), is_split=True)
        return named if around.businesses > FAR_MORE * named.businesses else around

    def _on_ground(
        self, ground: BaseGeometry, scope: Scope, known: KnownPlace | None = None, reach: float = 1
    ) -> Steps[Forecast]:
        """`reach` widens a ground that is only guessed."""
        sites = known.positions if known else []
        counted_ground = None if reach > 1 else ground
        ground = shapely.affinity.scale(ground, reach, reach)
        whole = Box(*ground.bounds)
        if self.source.max_radius and circle_around(whole).radius > 1.15 * MAX_RADIUS:
            tiles = _grid(ground, sites)
            if len(tiles) < self._left:
                tiles = [(part, 1.0) for part in _parts(whole, ground, sites, self._left)]
        else:
            query = self._query_for(whole)
            [first] = yield from self._ask([query])
            if not first:
                return Forecast(0, 0)
            self._learn_footprint(query, first)
            count = self._count([first], None, counted_ground, scope)
            if (
                first.total < CAP
                or count.wanted > CLEAR_SHARE * first.total > CAP
                or self._left < 2
            ):
                offsets = range(first.size, min(first.total, CAP), first.size)[: self._left]
                more = yield from self._ask([query._replace(offset=n) for n in offsets])
                count = self._count([first, *filter(None, more)], None, counted_ground, scope)
                # Among neighbours the map is split, though the town's own would fit one search.
                is_crowded = bool(sites) and first.total > 1.1 * count.wanted
                return self._forecast(count, first.total >= CAP or is_crowded)
            tiles = [(part, 1.0) for part in _parts(whole, ground, sites, self._left)]
        queries = [
            self._query_for(Box(*ground.intersection(shapely.box(*t)).bounds)) for t, _ in tiles
        ]
        count = Count()
        pages = yield from self._ask(queries)
        for (tile, weight), query, page in zip(tiles, queries, pages, strict=True):
            sampled = self._count([page] if page else [], shapely.box(*tile), counted_ground, scope)
            share = self._zip_share(known, tile, query, page) if known and page else None
            if page and share:
                # Any order favours some districts, so the ZIP codes have an equal say.
                kept = sampled.wanted / sampled.listed if sampled.listed else 1
                by_zips = page.total * share * self._admitted(page)
                sampled.wanted = (sampled.wanted + by_zips) / 2
                sampled.listed = sampled.wanted / max(kept, 0.75)
            count.add(sampled, weight)
        return self._forecast(count, is_split=True)

    def _ask(self, queries: list[PageQuery]) -> Steps[list[Page | None]]:
        pages = yield from self._pager.ask(queries)
        for page in filter(_is_stuck, filter(None, pages)):
            # With min_reviews the total is a guess from the rows, which is no lower bound.
            page.total = min(page.total, CAP)
        return pages

    def _zip_share(
        self, known: KnownPlace, tile: Box, query: PageQuery, page: Page
    ) -> float | None:
        """Of the ZIP codes under a search, the share that are the place's and in this tile."""
        if not isinstance(query.area, Circle) or page.total < CAP:
            return None
        self._learn_footprint(query, page)
        under: Area = query.area
        if self._square:
            under = query.area._replace(radius=round(query.area.radius * self._square)).bounds
        spots = [z.position for z in known.surroundings if z.is_standard and z.position]
        covered = sum(map(under.holds, spots))
        own = sum(tile.holds(spot) and under.holds(spot) for spot in known.positions)
        return own / covered if covered >= TELLING_ZIPS else None

    def _admitted(self, page: Page) -> float:
        return sum(map(self.search.filters.admits, page.rows)) / max(len(page.rows), 1)

    @property
    def _left(self) -> int:
        return max(MOST_REQUESTS - self._spent - self._pager.requests, 0)

    def _learn_footprint(self, query: PageQuery, page: Page) -> None:
        """Roughly. A search that is no wider than it must be samples more of the place."""
        spots = [spot for spot in map(position, page.rows) if spot]
        if isinstance(query.area, Circle) and len(spots) >= PAGE_SIZE:
            offsets = np.array([query.area.centre.offset_to(s) for s in spots]) / query.area.radius
            if (np.hypot(*offsets.T) > 1.02).sum() > FAR_OFF:
                reach = float(np.clip(np.sort(abs(offsets).max(axis=1))[-FAR_OFF], 1, 1.5))
                self._square = max(reach, self._square or 1)

    def _query_for(self, box: Box) -> PageQuery:
        area: Area = box
        if self.source.max_radius:
            circle = circle_around(box)
            radius = ceil(max(box.size) / 2 / self._square) if self._square else circle.radius
            area = circle._replace(radius=min(radius, MAX_RADIUS))
        return self._query._replace(area=area)

    def _count(
        self,
        pages: list[Page],
        tile: BaseGeometry | None,
        ground: BaseGeometry | None,
        scope: Scope,
    ) -> Count:
        rows = [row for page in pages for row in page.rows]
        if not rows:
            return Count()

        def lies_in(outline: BaseGeometry | None, row: RawFields) -> bool:
            spot = position(row)
            return not (outline and spot) or bool(shapely.intersects_xy(outline, *spot[::-1]))

        filters, each = self.search.filters, pages[0].total / len(rows)
        own = [
            row for row in rows if lies_in(tile, row) and review_count(row) >= filters.min_reviews
        ]
        members = [row for row in own if scope.judge(row) is not False]
        self._members += filter(None, map(position, members))
        if ground and scope.places:
            ground = ground.buffer(
                OVERHANG * (ground.area / max(len(members) * each / PAGE_SIZE, 1)) ** 0.5
            )
        listed = sum(
            scope.judge(row) is not False or bool(ground and lies_in(ground, row)) for row in own
        )
        wanted = sum(map(filters.admits, members))
        return Count(wanted * each, listed * each, _is_stuck(pages[0]))

    def _forecast(self, count: Count, is_split: bool) -> Forecast:
        wanted = count.listed if self.search.nearby else count.wanted
        made = forecast(self.search, self.source, wanted, count.listed, is_split=is_split)
        made.at_least = count.at_least
        return made


def _is_stuck(page: Page) -> bool:
    return page.yelps_total == CAP and not page.is_cut_off


def _parts(box: Box, ground: BaseGeometry, sites: list[Point], count: int) -> list[Box]:
    """Boxes that fill this one, each with some of the ground and about as many of the sites."""
    if count == 1:
        return [box]
    own = Box(*ground.intersection(shapely.box(*box)).bounds)
    inside = [site for site in sites if box.holds(site)]
    middle = Point(*np.mean(inside, axis=0).tolist()) if len(inside) > 3 else own.centre
    width, height = own.size
    if width > height:
        halves = box._replace(east=middle.longitude), box._replace(west=middle.longitude)
    else:
        halves = box._replace(north=middle.latitude), box._replace(south=middle.latitude)
    counts = count // 2, count - count // 2
    return [
        part
        for half, n in zip(halves, counts, strict=True)
        for part in _parts(half, ground, sites, n)
    ]


def _grid(ground: BaseGeometry, sites: list[Point]) -> list[tuple[Box, float]]:
    """Each tile with how many it stands for. One with more sites is likelier to be chosen."""
    west, south, east, north = ground.bounds
    across, up = (ceil(side / (1.4 * MAX_RADIUS)) for side in Box(*ground.bounds).size)
    xs, ys = (
        np.linspace(west, east, across + 1).tolist(),
        np.linspace(south, north, up + 1).tolist(),
    )
    boxes = [Box(xs[i], ys[j], xs[i + 1], ys[j + 1]) for i in range(across) for j in range(up)]
    boxes = [box for box in boxes if ground.intersection(shapely.box(*box)).area]
    if len(boxes) <= MOST_TILES:
        return [(box, 1.0) for box in boxes]
    sizes = np.array([0.2 + sum(map(box.holds, sites)) for box in boxes]) ** 1.5
    shares = sizes / sizes.sum() * MOST_TILES
    picks = np.diff(np.floor(np.concatenate([[0], shares.cumsum()]) + 0.5))
    chosen = zip(boxes, shares.tolist(), picks, strict=True)
    return [(box, max(1 / share, 1)) for box, share, pick in chosen if pick]
