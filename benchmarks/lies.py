"""Servers that do not behave as the plan assumes: `python -m benchmarks.lies [WORLDS] [FIRST]`.

Each seeded world has a town, far-off rows, totals that may lie, and one kind of server. No run may
be complete with over 0.5% missing, and an honest server's run must be complete.
"""

import random
import sys
from collections import Counter, defaultdict
from dataclasses import replace
from functools import partial
from itertools import count
from math import log
from multiprocessing import Pool
from typing import NamedTuple

from benchmarks.common import table
from tests.simulation import answerer, simulate
from yelpscrape.places.geometry import Box, Circle
from yelpscrape.practice.city import invent_city
from yelpscrape.practice.finder import FOOTPRINTS, TOTALS, Covered

MOST_MISSING = 0.005
LYING_TOTALS = [*TOTALS, lambda total: total // 50 * 50 or total, lambda total: int(total * 0.9)]


def honest(rng, serve):
    return serve(footprint=rng.choice(list(FOOTPRINTS)))


def _arranged(rng, serve, arrange):
    return serve(footprint=rng.choice(list(FOOTPRINTS)), arrange=arrange)


def _two_footprints(rng):
    scales = rng.sample([0.6, 0.8, 0.9, 1.0, 1.2, 1.5], 2)
    is_square = rng.random() < 0.7
    return [Covered(is_square != (rng.random() < 0.2), scale) for scale in scales]


def by_radius(rng, serve):
    (small, large), limit = _two_footprints(rng), rng.choice([500, 1_000, 2_000, 5_000])
    return serve(footprint=lambda radius, _matches: small if radius <= limit else large)


def by_density(rng, serve):
    (sparse, dense), limit = _two_footprints(rng), rng.choice([20, 50, 100, 150])
    return serve(footprint=lambda _radius, matches: sparse if matches <= limit else dense)


def gradual(rng, serve):
    is_square, middle, slope = rng.random() < 0.7, rng.uniform(0.85, 1.3), rng.uniform(-0.2, 0.2)

    def footprint(radius, _matches):
        return Covered(is_square, min(max(middle + slope * log(radius / 1_500), 0.5), 1.55))

    return serve(footprint=footprint)


def _searching(answer, change):
    """A server that searches another area than the one asked for."""
    return lambda query: answer(query._replace(area=query.area and change(query.area)))


def _resized(area, change):
    """`change` takes half of the width or the height, in metres."""
    if isinstance(area, Circle):
        return area._replace(radius=round(change(area.radius)))
    east, north = (change(side / 2) for side in area.size)
    corners = area.centre.shifted(-east, -north), area.centre.shifted(east, north)
    return Box(*corners[0][::-1], *corners[1][::-1])


def limited_reach(rng, serve):
    most = rng.choice([2_000, 4_000, 8_000])
    return _searching(honest(rng, serve), lambda a: _resized(a, lambda half: min(half, most)))


def least_reach(rng, serve):
    least = rng.choice([200, 500, 1_500])
    return _searching(honest(rng, serve), lambda a: _resized(a, lambda half: max(half, least)))


def smaller_boxes(rng, serve):
    share = rng.choice([0.96, 0.9, 0.8])
    return _searching(serve(), lambda box: _resized(box, lambda half: share * half))


def rounded_position(rng, serve):
    digits = rng.choice([2, 3])

    def rounded(circle):
        return Circle(*(round(degrees, digits) for degrees in circle.centre), circle.radius)

    return _searching(honest(rng, serve), rounded)


def ignores_the_area(rng, serve):
    return _searching(honest(rng, serve), lambda _area: None)


def oblong(rng, serve):
    """As when a degree of longitude is taken to be as long as one of latitude."""
    share, scale = rng.choice([0.66, 0.76, 0.86]), rng.choice([1, 1.5])

    def arrange(query, shops):
        if not query.area:
            return shops
        centre, half = query.area.centre, share * scale * query.area.radius
        return [s for s in shops if abs(centre.offset_to(s.serves or s.position)[0]) <= half]

    return serve(footprint=lambda _radius, _matches: Covered(True, scale), arrange=arrange)


def _spell(rng):
    """Says of each call in turn whether it falls in a spell of trouble, which may never end."""
    calls, start = count(), rng.randint(1, 60)
    end = start + rng.choice([1, 3, 10, 10**9, 10**9])
    return lambda: start <= next(calls) < end


def goes_empty(rng, serve):
    is_down = _spell(rng)
    return _arranged(rng, serve, lambda _query, shops: [] if is_down() else shops)


def gives_only_far_off(rng, serve):
    is_down = _spell(rng)

    def far_off(query, shops):
        return [shop for shop in shops if shop.serves] if is_down() else shops

    return _arranged(rng, serve, far_off)


def gives_only_a_few(rng, serve):
    """The same three for any area, as if they served the whole town."""
    is_down, few = _spell(rng), []

    def arrange(_query, shops):
        few[:] = few or shops[:3]
        return few if is_down() else shops

    return _arranged(rng, serve, arrange)


def goes_stale(rng, serve):
    """It gives its last good answer again."""
    answer, is_down, last = honest(rng, serve), _spell(rng), []

    def stale(query):
        if not is_down():
            last[:] = [query]
        return answer(last[0])

    return stale


def drops_rows(rng, serve):
    share, seed = rng.choice([0.03, 0.1]), rng.random()

    def arrange(query, shops):
        own = random.Random(f"{seed} {query.area}")
        dropped = {shop.id for shop in sorted(shops, key=lambda s: s.id) if own.random() < share}
        return [shop for shop in shops if shop.id not in dropped]

    return _arranged(rng, serve, arrange)


def lower_cap(rng, serve):
    """Its total counts only what it lists."""
    cap = rng.choice([60, 100, 150, 200])
    return _arranged(rng, serve, lambda _query, shops: shops[:cap])


def pages_end_early(rng, serve):
    answer, end = honest(rng, serve), rng.choice([50, 100, 200])
    return lambda query: answer(query) if query.offset < end else replace(answer(query), rows=[])


def ignores_the_offset(rng, serve):
    answer, last = honest(rng, serve), rng.choice([0, 100])
    return lambda query: answer(query._replace(offset=min(query.offset, last)))


ON_BOTH = [
    *(honest, limited_reach, least_reach, ignores_the_area),
    *(goes_empty, gives_only_a_few, goes_stale, drops_rows),
    *(lower_cap, pages_end_early, ignores_the_offset),
]
KINDS = [
    *[("api", kind) for kind in (*ON_BOTH, honest, by_radius, by_density, gradual)],
    *[("api", kind) for kind in (oblong, rounded_position, gives_only_far_off)],
    *[("web", kind) for kind in (*ON_BOTH, smaller_boxes)],
]


WORLDS = 30 * len(KINDS)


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


def world(seed):
    rng = random.Random(seed)
    source, kind = KINDS[seed % len(KINDS)]
    given_box = rng.random() < 0.5
    size = int(10 ** rng.uniform(2.2, 3.5))
    suburbs = rng.choice([0, size])
    city = invent_city(size, seed, suburbs=suburbs, far_off=rng.choice([0, 0.03]))
    if rng.random() < 0.3:
        city.named_area = Circle(*city.centre, rng.choice([2_000, 4_000])).bounds
    totals = rng.choice(list(TOTALS) if kind is honest else LYING_TOTALS)
    answer = kind(rng, partial(answerer, city, source, totals=totals))
    run = simulate(city, source, given_box=given_box, answer=answer)
    name = f"{source}, {kind.__name__.replace('_', ' ')}"
    return Result(seed, name, run.is_complete, 1 - run.found, run.ratio)


def main(worlds=WORLDS, first=0):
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
