"""Time and memory as the data grows: `python -m benchmarks.scale [part ...]`.

The parts are start_up, crawl, features, commands, weeks, period and report.
"""

import statistics
import subprocess
import sys
import time
from functools import partial

from playwright.sync_api import sync_playwright

from benchmarks.common import measure, table, workspaces
from tests.harness import FAST, SCRAPY
from yelpscrape import launch
from yelpscrape.crawl.browser import find_chromium
from yelpscrape.items import timestamp
from yelpscrape.practice import web
from yelpscrape.practice.city import invent_city
from yelpscrape.practice.http import Reply
from yelpscrape.practice.site import PracticeYelp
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

    def ours(user):
        return user.crawl(server, source="api").seconds

    with PracticeYelp([], intercept=lambda _: Reply.of_json(empty)).serve() as server:
        runners = [bare, *(partial(ours, fresh(store)) for store in STORES)]
        times = zip(*([run() for run in runners] for _ in range(11)), strict=True)
        medians = [f"{statistics.median(each):.2f} s" for each in times]
    table(["Start-up", "Bare Scrapy", *STORES], [["A crawl that finds nothing", *medians]])


def features(fresh):
    def row(title, sizes, run):
        times = []
        for size in sizes:
            city = invent_city(size, seed=8)
            with PracticeYelp([city]).serve() as server:
                times.append(f"{size:,} in {run(fresh('SQLite'), server, city):.2f} s")
        return [title, *times]

    def crawling(**arguments):
        return lambda user, server, city: measure(user.start_crawl(server, **arguments))[0]

    def saved(user, _server, city):
        for n in range(0, len(city.shops), 10):
            page = web.search_page(city, city.shops[n : n + 10], [], 0, 240, "2026-10")
            (user.folder / f"{n}.html").write_bytes(page)
        return measure(user.start_crawl(spider="saved", path=user.folder))[0]

    def launched(user, server, city):
        settings = FAST | {"YELP_DATA_DIR": user.data, "YELP_WEB_URL": server.url, "MONGO_URI": ""}
        search, began = {"place": city.place, "query": "tea", "source": "web"}, time.monotonic()
        launch.crawl(search, "r", settings=settings, log=lambda _line: None)
        return time.monotonic() - began

    rows = [
        ("Web listings, from the shell", (10, 3_000), crawling()),
        ("The same through `launch.crawl`", (10, 3_000), launched),
        ("With `details=true`", (10, 3_000), crawling(details="true")),
        ("With `reviews=20`", (10, 3_000), crawling(reviews=20)),
        ("With `browser=true`", (10, 1_000), crawling(browser="true")),
        ("Saved pages", (10, 20_000), saved),
    ]
    table(["Feature", "Businesses, small", "Businesses, large"], (row(*each) for each in rows))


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
    parts = {
        part.__name__: part for part in (start_up, crawl, features, commands, weeks, period, report)
    }
    with workspaces() as fresh:
        for name in sys.argv[1:] or parts:
            parts[name](fresh)
