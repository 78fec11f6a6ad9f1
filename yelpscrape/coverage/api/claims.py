"""The ground that each search is taken to have covered: its claim.

Yelp may search a smaller area than the radius says, and by how much may depend on the radius or on
how dense the businesses are. So a claim is no wider than what searches of that size have shown.
"""

from bisect import bisect, insort
from dataclasses import dataclass, field
from math import inf, log

import numpy as np

from yelpscrape.coverage.api.footprint import (
    SAFETY,
    WIDEST,
    Floats,
    Footprint,
    FootprintEvidence,
)
from yelpscrape.coverage.outcome import CellState
from yelpscrape.coverage.reading import Receipts
from yelpscrape.places.geometry import Circle
from yelpscrape.sources.api import PAGE_SIZE
from yelpscrape.sources.pages import Page, PageQuery

# With this many results, a search shows where its own edge is.
TELLING_RESULTS = 12
# In smaller searches, the rounding of positions could pass for a wider footprint.
TELLING_RADIUS = 100
# The outermost results, from whose spacing the number beyond them is predicted.
OUTERMOST = 10
# An empty margin in which this many were predicted is not chance.
SHARP_EDGE = 7
# How many searches of the nearest sizes speak for one that can't show its own edge.
PEERS = 3
SMALLEST_SCALE = 0.2
# Searches this many times smaller only fill slivers, and have too few results to show a square.
SMALLER_TOO = 4


@dataclass(eq=False)
class Searched:
    """A search of the API, and what it returned."""

    query: PageQuery
    circle: Circle
    total: int
    # None for a search that was capped, and only sampled.
    state: CellState | None
    ids: set[str] = field(default_factory=set)
    # Of its results, from its centre and in radii. Far-off ones are left out.
    offsets: Floats = field(default_factory=lambda: np.empty((0, 2)))
    # Its first page, without the rows.
    stamp: Page = field(default_factory=lambda: Page([], 0, 1))
    receipts: Receipts = field(default_factory=dict)
    # How far out, in radii, the nearest business lay that it is known to have missed.
    missed_at: float = inf
    claim: Footprint = Footprint()
    # Set where its own results stop short of what searches of its size usually cover.
    own_edge: Footprint | None = None
    # Where all the businesses around it are known: the offsets of those that it did not return.
    unreturned: Floats | None = None

    @property
    def is_empty(self) -> bool:
        """Far-off results come whatever is on its ground."""
        if self.query.filters.min_reviews or len(self.ids) >= PAGE_SIZE:
            return not self.ids
        return not (self.reaches <= WIDEST).any()

    @property
    def reaches(self) -> Floats:
        """How far each result lies from the centre along an axis, in rising order."""
        return np.sort(abs(self.offsets).max(axis=1, initial=0))


def expected_beyond(distances: Floats, limit: float) -> float:
    """How many results would lie between the outermost and the limit, at the outer density."""
    count = min(OUTERMOST, len(distances) // 2)
    if count < 2:
        return 0
    outermost, inner = distances[-1], distances[-1 - count]
    # Several businesses in one building would pass for a very high density.
    band = max(outermost**2 - inner**2, outermost**2 * count / len(distances) / 3, 1e-9)
    return float(count * (limit**2 - outermost**2) / band)


def sharp_edge(distances: Floats, limit: float, threshold: float = SHARP_EDGE) -> float | None:
    """Where the results stop, if that is too far short of the limit to be chance."""
    inside = np.sort(distances[distances <= limit / SAFETY])
    # One or two far-off results may have landed in the margin.
    for strays in range(3):
        kept = inside[: len(inside) - strays]
        if expected_beyond(kept, limit) >= threshold * (1 + strays):
            return float(kept[-1])
    return None


def narrowed(searched: Searched, usual: Footprint) -> Footprint | None:
    """A smaller footprint, if the search's own results speak against the usual one."""
    reaches, radial = searched.reaches, np.hypot(*searched.offsets.T)
    edge = sharp_edge(reaches if usual.square else radial, usual.scale)
    if not (edge or usual.square):
        edge = sharp_edge(reaches, usual.scale, 2 * SHARP_EDGE)
    scale = max(edge, SMALLEST_SCALE) if edge else usual.scale
    # A square's corners are as large as this rim.
    rim = int(((radial > 0.85 * scale) & (radial <= 1.02 * scale)).sum())
    corners = int(((radial > 1.02 * scale) & (radial <= 1.42 * scale)).sum())
    lacks_corners = rim >= 2 * SHARP_EDGE and corners <= rim // 15
    footprint = Footprint(usual.square and not lacks_corners, scale)
    if footprint == usual:
        return None
    if (known := searched.unreturned) is not None:
        # With no business to miss there, the empty margin is a shore or a park.
        is_missed = (usual.distances(known) <= usual.scale) & (footprint.distances(known) > scale)
        return footprint if is_missed.any() else None
    return footprint


class Claims:
    def __init__(self) -> None:
        self.evidence = FootprintEvidence()
        self.searches: list[Searched] = []
        # Once a search is known to have missed businesses near its edge: the scale that any search
        # is still trusted to cover. Each may then claim more only as far as its own results reach.
        self.trusted_scale: float | None = None
        self._telling: list[Searched] = []
        # The least and the greatest radius at which the proven square was shown.
        self._shown_between = (inf, 0.0)
        self._hoped: tuple[Footprint, tuple[float, float]] | None = None

    @property
    def shown_between(self) -> tuple[float, float] | None:
        least, greatest = self._shown_between
        return (least, greatest) if greatest and not self.trusted_scale else None

    def hope_for(self, footprint: Footprint, radii: tuple[float, float]) -> None:
        """An earlier run saw this. Searches are placed for it, but must still show it."""
        self._hoped = footprint, radii

    @property
    def is_hoping(self) -> bool:
        """Whether an earlier run's footprint is neither shown again nor refuted."""
        return bool(self._hoped) and not self.evidence.proven.square and len(self._telling) < PEERS

    @property
    def cells(self) -> list[Searched]:
        """The searches that were read to their end, or as far as they could be."""
        return [searched for searched in self.searches if searched.state]

    def add(self, searched: Searched) -> None:
        self.searches.append(searched)
        self._learn(searched)
        searched.claim = self._claim(searched)

    def revise(self) -> bool:
        """Apply all the evidence to every search. Returns whether any claim changed."""
        self.evidence.weigh()
        self._telling, self._shown_between = [], (inf, 0.0)
        for searched in self.searches:
            self._learn(searched)
        before = [searched.claim for searched in self.searches]
        for searched in self.searches:
            searched.claim = self._claim(searched)
        return before != [searched.claim for searched in self.searches]

    def distrust(self, searched: Searched, reach: float) -> None:
        """The search left out a business at this distance from its centre, in radii."""
        searched.missed_at = min(searched.missed_at, reach)
        edges = [each.own_edge.scale for each in self._telling if each.own_edge]
        own = max(self._shown_by(searched).scale, 0.7 * reach)
        least = min(self.trusted_scale or 1, own, *edges)
        self.trusted_scale = max(0.95 * least, SMALLEST_SCALE)

    def expected(self, radius: float) -> Footprint:
        """What a new search of this radius is likely to be able to claim."""
        peers = self._peers(radius)
        if self.trusted_scale:
            floor = Footprint(False, self.trusted_scale)
            least = min((peer.claim for peer in peers), key=_area, default=floor)
            return max(floor, least._replace(scale=0.95 * least.scale), key=_area)
        if self._hoped and not _narrowed_like(peers):
            hoped, (smallest, largest) = self._hoped
            proven = self.evidence.proven
            is_unrefuted = proven.square or len(self._telling) < PEERS
            if is_unrefuted and smallest / SMALLER_TOO <= radius <= largest:
                # Were it then proven a hair narrower, slivers would be left.
                return proven if proven.square else hoped._replace(scale=0.97 * hoped.scale)
        # A search a little outside the sizes that were shown will probably show it too.
        return _narrowed_like(peers) or self._usual(radius, slack=1.5)

    def _learn(self, searched: Searched) -> None:
        radius, proven = searched.circle.radius, self.evidence.proven
        if proven.square and _fills(searched, proven):
            least, greatest = self._shown_between
            self._shown_between = (min(least, radius), max(greatest, radius))
        searched.own_edge = None
        if searched.state is CellState.READ and radius > TELLING_RADIUS:
            searched.own_edge = narrowed(searched, self._usual(radius))
            if len(searched.offsets) >= TELLING_RESULTS:
                insort(self._telling, searched, key=_radius)

    def _usual(self, radius: float, slack: float = 1) -> Footprint:
        least, greatest = self._shown_between
        is_shown = least / SMALLER_TOO / slack <= radius <= greatest * slack
        return self.evidence.proven if is_shown else Footprint()

    def _claim(self, searched: Searched) -> Footprint:
        radius = searched.circle.radius
        if self.trusted_scale:
            claim = max(self._shown_by(searched), Footprint(False, self.trusted_scale), key=_area)
            if claim.scale >= searched.missed_at:
                return Footprint(False, 0.9 * searched.missed_at)
            return claim
        usual = self._usual(radius)
        if searched.own_edge or _fills(searched, usual):
            return searched.own_edge or usual
        return min(_narrowed_like(self._peers(radius)) or usual, usual, key=_area)

    def _shown_by(self, searched: Searched) -> Footprint:
        """The footprint that its own results prove. The outermost may be a far-off one."""
        reaches = searched.reaches
        if len(reaches) < 3:
            return Footprint(False, 0)
        edge = min(
            sharp_edge(reaches, WIDEST) or inf, float(reaches[-2]), self.evidence.proven.scale
        )
        radial = np.hypot(*searched.offsets[abs(searched.offsets).max(axis=1) <= edge].T)
        return Footprint(bool((radial > 1.2 * edge).sum() >= 2), edge)

    def _peers(self, radius: float) -> list[Searched]:
        at = bisect(self._telling, radius, key=_radius)
        nearest = self._telling[max(at - PEERS, 0) : at + PEERS]
        return sorted(nearest, key=lambda peer: abs(log(peer.circle.radius / radius)))[:PEERS]


def _narrowed_like(peers: list[Searched]) -> Footprint | None:
    """Where most of these stop short of the usual footprint, the least that one covers."""
    edges = [peer.own_edge for peer in peers if peer.own_edge]
    if 2 * len(edges) <= len(peers):
        return None
    least = min(edges, key=_area)
    return least._replace(scale=0.98 * least.scale)


def _fills(searched: Searched, footprint: Footprint) -> bool:
    """Whether its results reach the footprint's edge, and for a square go beyond the circle."""
    radial = np.hypot(*searched.offsets.T)
    distances = footprint.distances(searched.offsets)
    inside = distances <= footprint.scale / SAFETY
    near_edge = inside & (distances >= 0.88 * footprint.scale)
    beyond_circle = inside & (radial > 1.02 * footprint.scale)
    return bool(near_edge.sum() >= 2 and (beyond_circle.any() or not footprint.square))


def _area(footprint: Footprint) -> float:
    return footprint.area


def _radius(searched: Searched) -> float:
    return searched.circle.radius
