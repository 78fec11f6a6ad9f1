"""Where the next API search goes: the one that does the most for its calls.

Every candidate touches one corner of the unread ground. The weights below were
fitted on simulated cities; benchmarks/coverage.py shows what a change to them does.
"""

from typing import NamedTuple

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from yelpscrape.coverage.api.density import DensityEstimate
from yelpscrape.coverage.api.footprint import Floats, Footprint, Outlines
from yelpscrape.jobs.search import CAP
from yelpscrape.sources.api import PAGE_SIZE

# Sizes to try, as shares of the cap: each a little under a whole number of pages.
FILLS = np.array([0.18, 0.36, 0.56, 0.74, 0.88, 0.98])
EXACT_FILLS = np.array([0.2, 0.41, 0.62, 0.83, 0.99])
NEIGHBOURS = 800
NEARBY_CORNERS = 10
# What a search is worth, in calls, besides the businesses that it finds: for clearing ground, and
# against lengthening the edge of the unread ground or cutting a piece off it.
GROUND, EDGE, PIECE = 1.0, 0.45, 1.1
# A capped search still gives a sample, so the risk of one is weighted down.
STDDEV_WEIGHT = 0.6
# Above this weight, searches would keep avoiding a lone sample as if it were a crowd.
MAX_SAMPLE_WEIGHT = 120
POOR = 0.1
# Ground is valued against the largest search that would have this share of it unread.
WORTHWHILE_SHARE = 0.1
# How far the count of unseen businesses is believed, against the share of unread ground.
TRUST, EXACT_TRUST = 0.6, 0.9


class Candidates(NamedTuple):
    centres: Floats
    halves: Floats
    # How many results each should have, how many of them unseen, and the variance of that guess.
    results: Floats
    unseen: Floats
    variance: Floats


class Limits(NamedTuple):
    # The cap, less the results that come from elsewhere.
    room: float
    least_half: float
    most_half: float
    # Whether the density is an earlier run's census, rather than samples.
    is_exact: bool


def anchor_of(unread: BaseGeometry, heading: tuple[float, float]) -> Floats:
    """The rearmost corner, for searches that move this way, east and north."""
    corners = shapely.get_coordinates(unread)
    anchor: Floats = corners[(corners @ heading).argmin()]
    return anchor


def place(
    anchor: Floats,
    unread: BaseGeometry,
    density: DensityEstimate,
    footprint: Footprint,
    limits: Limits,
) -> tuple[Floats, float]:
    """The centre and half-side of the next footprint."""
    tried = _candidates(anchor, unread, density, footprint, limits)
    outlines = footprint.outlines(tried.centres, tried.halves)
    edges = shapely.total_bounds(outlines) + np.array([-1, -1, 1, 1]) * tried.halves.max() / 20
    nearby = shapely.intersection(unread, shapely.box(*edges))
    best = int(_worth(tried, outlines, nearby, limits).argmax())
    gained = shapely.intersection(nearby, outlines[best])
    centre, half = _tightened(tried.centres[best], tried.halves[best], gained, footprint)
    # The smallest search sits on the corner itself, so that the plan always gets on.
    tiny = tried.halves[best] <= limits.least_half
    return anchor if tiny else centre, max(half, limits.least_half)


def _candidates(
    anchor: Floats,
    unread: BaseGeometry,
    density: DensityEstimate,
    footprint: Footprint,
    limits: Limits,
) -> Candidates:
    near, stands_for = density.around(anchor, NEIGHBOURS)
    positions = density.positions(near)
    entries = np.minimum(footprint.entry_sizes(positions - anchor), 1e7)
    wanted = density.weights[near] > 1
    wanted[wanted] = shapely.contains_xy(unread, positions[wanted])
    corners = shapely.get_coordinates(unread) - anchor
    widest = min(limits.most_half, footprint.distances(corners).max() * 0.75)
    # Squares that end level with a corner nearby leave a straight edge.
    level = abs(corners[np.argsort(abs(corners).max(axis=1), kind="stable")[:NEARBY_CORNERS]])
    level = (level[level > limits.least_half] * 0.501).round() if footprint.square else np.empty(0)
    rows, fills = [], EXACT_FILLS if limits.is_exact else FILLS
    for way, entry in zip(footprint.directions, entries, strict=True):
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
        halves = np.append(halves, level[level < halves[-1]])
        halves = np.unique(np.maximum(np.minimum(halves, widest), limits.least_half))
        centres = anchor + way * halves[:, None] * (0.999 if footprint.square else 0.99)
        guesses = [np.interp(halves**2, areas, tally) for tally in tallies]
        rows.append(np.column_stack([centres, halves, *guesses]))
    table = np.concatenate(rows)
    return Candidates(table[:, :2], *table[:, 2:].T)


def _worth(tried: Candidates, outlines: Outlines, unread: BaseGeometry, limits: Limits) -> Floats:
    """What each candidate should achieve for each call that it should take."""
    room = limits.room
    deviation = STDDEV_WEIGHT * np.sqrt(tried.variance + 9)

    def chance_of_more_than(results: float) -> Floats:
        normal_curve: Floats = np.tanh(0.85 * (tried.results - results) / deviation)
        return (1 + normal_curve) / 2

    capped = chance_of_more_than(room)
    page_ends = range(PAGE_SIZE, CAP, PAGE_SIZE)
    calls = 1 + sum(chance_of_more_than(end - CAP + room) - capped for end in page_ends)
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


def _tightened(
    centre: Floats, half: float, gained: BaseGeometry, footprint: Footprint
) -> tuple[Floats, float]:
    """A smaller footprint inside the chosen one that gains the same ground, if there is one."""
    if gained.is_empty:
        return centre, half
    low, high = np.reshape(gained.bounds, (2, 2))
    middle = (low + high) / 2
    if footprint.square:
        tight = min(half, (high - low).max() / 2 * 1.01)
        return middle.clip(centre - (half - tight), centre + (half - tight)), tight
    tight = footprint.distances(shapely.get_coordinates(gained) - middle).max() * 1.01
    return (middle, tight) if np.hypot(*(middle - centre)) + tight < half else (centre, half)
