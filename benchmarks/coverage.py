"""Requests to cover a city: `python -m benchmarks.coverage [positions.csv]`.

The file has `lat` and `lon` columns. yelpscrape runs as a real crawl of the practice site; the grid
and the quadtree are simulated on the same answers.
"""

import csv
import statistics
import sys
from itertools import product
from math import ceil
from pathlib import Path

from benchmarks.common import table, workspaces
from tests.harness import pages
from tests.simulation import answerer, in_box, simulate
from yelpscrape.coverage.plan import circle_around
from yelpscrape.jobs.search import CAP
from yelpscrape.places.geometry import Box, Point
from yelpscrape.practice.city import city_at, invent_city
from yelpscrape.practice.finder import FOOTPRINTS
from yelpscrape.practice.site import PracticeYelp
from yelpscrape.sources import SOURCES
from yelpscrape.sources.pages import PageQuery

WORLDS = [*(("api", footprint) for footprint in FOOTPRINTS), ("web", "square")]
TITLES = ["API, circle", "API, square 1.0", "API, square 1.5", "Web"]


def rival(city, source, footprint, boxes, splits):
    answer, requests, found = answerer(city, source, footprint), 0, set()
    while boxes:
        box = boxes.pop()
        area = circle_around(box) if source == "api" else box
        too_wide = getattr(area, "radius", 0) > 40_000
        read = [] if too_wide else [answer(PageQuery(area))]
        if too_wide or (splits and read[0].total >= CAP):
            boxes += [quarter for half in box.halves() for quarter in half.halves()]
        else:
            offsets = range(read[0].size, min(read[0].total, CAP), read[0].size)
            read += [answer(PageQuery(area, offset=offset)) for offset in offsets]
        requests += len(read)
        found.update(key for page in read for key in page.ids)
    return requests, found


def grid(city, source, footprint):
    west, south, east, north = city.bounds
    across, up = (ceil(metres / 1000) for metres in city.bounds.size)
    wide, high = (east - west) / across, (north - south) / up
    boxes = [
        Box(west + x * wide, south + y * high, west + (x + 1) * wide, south + (y + 1) * high)
        for x, y in product(range(across), range(up))
    ]
    return rival(city, source, footprint, boxes, splits=False)


def quadtree(city, source, footprint):
    return rival(city, source, footprint, [city.bounds], splits=True)


def cell(requests, found, wanted, source):
    floor, share = ceil(len(wanted) / SOURCES[source].page_size), len(found & wanted) / len(wanted)
    return f"{requests:,} ({requests / floor:.2f}×)" + (f", {share:.2%} found" if share < 1 else "")


def main(fresh):
    def ours(city, source, footprint, totals="honest", given_box=True):
        area = {"bbox": ",".join(map(str, city.bounds))} if given_box else {}
        with PracticeYelp([city], footprint=footprint, totals=totals).serve() as server:
            result = fresh("SQLite").crawl(server, source=source, **area)
        assert result.outcome == (0, "complete"), result.log
        return len(pages(server)), set(result.by_id)

    cities = {}
    for path in map(Path, sys.argv[1:]):
        rows = csv.DictReader(path.read_text(encoding="utf-8").splitlines())
        city = city_at([Point(float(row["lat"]), float(row["lon"])) for row in rows])
        cities[f"{path.stem}, {len(city.shops):,}"] = city
    for size in (500, 5_000, 50_000):
        cities[f"invented, {size:,}"] = invent_city(size, seed=900 + size, far_off=0.03)
    methods = {"yelpscrape": ours, "quadtree": quadtree, "1 km grid": grid}
    table(
        ["City", "Method", *TITLES],
        (
            [name, method, *(cell(*run(city, *w), in_box(city), w[0]) for w in WORLDS)]
            for name, city in cities.items()
            for method, run in methods.items()
        ),
    )

    ringed = invent_city(2_500, seed=901, suburbs=5_000, far_off=0.03)
    own = {shop.id for shop in ringed.shops if shop.city == ringed.name}
    table(
        ["Place only; totals", *TITLES[:3]],
        (
            [totals, *(cell(*ours(ringed, *w, totals, False), own, "api") for w in WORLDS[:3])]
            for totals in ("honest", "rounded", "overstated", "stuck")
        ),
    )

    def spread(size, source, footprint):
        towns = (invent_city(size, seed, far_off=0.03) for seed in range(1000, 1050))
        runs = [simulate(town, source, footprint=footprint) for town in towns]
        assert all(run.found == 1 for run in runs)
        ratios = [run.ratio for run in runs]
        return f"{statistics.mean(ratios):.2f}× (worst {max(ratios):.2f}×)"

    table(
        ["50 more cities, simulated", *TITLES],
        ([f"{size:,}", *(spread(size, *w) for w in WORLDS)] for size in (1_500, 4_000)),
    )


if __name__ == "__main__":
    with workspaces() as fresh:
        main(fresh)
