"""Servers that do not behave as the plan assumes: `python -m benchmarks.lies [WORLDS] [FIRST]`.

Each seeded world has a town, far-off rows, totals that may lie, and one kind of server. No run may
be complete with over 0.5% missing, and an honest server's run must be complete.
"""

import random
import sys
from collections import Counter, defaultdict
from itertools import count
from math import log
from multiprocessing import Pool
from typing import NamedTuple

from benchmarks.common import table
from tests.simulation import answerer, simulate
from yelpscrape.places.geometry import Box
from yelpscrape.practice.city import invent_city
from yelpscrape.practice.finder import FOOTPRINTS, TOTALS, Covered

MOST_MISSING = 0.005
LYING_TOTALS = [*TOTALS, lambda total: total // 50 * 50 or total, lambda total: int(total * 0.9)]


def honest(rng):
    return {"footprint": rng.choice(list(FOOTPRINTS))}


def _two_footprints(rng):
    scales = rng.sample([0.6, 0.8, 0.9, 1.0, 1.2, 1.5], 2)
    is_square = rng.random() < 0.7
    return [Covered(is_square != (rng.random() < 0.2), scale) for scale in scales]


def by_radius(rng):
    (small, large), limit = _two_footprints(rng), rng.choice([500, 1_000, 2_000, 5_000])
    return {"footprint": lambda radius, _matches: small if radius <= limit else large}


def by_density(rng):
    (sparse, dense), limit = _two_footprints(rng), rng.choice([20, 50, 100, 150])
    return {"footprint": lambda _radius, matches: sparse if matches <= limit else dense}


def gradual(rng):
    is_square, middle, slope = rng.random() < 0.7, rng.uniform(0.85, 1.3), rng.uniform(-0.2, 0.2)

    def footprint(radius, _matches):
        return Covered(is_square, min(max(middle + slope * log(radius / 1_500), 0.5), 1.55))

    return {"footprint": footprint}


def limited_reach(rng):
    is_square, most = rng.random() < 0.7, rng.choice([2_000, 4_000, 8_000])
    return {"footprint": lambda radius, _matches: Covered(is_square, min(1, most / radius))}


def goes_empty(rng):
    calls, start = count(), rng.randint(1, 60)
    end = start + rng.choice([1, 3, 10, 10**9, 10**9])
    return honest(rng) | {"arrange": lambda _, shops: [] if start <= next(calls) < end else shops}


def drops_rows(rng):
    share, seed = rng.choice([0.03, 0.1]), rng.random()

    def arrange(query, shops):
        own = random.Random(f"{seed} {query.area}")
        dropped = {shop.id for shop in sorted(shops, key=lambda s: s.id) if own.random() < share}
        return [shop for shop in shops if shop.id not in dropped]

    return honest(rng) | {"arrange": arrange}


def smaller_boxes(rng):
    return {"shrink": rng.choice([0.02, 0.05, 0.1])}


KINDS = [
    *[("api", kind) for kind in (honest, honest, by_radius, by_radius, by_density, by_density)],
    *[("api", kind) for kind in (gradual, limited_reach, goes_empty, drops_rows)],
    *[("web", kind) for kind in (honest, goes_empty, smaller_boxes)],
]


class Result(NamedTuple):
    seed: int
    kind: str
    is_complete: bool
    missing: float
    ratio: float

    @property
    def is_wrong(self):
        if self.is_complete:
            return self.missing > MOST_MISSING
        return self.kind.endswith("honest")


def shrunk(answer, share):
    def smaller(query):
        if not query.area:
            return answer(query)
        west, south, east, north = query.area
        wide, high = (east - west) * share, (north - south) * share
        box = Box(west + wide, south + high, east - wide, north - high)
        return answer(query._replace(area=box))

    return smaller


def world(seed):
    rng = random.Random(seed)
    source, kind = KINDS[seed % len(KINDS)]
    given_box = rng.random() < 0.5
    size = int(10 ** rng.uniform(2.2, 3.5))
    suburbs = rng.choice([0, size])
    city = invent_city(size, seed, suburbs=suburbs, far_off=rng.choice([0, 0.03]))
    server = kind(rng)
    totals = rng.choice(list(TOTALS) if kind is honest else LYING_TOTALS)
    shrink = server.pop("shrink", 0)
    answer = answerer(city, source, totals=totals, **server)
    run = simulate(
        city, source, given_box=given_box, answer=shrunk(answer, shrink) if shrink else answer
    )
    name = f"{source}, {kind.__name__.replace('_', ' ')}"
    return Result(seed, name, run.is_complete, 1 - run.found, run.ratio)


def main(worlds=390, first=0):
    by_kind = defaultdict(list)
    with Pool() as pool:
        for result in pool.imap_unordered(world, range(first, first + worlds), 4):
            by_kind[result.kind].append(result)

    def row(kind, results):
        outcomes = Counter(result.is_complete for result in results)
        missing = max((result.missing for result in results if result.is_complete), default=0)
        ratios = sorted(result.ratio for result in results)
        wrong = sorted(result.seed for result in results if result.is_wrong)
        figures = [f"{missing:.2%}", f"{ratios[len(ratios) // 2]:.1f}×", wrong or "none"]
        return [kind, outcomes[True], outcomes[False], *figures]

    header = ["Server", "Complete", "Partial", "Most missing when complete", "Median cost", "Wrong"]
    table(header, (row(*each) for each in sorted(by_kind.items())))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
