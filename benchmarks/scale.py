"""Time and memory as the data grows: `python -m benchmarks.scale [part ...]`.

The parts are start_up, crawl, state, features, commands, weeks, period and report.
"""

import json
import os
import random
import statistics
import subprocess
import sys
import time
from dataclasses import replace
from functools import partial
from itertools import product
from unittest.mock import patch

from playwright.sync_api import sync_playwright

from benchmarks.common import measure, table, workspaces
from tests.harness import FAST, SCRAPY, pairs
from yelpscrape import launch
from yelpscrape.crawl.browser import find_chromium
from yelpscrape.items import timestamp
from yelpscrape.places.zip_codes import zips_in
from yelpscrape.practice import web
from yelpscrape.practice.city import city_at, invent_city, invent_shop
from yelpscrape.practice.http import Reply
from yelpscrape.practice.site import KEY, PracticeYelp
from yelpscrape.runs.history import save_report, stored_report
from yelpscrape.store.store import batches

STORES = ("SQLite", "MongoDB")


def shown(seconds, memory):
    return f"{seconds:.2f} s, {memory} MB"


def crawl_box(user, server, city, **more):
    more.setdefault("source", "api")
    return user.start_crawl(server, bbox=",".join(map(str, city.bounds)), **more)


def crawl(fresh):
    def row(source, store):
        measures = []
        for size in (5_000, 50_000):
            city = invent_city(size, seed=77)
            with PracticeYelp([city]).serve() as server:
                measures.append(measure(crawl_box(fresh(store), server, city, source=source)))
        growth = f"{measures[1][0] / measures[0][0]:.1f}×"
        return [f"{source}, {store}", *(shown(*each) for each in measures), growth]

    rows = (row(source, store) for source in ("api", "web") for store in STORES)
    table(["Whole city", "5,000", "50,000", "Growth"], rows)


def commands(fresh):
    users = [fresh(store) for _ in range(2) for store in STORES]
    for user, size in zip(users, (250, 250, 50_000, 50_000), strict=True):
        big, other = invent_city(size, seed=1), invent_city(size, seed=2)
        for run, city, query in (
            ("old", big, "tea"),
            ("other", other, "cake"),
            ("new", big, "tea"),
        ):
            with PracticeYelp([city]).serve() as server:
                measure(crawl_box(user, server, city, run=run, query=query))
        with PracticeYelp([invent_city(100, seed=3)]).serve() as server:
            user.crawl(server, source="api", query="few")
    exports = [
        f"export out.{kind}" for kind in ("xlsx", "csv", "json", "jsonl", "geojson", "parquet")
    ]
    lines = ["runs", "runs new", f"history --id={big.shops[0].id}", "changes new", "verify new"]
    lines += ["report new", "export out.csv --query few", *exports]
    lines += ["crawl yelp -a run=new -a offline=true", "prune --older-than 30d --records"]

    def timed(user, line):
        words = [user.folder / word if word.startswith("out.") else word for word in line.split()]
        return shown(*measure(user.start(*words)))

    titles = [f"{store}, {size}" for size in ("600", "100,100") for store in STORES]
    rows = ([f"`{line.partition(' --id')[0]}`", *(timed(u, line) for u in users)] for line in lines)
    table(["Command; businesses stored", *titles], rows)


def start_up(fresh):
    folder = fresh("SQLite").folder
    (folder / "bare.py").write_text("import scrapy\nclass Bare(scrapy.Spider):\n    name = 'bare'")
    empty = {"businesses": [], "total": 0}

    def bare():
        began = time.monotonic()
        subprocess.run([SCRAPY, "runspider", "bare.py", "--nolog"], cwd=folder, check=True)
        return time.monotonic() - began

    def ours(user, where):
        return user.crawl(server, source="api", **where).seconds

    def row(title, **where):
        runners = [bare, *(partial(ours, fresh(store), where) for store in STORES)]
        times = zip(*([run() for run in runners] for _ in range(11)), strict=True)
        return [title, *(f"{statistics.median(each):.2f} s" for each in times)]

    with PracticeYelp([], intercept=lambda _: Reply.of_json(empty)).serve() as server:
        rows = [row("A box", bbox="-99.1,30.4,-99.0,30.5"), row("A US place")]
    table(["A crawl that finds nothing", "Bare Scrapy", *STORES], rows)


def state(fresh):
    def timed(size):
        rng, codes = random.Random(size), zips_in("GA")
        shops = []
        for number, code in enumerate(rng.choices([z for z in codes if z.is_standard], k=size)):
            position = code.position.shifted(rng.gauss(0, 2_000), rng.gauss(0, 2_000))
            shop = invent_shop(str(number), position, code.town)
            shop.postal_code, shop.state = code.code, "GA"
            shops.append(shop)
        city = replace(city_at([shop.position for shop in shops]), name="Georgia", shops=shops)
        with PracticeYelp([city]).serve() as server:
            user = fresh("SQLite")
            measures = measure(user.start_crawl(server, source="api", place="Georgia"))
        found = len(user.store.driver.ids("businesses"))
        return f"{found:,} in {len(server.visits):,} calls, {shown(*measures)}"

    table(["A state", "5,000", "50,000"], [["Georgia, API", *map(timed, (5_000, 50_000))]])


def features(fresh):
    def row(title, large, runners):
        times = []
        for run, size in product(runners, (10, large)):
            city = invent_city(size, seed=8)
            for shop in city.shops[::2]:
                shop.features = ["outdoor_seating"]
            with PracticeYelp([city]).serve() as server:
                times.append(f"{run(fresh('SQLite'), server, city):.2f} s")
        return [title, f"{large:,}", *times, *["", ""] * (2 - len(runners))]

    def crawling(**arguments):
        def search(user, city):
            given = {"place": city.place, "query": "coffee", "source": "web"} | arguments
            if "within" in given:
                west, south, east, north = city.bounds
                ring = [[west, south], [east, south], [west, north], [west, south]]
                given["within"] = user.folder / "half.geojson"
                given["within"].write_text(json.dumps({"type": "Polygon", "coordinates": [ring]}))
            return given

        def shell(user, server, city):
            return measure(user.start_crawl(server, **search(user, city)))[0]

        def launched(user, server, city):
            settings = FAST | {"YELP_DATA_DIR": user.data, "MONGO_URI": ""}
            settings |= {"YELP_WEB_URL": server.url, "YELP_API_URL": server.url}
            began = time.monotonic()
            with patch.dict(os.environ, YELP_API_KEY=KEY):
                launch.crawl(search(user, city), "r", settings=settings, log=lambda _line: None)
            return time.monotonic() - began

        return shell, launched

    def saved(user, _server, city):
        for n in range(0, len(city.shops), 10):
            page = web.search_page(city, city.shops[n : n + 10], [], 0, 240, "2026-10")
            (user.folder / f"{n}.html").write_bytes(page)
        return measure(user.start_crawl(spider="saved", path=user.folder))[0]

    def estimate(user, server, city):
        words = ["estimate", "-a", f"place={city.place}", "-a", "query=coffee", *pairs("-s", FAST)]
        return measure(user.start(*words, env={"YELP_API_URL": server.url, "YELP_API_KEY": KEY}))[0]

    rows = [
        ("Web listings", 3_000, crawling()),
        ("`details=true`", 3_000, crawling(details="true")),
        ("`reviews=20`", 1_000, crawling(reviews=20)),
        ("`reviews=20`, `reviews_since=30d`", 1_000, crawling(reviews=20, reviews_since="30d")),
        ("`browser=true`", 300, crawling(browser="true")),
        ("`within`, half of the town", 3_000, crawling(within=True)),
        ("`attributes`, half of the town", 3_000, crawling(attributes="outdoor_seating")),
        ("API listings", 3_000, crawling(source="api")),
        ("API, `min_reviews=300`", 3_000, crawling(source="api", min_reviews=300)),
        ("API, `category=all`", 3_000, crawling(source="api", category="all", query=None)),
        ("API, `scrapy estimate`", 3_000, [estimate]),
        ("Saved pages", 20_000, [saved]),
    ]
    header = ["Feature", "Large", "Shell, 10", "Shell, large", "`launch`, 10", "`launch`, large"]
    table(header, (row(*each) for each in rows))


def weeks(fresh):
    def row(store):
        old, city = fresh(store), invent_city(2_000, seed=5)
        with PracticeYelp([city]).serve() as server:

            def run(user):
                return measure(crawl_box(user, server, city))[0]

            for _ in range(49):
                run(old)
            # In turn, so that a busy spell slows all three alike.
            rounds = [(run(young := fresh(store)), run(young), run(old)) for _ in range(5)]
        return [store, *(f"{statistics.median(t):.2f} s" for t in zip(*rounds, strict=True))]

    table(["2,000 businesses", "Run 1", "Run 2", "Runs 50 to 54"], map(row, STORES))


def period(fresh):
    """Twenty runs of 100,000 take long to crawl, so the later ones are copies of the first."""

    def row(store):
        user, city = fresh(store), invent_city(100_000, seed=4)
        with PracticeYelp([city]).serve() as server:
            measure(crawl_box(user, server, city, run="run-0"))
        report, sightings = stored_report(user.store, "run-0"), user.stored("sightings")
        for number in range(1, 20):
            report.run, report.started_at = f"run-{number}", timestamp()
            for batch in batches(enumerate(sightings.values()), 5_000):
                user.store.driver.put(
                    "sightings", [copied(report, number, *each) for each in batch]
                )
            save_report(user.store, report)
        lines = ["changes --since 30d --json", f"export {user.folder / 'out.xlsx'}"]
        return [store, *(shown(*measure(user.start(*line.split()))) for line in lines)]

    def copied(report, number, position, sighting):
        seen = sighting["seen"].replace(sighting["scraped_at"], report.started_at)
        if position % 50 == 0:
            seen = seen.replace('"review_count":', f'"review_count":{number}')
        key = sighting["_id"].replace("run-0", report.run)
        return sighting | {
            "_id": key,
            "run": report.run,
            "scraped_at": report.started_at,
            "seen": seen,
        }

    table(
        ["100,000 businesses, 20 runs", "`changes --since`, 2% changed", "XLSX export"],
        map(row, STORES),
    )


def report(fresh):
    user, city = fresh("SQLite"), invent_city(50_000, seed=6)
    with PracticeYelp([city]).serve() as server:
        measure(crawl_box(user, server, city, run="r"))
    path = user.scrapy("report").out.strip()
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=find_chromium(None)).new_page()
        steps = {
            "Open": lambda: page.goto(f"file://{path}"),
            "First search": lambda: page.fill("#search", "otter"),
            "Next search": lambda: page.fill("#search", "e"),
            "Filter": lambda: page.fill("#rating", "4"),
            "Zoom": lambda: page.press("#map", "+"),
            "Sort by name": lambda: page.click("#headings >> text=Name"),
        }
        times = []
        for step in steps.values():
            began = time.monotonic()
            step()
            page.evaluate("new Promise(requestAnimationFrame)")
            times.append(f"{time.monotonic() - began:.2f} s")
    table(["Report", *steps], [["50,000 businesses", *times]])


if __name__ == "__main__":
    in_order = (start_up, crawl, state, features, commands, weeks, period, report)
    parts = {part.__name__: part for part in in_order}
    with workspaces() as fresh:
        for name in sys.argv[1:] or parts:
            parts[name](fresh)
