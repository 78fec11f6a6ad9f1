"""yelpscrape beside a conventional Scrapy project: `python -m benchmarks.speed [web] [api]`.

Whole processes, in turn, on loopback with delays off, into a real MongoDB and a JSON feed. Answers
are made beforehand, so that the server takes no time. YELP_CAPTURES gives real business pages.
"""

import gzip
import json
import os
import random
import re
import statistics
import subprocess
import sys
import time
from functools import cache
from pathlib import Path

from benchmarks.common import measure, table, workspaces
from tests.harness import PLACE, SCRAPY, pairs
from yelpscrape.practice import api, web
from yelpscrape.practice.city import invent_city, invent_review
from yelpscrape.practice.http import Reply, Server
from yelpscrape.practice.site import KEY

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


def replies(source, size, encode):
    city = invent_city(size, seed=size)
    answers, step = {}, 50 if source == "api" else 10
    for first in range(0, size, EACH_SEARCH):
        shops = city.shops[first : first + EACH_SEARCH]
        for start in range(0, len(shops), step):
            rows = shops[start : start + step]
            if source == "api":
                body = json.dumps(
                    {"businesses": [*map(api.business, rows)], "total": len(shops)}
                ).encode()
            else:
                body = web.search_page(city, rows, [], start, len(shops), "2025")
            answers[f"q{first}", str(start)] = encode(body)
    if source == "web":
        answers |= {
            f"/biz/{s.alias}": encode(business_page(s, n)) for n, s in enumerate(city.shops)
        }
    return answers


def compare(fresh, source, size, compressed):
    headers = {
        "Content-Type": "application/json" if source == "api" else "text/html; charset=utf-8"
    }
    headers |= {"Content-Encoding": "gzip"} if compressed else {}
    answers = replies(source, size, lambda body: gzip.compress(body, 6) if compressed else body)
    queries = [f"q{first}" for first in range(0, size, EACH_SEARCH)]

    def answer(visit):
        get = visit.query.get
        key = (get("term") or get("find_desc"), get("offset") or get("start"))
        return Reply(answers.get(key) or answers[visit.path], headers=headers)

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
        return user.start_crawl(server, settings=SAME_FOOTING, **job)

    runs = {baseline: [], ours: []}
    with Server(answer) as server:
        for _ in range(ROUNDS):
            for start, measures in runs.items():
                user = fresh()
                measures.append(measure(start(user)))
                assert len(user.store.driver.ids("businesses")) == size
                user.close()
    theirs, mine = ([*map(statistics.median, zip(*m, strict=True))] for m in runs.values())
    job = "Web with details" if source == "web" else "API"
    return [
        f"{job}, {size:,}, {'gzip' if compressed else 'uncompressed'}",
        *(f"{seconds:.2f} s, {memory} MB" for seconds, memory in (theirs, mine)),
        f"{theirs[0] / mine[0]:.2f}×",
    ]


if __name__ == "__main__":
    jobs = [("web", 230, True), ("web", 230, False), ("web", 1_000, True)]
    jobs += [("api", 230, True), ("api", 5_000, True), ("api", 50_000, True)]
    print("Business pages:", "real" if templates() else "invented")
    with workspaces() as fresh:
        rows = (compare(fresh, *job) for job in jobs if job[0] in (sys.argv[1:] or job))
        table(["Job", "Baseline", "yelpscrape", "Speed-up"], rows)
