"""Matching real lists: `python -m benchmarks.matching FOLDER`.

FOLDER has `listings.csv`, which the practice site serves, and `pairs.csv`: rows of another
directory, each labelled as the same as one listing or not. The last table is of invented rows.
"""

import csv
import re
import sys
from collections import Counter
from pathlib import Path

from benchmarks.common import measure, table, workspaces
from tests.harness import pages
from yelpscrape.places.geometry import Point
from yelpscrape.practice.city import city_at, invent_city, invent_shop
from yelpscrape.practice.site import PracticeYelp


def rows_of(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8").splitlines()))


def write_list(path, headings, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([headings, *rows])
    return path


def directory(folder):
    """The practice city, and the id of each listing's row."""
    city, ids = city_at([Point(0, 0)]), {}
    for row in rows_of(folder / "listings.csv"):
        *street, town, region = ["", "", *row["address"].split(", ")]
        shop = invent_shop(row["row"], None, town)
        shop.name, shop.street = row["name"], [", ".join(filter(None, street))]
        shop.state, _, shop.postal_code = region.partition(" ")
        shop.review_count = int(row["review_count"] or 0)
        digits = re.sub(r"\D", "", row["phone"])
        shop.phone = f"+1{digits}" if len(digits) == 10 else None
        city.shops.append(shop)
        ids[row["row"]] = shop.id
    return city, ids


def score(user, folder, source, columns):
    """The shares of true pairs matched, the wrong matches, and the requests for each row."""
    (city, ids), pairs = directory(folder), rows_of(folder / "pairs.csv")
    file = write_list(
        user.folder / "list.csv", columns, ([row[c] for c in columns] for row in pairs)
    )
    with PracticeYelp([city]).serve() as server:
        result = user.crawl(server, spider="match", file=file, source=source)
    assert result.outcome == (0, "complete"), result.log
    counts, shops = Counter(), {shop.id: shop for shop in city.shops}
    for pair, row in zip(pairs, result.records, strict=True):
        is_paired = row["match"] == "matched" and row["yelp_id"] == ids[pair["listing_row"]]
        counts[pair["same"], is_paired] += 1
        # The listings hold some businesses twice, and one row can't match both.
        twin = shops[row["yelp_id"]] if row["match"] == "matched" else None
        number = shops[ids[pair["listing_row"]]].street[0].split()[:1]
        counts["either"] += pair["same"] == "1" and bool(
            twin and twin.street[0].split()[:1] == number
        )
        if "--show" in sys.argv and is_paired != (pair["same"] == "1"):
            print(
                *pair.values(),
                row["match"],
                row["match_reason"],
                row["yelp_name"],
                row["yelp_street"],
                sep=" | ",
            )
    true_pairs = counts["1", True] + counts["1", False]
    distinct = {tuple(row[column] for column in columns) for row in pairs}
    shares = counts["1", True] / true_pairs, counts["either"] / true_pairs
    return *shares, counts["0", True], len(pages(server)) / len(distinct)


def main(folder, fresh):
    def row(source, title, columns):
        share, either, wrong, requests = score(fresh("SQLite"), folder, source, columns)
        return [f"{source}, {title}", f"{share:.1%}", f"{either:.1%}", wrong, f"{requests:.2f}"]

    lists = {"with phones": ["name", "address", "phone"], "without": ["name", "address"]}
    header = [
        "List",
        "True pairs matched",
        "Or to a twin",
        "Different pairs matched",
        "Requests a row",
    ]
    table(header, (row(source, *each) for source in ("api", "web") for each in lists.items()))

    def timed(size):
        user, city = fresh("SQLite"), invent_city(size)
        for number, shop in enumerate(city.shops):
            shop.phone = f"+1512{2_000_000 + number}"
        rows = ([shop.name, f"{shop.street[0]}, {shop.city}", shop.phone] for shop in city.shops)
        file = write_list(user.folder / "list.csv", ["name", "address", "phone"], rows)
        with PracticeYelp([city]).serve() as server:
            seconds, memory = measure(
                user.start_crawl(server, spider="match", file=file, source="api")
            )
        return f"{seconds:.1f} s, {memory} MB"

    if "--show" not in sys.argv:
        table(
            ["Rows", "10", "1,000", "10,000"], [["API, by phone", *map(timed, (10, 1_000, 10_000))]]
        )


if __name__ == "__main__":
    with workspaces() as fresh:
        main(Path(sys.argv[1]), fresh)
