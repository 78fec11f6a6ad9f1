"""Where the next API search goes, if it covers a circle: the one that does most for its calls.

Every candidate touches one corner of the unread ground. The weights below were
fitted on simulated cities; benchmarks/coverage.py shows what a change to them does.
"""

from typing import NamedTuple

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from yelpscrape.coverage.api.density import MAX_SAMPLE_WEIGHT, DensityEstimate
from yelpscrape.coverage.api.footprint import ROUND, Floats, Footprint, Outlines
from yelpscrape.coverage.api.front import Limits
from yelpscrape.coverage.api.tally import Guess
from yelpscrape.sources.api import PAGE_SIZE

CIRCLE = Footprint()
# Ways from the corner to the centre.
DIRECTIONS = ROUND[::2]
# Sizes to try, as shares of the cap: each a little under a whole number of pages.
FILLS = np.array([0.18, 0.36, 0.56, 0.74, 0.88, 0.98])
EXACT_FILLS = np.array([0.2, 0.41, 0.62, 0.83, 0.99])
NEIGHBOURS = 800
# What a search is worth, in calls, besides the businesses that it finds: for clearing ground, and
# against lengthening the edge of the unread ground or cutting a piece off it.
GROUND, EDGE, PIECE = 1.4, 0.58, 1.1
CAUTION = 0.9
POOR = 0.1
# Ground is valued against the largest search that would have this share of it unread.
WORTHWHILE_SHARE = 0.1
# How far the count of unseen businesses is believed, against the share of unread ground.
TRUST, EXACT_TRUST = 0.55, 0.9


class Candidates(NamedTuple):
    centres: Floats
    halves: Floats
    # How many results each should have, how many of them unseen, and the variance of that guess.
    results: Floats
    unseen: Floats
    variance: Floats


def place_circle(
    anchor: Floats, unread: BaseGeometry, density: DensityEstimate, limits: Limits
) -> tuple[Floats, float]:
    """The centre and radius of the footprint."""
    tried = _candidates(anchor, unread, density, limits)
    outlines = CIRCLE.outlines(tried.centres, tried.halves)
    edges = shapely.total_bounds(outlines) + np.array([-1, -1, 1, 1]) * tried.halves.max() / 20
    nearby = shapely.intersection(unread, shapely.box(*edges))
    best = int(_worth(tried, outlines, nearby, limits).argmax())
    gained = shapely.intersection(nearby, outlines[best])
    centre, half = _tightened(tried.centres[best], tried.halves[best], gained)
    # The smallest search sits on the corner itself, so that the plan always gets on.
    tiny = tried.halves[best] <= limits.least_half
    return anchor if tiny else centre, max(half, limits.least_half)


def _candidates(
    anchor: Floats, unread: BaseGeometry, density: DensityEstimate, limits: Limits
) -> Candidates:
    near, stands_for = density.around(anchor, NEIGHBOURS)
    positions = density.positions(near)
    entries = np.minimum(_entry_sizes(positions - anchor), 1e7)
    wanted = density.weights[near] > 1
    wanted[wanted] = shapely.contains_xy(unread, positions[wanted])
    corners = shapely.get_coordinates(unread) - anchor
    widest = min(limits.most_half, CIRCLE.distances(corners).max() * 0.75)
    rows, fills = [], EXACT_FILLS if limits.is_exact else FILLS
    for way, entry in zip(DIRECTIONS, entries, strict=True):
        order = np.argsort(entry, kind="stable")
        areas = np.concatenate([[0], entry[order] ** 2, [1e15]])
        weights = np.concatenate(
            [[0], (np.minimum(density.weights[near], MAX_SAMPLE_WEIGHT) * stands_for)[order], [0]]
        )
        unseen = weights * np.concatenate([[0], wanted[order], [0]])
        # A sample represents businesses on both sides of it, so half of its weight counts here.
        tallies = (
            weights.cumsum() - weights / 2,
            unseen.cumsum() - unseen / 2,
            (weights * (weights - 1)).cumsum(),
        )
        halves = 0.985 * np.sqrt(np.interp(fills * limits.room, tallies[0], areas))
        halves = np.unique(np.maximum(np.minimum(halves, widest), limits.least_half))
        centres = anchor + way * halves[:, None] * 0.99
        guesses = [np.interp(halves**2, areas, tally) for tally in tallies]
        rows.append(np.column_stack([centres, halves, *guesses]))
    table = np.concatenate(rows)
    return Candidates(table[:, :2], *table[:, 2:].T)


def _entry_sizes(offsets: Floats) -> Floats:
    """For each direction and point, the radius at which a circle takes the point in.

    The circle has the origin on its edge and grows in that direction.
    """
    along = DIRECTIONS @ offsets.T
    radii: Floats = (offsets**2).sum(axis=1) / (2 * along.clip(1e-9))
    return np.where(along > 0, radii, np.inf)


def _worth(tried: Candidates, outlines: Outlines, unread: BaseGeometry, limits: Limits) -> Floats:
    """What each candidate should achieve for each call that it should take."""
    calls, capped = Guess(tried.results, tried.variance).calls(limits.room, CAUTION)
    left = shapely.difference(unread, outlines)
    ground = unread.area - shapely.area(left)
    share = ground / shapely.area(outlines)
    full_half = tried.halves[share >= min(WORTHWHILE_SHARE, share.max())].max()
    edge = (shapely.length(left) - unread.length) / np.sqrt(full_half * tried.halves)
    pieces = shapely.get_num_geometries(left) * ~shapely.is_empty(left)
    # The samples tell how many are unseen with noise, the share of unread ground with bias.
    trust = EXACT_TRUST if limits.is_exact else TRUST
    found = trust * tried.unseen + (1 - trust) * share * tried.results
    value = found / PAGE_SIZE + GROUND * ground / (2 * full_half) ** 2 - EDGE * edge
    value -= PIECE * (pieces - shapely.get_num_geometries(unread))
    worth = np.where(ground > 0, (1 - capped) * value / calls, -np.inf)
    # Where every choice is poor, the least poor would creep on by a sliver at a time.
    return worth if worth.max() > POOR else (1.0001 - capped) * ground / calls


def _tightened(centre: Floats, half: float, gained: BaseGeometry) -> tuple[Floats, float]:
    """A smaller footprint inside the chosen one that gains the same ground, if there is one."""
    if gained.is_empty:
        return centre, half
    low, high = np.reshape(gained.bounds, (2, 2))
    middle = (low + high) / 2
    tight = CIRCLE.distances(shapely.get_coordinates(gained) - middle).max() * 1.01
    return (middle, tight) if np.hypot(*(middle - centre)) + tight < half else (centre, half)
