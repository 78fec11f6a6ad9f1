"""Seeded property tests of cutting ground into squares."""

import numpy as np
import pytest
import shapely

from yelpscrape.coverage.api.tally import Tally
from yelpscrape.coverage.api.tiling import cheapest_squares, cut_lines


def tally_of(positions):
    return Tally(positions, np.ones(len(positions)), np.zeros(len(positions)))


def pages_in(tally):
    def cost_of(squares):
        results = tally.within(squares).results
        return np.where(results < 240, results // 50 + 1, results)

    return cost_of


@pytest.mark.parametrize("seed", range(20))
def test_the_squares_cover_any_ground(seed):
    rng = np.random.default_rng(seed)
    blots = shapely.buffer(shapely.points(rng.normal(0, 900, (7, 2))), rng.uniform(1, 700, 7))
    ground = shapely.union_all(blots).difference(shapely.box(-200, -2_000, 150, 100))
    positions = rng.normal(0, 900, (rng.choice([0, 2, 900]), 2))
    cost_of = pages_in(tally_of(positions))
    lines = cut_lines(ground, positions, np.arange(1, 9) / 9)
    squares, cost = cheapest_squares(ground, lines, 20, cost_of)
    assert shapely.union_all(shapely.box(*squares.T)).covers(ground)
    assert np.allclose(squares[:, 2] - squares[:, 0], squares[:, 3] - squares[:, 1])
    assert cost == cost_of(squares).sum()


def test_even_ground_is_cut_into_full_pages():
    positions = np.mgrid[0.5:28, 0.5:28].reshape(2, -1).T * 100
    ground = shapely.box(0, 0, 2_800, 2_800)
    lines = cut_lines(ground, positions, np.arange(1, 8) / 8)
    _, cost = cheapest_squares(ground, lines, 20, pages_in(tally_of(positions)))
    assert cost == 16, "784 businesses, 49 or 196 to a square"


@pytest.mark.parametrize("size", [0, 1, 150, 3_000])
def test_a_tally_is_nearly_exact(size):
    rng = np.random.default_rng(size)
    positions, corners = rng.normal(0, 1, (size, 2)), rng.normal(-0.5, 1, (200, 2))
    exact = ((positions >= corners[:, None]) & (positions <= corners[:, None] + 1)).all(2).sum(1)
    counted = tally_of(positions).within(np.hstack([corners, corners + 1])).results
    assert abs(counted - exact).max() <= size / 100
