"""yelpscrape beside a conventional Scrapy project: `python -m benchmarks.speed [web] [api]`.

Whole processes, in turn, on loopback with delays off, into a real MongoDB and a JSON feed. A first
round, which is not counted, makes the answers. YELP_CAPTURES gives real business pages.
"""

import gzip
import os
import random
import re
import statistics
import subprocess
import sys
import time
from dataclasses import replace
from functools import cache
from pathlib import Path

from benchmarks.common import measure, table, workspaces
from tests.harness import PLACE, SCRAPY, pairs
from yelpscrape.practice import web
from yelpscrape.practice.city import invent_city, invent_review
from yelpscrape.practice.http import Reply, Server
from yelpscrape.practice.site import KEY, PracticeYelp

ROUNDS = 3
EACH_SEARCH = 230
# Scrapy's stock concurrency, for both.
SAME_FOOTING = {"CONCURRENT_REQUESTS_PER_DOMAIN": 8, "ROBOTSTXT_OBEY": False}


@cache
def templates():
    folder = Path(os.environ.get("YELP_CAPTURES", "none"), "business")
    return [gzip.decompress(path.read_bytes()) for path in sorted(folder.glob("2025-*.gz"))]


def business_page(shop, number):
    if templates():
        page = templates()[number % len(templates())]
        return page.replace(re.search(rb'yelp-biz-id" content="([^"]+)', page)[1], shop.id.encode())
    # As large as a real page: 300 KB of cache, and over a megabyte of markup.
    reviews = [invent_review(shop, n) for n in range(600)]
    rng = random.Random(number)
    markup = "".join(
        f'<div class="c{rng.randrange(300)}"><p>Invented words</p></div>' for _ in range(25_000)
    )
    page = web.business_page(shop, reviews).replace(b"totalCount", b"hiddenCount")
    return page.replace(b"<body>", b"<body>" + markup.encode())


def canned(source, size, encode):
    """Answers a visit. Each query has a town of its own, and each answer is made once."""
    city, sites, made = invent_city(size, seed=size), {}, {}
    for first in range(0, size, EACH_SEARCH):
        town = replace(city, shops=city.shops[first : first + EACH_SEARCH])
        sites[f"q{first}"] = PracticeYelp([town], layout="2025")
    for number, shop in enumerate(city.shops if source == "web" else ()):
        made[f"/biz/{shop.alias}"] = encode(Reply(business_page(shop, number)))

    def answer(visit):
        query = visit.query.get("term") or visit.query.get("find_desc")
        key = visit.target if query else visit.path
        if key not in made:
            made[key] = encode(sites[query].answer(visit))
        return made[key]

    return answer


def gzipped(reply):
    headers = reply.headers | {"Content-Encoding": "gzip"}
    return Reply(gzip.compress(reply.body, 6), reply.status, headers)


def compare(fresh, source, size, compressed, split=True):
    answer = canned(source, size, gzipped if compressed else lambda reply: reply)
    queries = [f"q{first}" for first in range(0, size, EACH_SEARCH)]

    def baseline(user):
        arguments = {
            "source": source,
            "url": server.url,
            "place": PLACE,
            "queries": ",".join(queries),
        }
        spider = Path(__file__).with_name("baseline.py")
        process = subprocess.Popen(
            [
                SCRAPY,
                "runspider",
                spider,
                *pairs("-a", arguments),
                "-O",
                "out.json",
                "-L",
                "WARNING",
            ],
            cwd=user.folder,
            env=user.env | {"YELP_API_KEY": KEY},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        process.began = time.monotonic()
        return process

    def ours(user):
        file = user.folder / "searches.csv"
        file.write_text("\n".join(["query", *queries]))
        job = {"searches": file, "place": PLACE, "details": source == "web", "source": source}
        # The real pages have addresses in other towns.
        job |= {"nearby": True, "split": split}
        return user.start_crawl(server, settings=SAME_FOOTING, **job)

    runs = {baseline: [], ours: []}
    with Server(answer) as server:
        for _ in range(1 + ROUNDS):
            for start, measures in runs.items():
                user = fresh()
                measures.append(measure(start(user)))
                assert len(user.store.driver.ids("businesses")) == size
                user.close()
    theirs, mine = ([*map(statistics.median, zip(*m[1:], strict=True))] for m in runs.values())
    job = "Web with details" if source == "web" else "API"
    setting = "" if split else ", `split=false`"
    return [
        f"{job}, {size:,}, {'gzip' if compressed else 'uncompressed'}{setting}",
        *(f"{seconds:.2f} s, {memory} MB" for seconds, memory in (theirs, mine)),
        f"{theirs[0] / mine[0]:.2f}×",
    ]


if __name__ == "__main__":
    jobs = [("web", 230, True), ("web", 230, False), ("web", 1_000, True)]
    jobs += [("api", 230, True), ("api", 5_000, True), ("api", 50_000, True)]
    # With split=false, both make the same requests.
    jobs += [("web", 230, True, False), ("web", 1_000, True, False), ("api", 5_000, True, False)]
    print("Business pages:", "real" if templates() else "invented")
    with workspaces() as fresh:
        rows = (compare(fresh, *job) for job in jobs if job[0] in (sys.argv[1:] or job))
        table(["Job", "Baseline", "yelpscrape", "Speed-up"], rows)
