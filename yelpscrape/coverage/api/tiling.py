"""The cheapest squares over a piece of ground, among all ways to cut it straight across.

Squares and boxes are in flat metres, as west, south, east and north.
"""

from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from yelpscrape.coverage.api.density import Indexes
from yelpscrape.coverage.api.footprint import Floats

# Where a square may sit along its spare side.
SLIDES = np.linspace(0, 1, 3)
# Room for rounding at a square's edges.
OVERLAP = 1.004
# A line moves to a level edge of the ground within this share of the way to the next line.
SNAP = 0.49


class Grid(NamedTuple):
    """Every rectangle of a grid, smallest first, and the ways to cut each in two."""

    # Its first column, and the one past its last; then its rows likewise.
    spans: Indexes
    # For each size in turn: its rectangles, and for each the two sides of every cut.
    sizes: list[tuple[Indexes, Indexes, Indexes]]


@cache
def _grid(bands: int) -> Grid:
    # A rectangle is a pair of upright lines and a pair of level ones.
    pairs = np.column_stack(np.triu_indices(bands + 1, 1))
    spans = np.hstack([pairs.repeat(len(pairs), axis=0), np.tile(pairs, (len(pairs), 1))])
    number = np.zeros((bands + 1,) * 4, dtype=np.intp)
    number[tuple(spans.T)] = np.arange(len(spans))
    # The lines inside it: its width and its height, each less one.
    all_cuts = spans @ (-1, 1, -1, 1) - 2
    sizes = []
    for cuts in range(1, 2 * bands - 1):
        whole = np.flatnonzero(all_cuts == cuts)
        west, east, south, north = spans[whole].T[:, :, None]
        # Its upright cuts come first, and then its level ones.
        x = np.minimum(west + 1 + np.arange(cuts), east)
        y = np.maximum(north - cuts + np.arange(cuts), south)
        is_upright = x < east
        one = np.where(is_upright, number[west, x, south, north], number[west, east, south, y])
        other = np.where(is_upright, number[x, east, south, north], number[west, east, y, north])
        sizes.append((whole, one, other))
    return Grid(spans, sizes)


def cut_lines(ground: BaseGeometry, positions: Floats, shares: Floats) -> Floats:
    """Where to try cuts, with the ground's own bounds: a row for east, and one for north.

    Each lies about its share of the way across, both by distance and by businesses.
    """
    low, high = np.reshape(ground.bounds, (2, 2))
    lines = low + shares[:, None] * (high - low)
    inside = positions[shapely.contains_xy(ground, positions)]
    if len(inside) > 3:
        lines = (lines + np.quantile(inside, shares, axis=0)) / 2
    lines = np.vstack([low - 1, lines, high + 1]).T
    for line, corners in zip(lines, shapely.get_coordinates(ground).T, strict=True):
        # A cut that is level with an edge leaves no sliver beside it.
        edges = corners[1:][abs(np.diff(corners)) < 1e-6]
        if len(edges):
            gaps, room = edges - line[1:-1, None], np.diff(line)
            nearest = gaps[np.arange(len(gaps)), abs(gaps).argmin(axis=1)]
            line[1:-1] += nearest * (abs(nearest) < SNAP * np.minimum(room[1:], room[:-1]))
    return lines


def cheapest_squares(
    ground: BaseGeometry, lines: Floats, least_side: float, cost_of: Callable[[Floats], Floats]
) -> tuple[Floats, float]:
    """And their cost."""
    grid = _grid(lines.shape[1] - 1)
    boxes = _bounds_in_each(ground, lines, grid)
    has_ground = np.isfinite(boxes[:, 0])
    squares, costs = np.zeros_like(boxes), np.zeros(len(boxes))
    squares[has_ground], costs[has_ground] = _fitted(boxes[has_ground], least_side, cost_of)

    halves = np.full((len(boxes), 2), -1)
    for whole, one, other in grid.sizes:
        sums = costs[one] + costs[other]
        best = np.arange(len(whole)), sums.argmin(axis=1)
        is_better = sums[best] < costs[whole]
        costs[whole[is_better]] = sums[best][is_better]
        halves[whole[is_better]] = np.column_stack([one[best], other[best]])[is_better]

    def pieces(rectangle: int) -> Iterator[int]:
        if halves[rectangle, 0] >= 0:
            for half in halves[rectangle]:
                yield from pieces(half)
        elif has_ground[rectangle]:
            yield rectangle

    everything = int(grid.sizes[-1][0][0])
    return squares[list(pieces(everything))], float(costs[everything])


def _bounds_in_each(ground: BaseGeometry, lines: Floats, grid: Grid) -> Floats:
    """Of the ground in each rectangle. Infinite where there is none."""
    xs, ys = lines
    cells = shapely.box(xs[:-1, None], ys[:-1], xs[1:, None], ys[1:])
    shapely.prepare(ground)
    is_on = shapely.intersects(ground, cells)
    is_cut = is_on & ~shapely.contains(ground, cells)
    cells[is_cut] = shapely.intersection(ground, cells[is_cut])
    is_on &= shapely.area(cells) > 0
    # With east and north negated, the bounds of several are their least values.
    signs = np.array([1, 1, -1, -1])
    least = np.where(is_on[..., None], shapely.bounds(cells) * signs, np.inf)
    for _ in range(2):
        runs = [np.minimum.accumulate(least[first:]) for first in range(len(least))]
        least = np.concatenate(runs).swapaxes(0, 1)
    bounds: Floats = least.reshape(len(grid.spans), 4) * signs
    return bounds


def _fitted(
    boxes: Floats, least_side: float, cost_of: Callable[[Floats], Floats]
) -> tuple[Floats, Floats]:
    """For each box, the cheapest square that holds it, and its cost."""
    sizes = boxes[:, 2:] - boxes[:, :2]
    sides = np.maximum(sizes.max(axis=1, keepdims=True), least_side)
    lows = boxes[:, None, :2] - (sides - sizes)[:, None] * SLIDES[:, None]
    rim = sides[:, None] * (OVERLAP - 1) / 2
    tried = np.concatenate([lows - rim, lows + sides[:, None] + rim], axis=2)
    costs = cost_of(tried.reshape(-1, 4)).reshape(len(boxes), -1)
    best = np.arange(len(boxes)), costs.argmin(axis=1)
    return tried[best], costs[best]
