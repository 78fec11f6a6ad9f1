"""Real places: `python -m benchmarks.places FOLDER [--crawl]`.

FOLDER has the New York and Los Angeles sets, as CSV with `lat`, `lon`, `city`, `postal_code` and
`review_count`. A place's businesses are worked out here from the ZIP data, apart from the product's
own rule. The plan runs on the practice site's answers; with --crawl, as a real crawl over HTTP.
"""

import csv
import random
import sys
from dataclasses import replace
from functools import cache
from math import ceil
from pathlib import Path

import numpy as np
import zipcodes

from benchmarks.common import table, workspaces
from benchmarks.coverage import TITLES, WORLDS, quadtree
from tests.harness import pages
from tests.simulation import answerer, run_plan
from yelpscrape.coverage.plan import Plan
from yelpscrape.jobs.search import Search
from yelpscrape.places.gazetteer import BOROUGHS, DISTRICTS
from yelpscrape.places.geometry import Box, Circle, Point
from yelpscrape.practice.city import City, invent_id, invent_shop
from yelpscrape.practice.site import PracticeYelp
from yelpscrape.sources import SOURCES

NEW_YORK, LOS_ANGELES = "new-york-restaurants-2023.csv", "los-angeles-county-coffee-2019.csv"
LOS_ANGELES_TOWNS = [name.strip() for name in DISTRICTS["los angeles", "CA"].split(",")]


def county(*names):
    return lambda shop, code: code.get("county") in names


def town(name, *districts):
    towns = {each.lower() for each in (name, *districts)}
    return lambda shop, code: shop.city == name or code.get("city", "").lower() in towns


def codes(*wanted):
    return lambda shop, _code: shop.postal_code in wanted


PLACES = {
    "New York, NY": (NEW_YORK, county(*BOROUGHS.values())),
    "Manhattan, NY": (NEW_YORK, county("New York County")),
    "Brooklyn, NY": (NEW_YORK, county("Kings County")),
    "Queens, NY": (NEW_YORK, county("Queens County")),
    "Bronx, NY": (NEW_YORK, county("Bronx County")),
    "Staten Island, NY": (NEW_YORK, county("Richmond County")),
    "Astoria, NY": (NEW_YORK, town("Astoria")),
    "Jersey City, NJ": (NEW_YORK, town("Jersey City")),
    "Yonkers, NY": (NEW_YORK, town("Yonkers")),
    "10003": (NEW_YORK, codes("10003")),
    "11211,11222": (NEW_YORK, codes("11211", "11222")),
    "Los Angeles County, CA": (LOS_ANGELES, county("Los Angeles County")),
    "Los Angeles, CA": (LOS_ANGELES, town("Los Angeles", *LOS_ANGELES_TOWNS)),
    "Long Beach, CA": (LOS_ANGELES, town("Long Beach")),
    "Pasadena, CA": (LOS_ANGELES, town("Pasadena")),
    "Monterey Park, CA": (LOS_ANGELES, town("Monterey Park")),
    "90012": (LOS_ANGELES, codes("90012")),
}


@cache
def zip_data():
    return {code["zip_code"]: code for code in zipcodes.list_all()}


@cache
def shops_in(path):
    shops = []
    for number, row in enumerate(csv.DictReader(path.read_text(encoding="utf-8").splitlines())):
        shop = invent_shop(str(number), Point(float(row["lat"]), float(row["lon"])), row["city"])
        # The file has lost the leading zeros of New Jersey's codes.
        shop.postal_code = row["postal_code"] and row["postal_code"].zfill(5)
        shop.review_count = int(row["review_count"])
        shop.rating = float(row["rating"] or 0)
        usual_state = (
            "CA" if path.name == LOS_ANGELES else "NJ" if shop.postal_code.startswith("0") else "NY"
        )
        shop.state = zip_data().get(shop.postal_code, {}).get("state", usual_state)
        shops.append(shop)
    return shops


def real_place(folder, name, file, belongs):
    """The practice city for a place, and its businesses' ids."""
    shops = shops_in(Path(folder, file))
    own = [shop for shop in shops if belongs(shop, zip_data().get(shop.postal_code, {}))]
    spots = np.array([shop.position for shop in own])
    centre = Point(*np.median(spots, axis=0).tolist())
    # As on Yelp, a search by name covers a square about the middle, neighbours and all.
    spans = [max(map(abs, centre.offset_to(shop.position))) for shop in own]
    named_area = Circle(*centre, int(max(np.quantile(spans, 0.9), 2_500))).bounds
    bounds = Box(*spots.min(axis=0)[::-1].tolist(), *spots.max(axis=0)[::-1].tolist())
    city = City(name.partition(",")[0], centre, bounds, shops, own[0].state, named_area=named_area)
    return city, {shop.id for shop in own}


def a_week_later(city, own, share=0.02):
    """The city, and the place's businesses, after this share have gone and as many have opened."""
    rng, count = random.Random(city.name), round(share * len(city.shops))
    shops = rng.sample(city.shops, len(city.shops) - count)
    own = own & {shop.id for shop in shops}
    for beside in rng.sample(shops, count):
        position = beside.position.shifted(rng.gauss(0, 60), rng.gauss(0, 60))
        shops.append(
            replace(beside, id=invent_id(f"new-{beside.id}-{rng.random()}"), position=position)
        )
        own |= {shops[-1].id} if beside.id in own else set()
    return replace(city, shops=shops), own


def simulated(name, city, source, footprint):
    plan = Plan(Search(name, "food"), SOURCES[source]())
    run = run_plan(plan, answerer(city, source, footprint), set())
    assert run.is_complete, (name, source, footprint, plan.coverage().shortfalls)
    return len(run.queries), run.taken


def cell(requests, found, own, source):
    floor = ceil(len(own) / SOURCES[source].page_size)
    share, foreign = len(found & own) / len(own), len(found - own) / len(found)
    return f"{requests:,} ({requests / floor:.2f}×), {share:.1%}, {foreign:.1%}"


def main(folder, fresh=None):
    def crawled(name, city, source, footprint):
        with PracticeYelp([city], footprint=footprint).serve() as server:
            result = fresh("SQLite").crawl(server, source=source, place=name)
        assert result.outcome == (0, "complete"), result.log
        return len(pages(server)), set(result.by_id)

    def row(name):
        city, own = real_place(folder, name, *PLACES[name])
        run = crawled if fresh else simulated
        ours = [cell(*run(name, city, *world), own, world[0]) for world in WORLDS]
        box = replace(city, named_area=None)
        rivals = [f"{quadtree(box, *world)[0]:,}" for world in (WORLDS[1], WORLDS[3])]
        return [name, f"{len(own):,}", *ours, *rivals]

    header = ["Place", "Businesses", *TITLES, "Quadtree, square 1.0", "Quadtree, web"]
    table(header, map(row, PLACES))


if __name__ == "__main__":
    if "--crawl" in sys.argv:
        with workspaces() as fresh:
            main(sys.argv[1], fresh)
    else:
        main(sys.argv[1])
