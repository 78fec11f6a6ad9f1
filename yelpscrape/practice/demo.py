"""Two weeks of an invented city, crawled by the real commands."""

import csv
import os
import shutil
import subprocess
import sys
from pathlib import Path

from yelpscrape import settings
from yelpscrape.errors import UserError
from yelpscrape.practice.city import City, invent_city, invent_shop
from yelpscrape.practice.site import PracticeYelp

MARK = "made-by-the-demo"


def demo(folder: Path) -> None:
    data = folder / "demo-data"
    if data.exists() and not (data / MARK).exists():
        raise UserError(f"{data} was not made by the demo: name another folder")
    shutil.rmtree(data, ignore_errors=True)
    data.mkdir(parents=True)
    (data / MARK).touch()
    city = invent_city(420, seed=7)
    give_postcodes(city)
    site = PracticeYelp([city])
    feed, spreadsheet = folder / "demo.json", folder / "demo.xlsx"
    own_list, matched = data / "my-list.csv", folder / "demo-matched.csv"
    with site.serve() as server:
        # None of the user's own settings apply, so the demo can't reach their store or Yelp.
        environment = {
            name: value for name, value in os.environ.items() if not hasattr(settings, name)
        }
        environment |= {
            "YELP_DATA_DIR": str(data),
            "YELP_WEB_URL": server.url,
            "no_proxy": "127.0.0.1",
        }

        def run(*words: str) -> None:
            if subprocess.run(
                [sys.executable, "-m", "yelpscrape", *words], env=environment, check=False
            ).returncode:
                raise UserError(f"the demo's `{words[0]}` failed")

        crawl = ["crawl", "yelp", "-a", f"place={city.place}", "-a", "query=coffee"]
        quickly = [
            "-s",
            "DOWNLOAD_DELAY=0",
            "-s",
            "AUTOTHROTTLE_ENABLED=False",
            "-s",
            "LOG_FORMAT=%(message)s",
        ]
        crawl += quickly
        print(f"All data here is invented. The practice site is at {server.url}.", flush=True)
        print("\nWeek 1: the whole city, past the cap of 240 results.", flush=True)
        run(*crawl, "-a", "run=week-1")
        a_week_passes(city)
        site.reindex()
        print("\nWeek 2: the same search, with details and reviews.", flush=True)
        run(
            *crawl,
            "-a",
            "run=week-2",
            "-a",
            "details=true",
            "-a",
            "reviews=3",
            "-a",
            "confirm_closed=true",
            "-O",
            str(feed),
        )
        print("\nWhat changed:", flush=True)
        run("changes", "--since", "30d")
        print("\nA list of one's own, matched to Yelp:", flush=True)
        write_own_list(city, own_list)
        run(
            "crawl",
            "match",
            "-a",
            f"file={own_list}",
            "-a",
            "run=my-list",
            "-O",
            str(matched),
            *quickly,
        )
        print(flush=True)
        run("export", str(spreadsheet))
        run("report", "week-2")
    report = data / "runs" / "week-2" / "report.html"
    print(f"\nMatched:     {matched}")
    print(f"Feed:        {feed}\nSpreadsheet: {spreadsheet}\nReport:      {report}")


def write_own_list(city: City, path: Path) -> None:
    """As a customer list has them: in capitals, with streets in full, and one not on Yelp."""
    rows = [["Company", "Street", "Town", "State"]]
    for shop in city.shops[10:18]:
        rows.append([shop.name.upper(), f"{shop.street[0]}reet", shop.city, shop.state])
    rows.append(["Nimbus Plumbing", "1 Otter Street", city.name, city.state])
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)


def give_postcodes(city: City) -> None:
    """By district, so that the report has areas to compare."""
    for shop in city.shops:
        east, north = city.centre.offset_to(shop.position or city.centre)
        column, row = (min(max(round(metres / 1_500), -1), 1) + 1 for metres in (east, north))
        shop.postal_code = f"7801{3 * row + column}"


def a_week_passes(city: City) -> None:
    for shop in city.shops[:4]:
        shop.review_count += 3
    city.shops[4].rating = round(city.shops[4].rating - 0.1, 1)
    city.shops[5].is_closed = True
    gone = city.shops[-2:]
    gone[0].is_closed = True
    for shop in gone:
        shop.keywords = []
    city.shops += [invent_shop(f"new-{n}", gone[n % 2].position, city.name) for n in range(3)]
    give_postcodes(city)
