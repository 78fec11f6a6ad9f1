"""Crawls under random faults, resumed until they exit 0: `python -m benchmarks.faults [SEEDS]`.

Each must end with the store and the feed of an unbroken run.
"""

import os
import random
import resource
import signal
import sqlite3
import sys
import time
from collections import Counter
from contextlib import closing, suppress
from itertools import zip_longest
from multiprocessing import Pool
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.common import table
from tests.harness import PLACE, Mongod, Workspace, searches_file, timeless
from yelpscrape.practice.city import invent_city
from yelpscrape.practice.http import Reply
from yelpscrape.practice.site import PracticeYelp

JOBS = [
    (900, {"source": "api"}),
    (330, {"source": "web"}),
    (40, {"source": "web", "details": "true", "reviews": 12}),
    (30, {"source": "api", "details": "true", "reviews": 3}),
    (40, {"source": "api", "reviews": 2}),
    (
        300,
        {
            "source": "api",
            "searches": [{"price": "1,2"}, {"radius": "700m", "details": "true"}, {"limit": 60}],
        },
    ),
]
STRIKES = ["SIGKILL", "double SIGINT", "full disk", "damaged archive"]
SETTINGS = {
    "RETRY_TIMES": 1,
    "DOWNLOAD_TIMEOUT": 1,
    "DOWNLOAD_DELAY": 0.01,
    "YELP_STORE_WAIT_SECONDS": 0.3,
}
MOST_ATTEMPTS = 25


def misbehave(site, rng, tally):
    def intercept(visit):
        if rng.random() > 0.12:
            return None
        kind = rng.choice(["5xx", "5xx", "429", "reset", "cut body", "cut, length hidden", "hang"])
        tally[kind] += 1
        whole = site.answer(visit)
        return {
            "5xx": Reply(b"", rng.choice([500, 502, 503])),
            "429": Reply(b"", 429),
            "reset": Reply(fault="reset"),
            "cut body": Reply(whole.body, whole.status, whole.headers, "cut"),
            "cut, length hidden": Reply(whole.body[: len(whole.body) // 2], headers=whole.headers),
            "hang": Reply(fault="hang"),
        }[kind]

    return intercept


def strike(kind, process, mongod):
    if kind in ("SIGKILL", "damaged archive"):
        process.kill()
    elif kind == "full disk":
        with suppress(ProcessLookupError):
            resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (0, 0))
    elif kind == "killed mongod":
        mongod.kill()
    else:
        process.send_signal(signal.SIGINT)
        time.sleep(0.02)
        process.send_signal(signal.SIGINT)


def damage(archive, rng):
    """Flip a bit in a few of the responses."""
    with closing(sqlite3.connect(archive)) as database, database:
        rows = database.execute("SELECT rowid, body FROM responses").fetchall()
        for number, body in rng.sample(rows, min(len(rows), 3)):
            damaged = bytearray(body)
            damaged[rng.randrange(len(body))] ^= 4
            database.execute("UPDATE responses SET body = ? WHERE rowid = ?", (damaged, number))


def outcome_of(user, result):
    # A record's `rank` is that of whichever search saw the business last.
    stored = [document | {"rank": None} for document in user.stored().values()]
    return timeless(result.records), timeless(stored), timeless(user.stored("reviews"))


def survive(seed, folder, mongod):
    """Returns a tally of what the crawl went through."""
    rng, tally = random.Random(seed), Counter()
    size, job = JOBS[seed % len(JOBS)]
    site = PracticeYelp([invent_city(size, seed)])
    on_mongo = rng.random() < 0.7
    uri = mongod.new_uri() + "?serverSelectionTimeoutMS=500" if on_mongo else None
    reference, user = Workspace(folder / "unbroken", forked=True), Workspace(folder / "broken", uri)
    if "searches" in job:
        job = job | {
            "searches": searches_file(user, *job["searches"]),
            "place": PLACE,
            "query": "tea",
        }
    with site.serve() as server:
        unbroken = reference.crawl(server, **job)
        assert unbroken.code == 0
        site.intercept = misbehave(site, random.Random(seed), tally)
        strikes = rng.sample(STRIKES + ["killed mongod"] * on_mongo, 2)
        while tally["attempts"] < MOST_ATTEMPTS:
            tally["attempts"] += 1
            due = len(server.visits) + rng.randint(1, unbroken.report["requests"] // 2)
            process = user.start_crawl(server, run="r", settings=SETTINGS, **job)
            while strikes and process.poll() is None and len(server.visits) < due:
                time.sleep(0.002)
            struck = strikes.pop() if strikes and process.poll() is None else None
            if struck:
                tally[struck] += 1
                strike(struck, process, mongod)
            result = user.finish(process)
            if struck == "damaged archive":
                damage(user.data / "runs" / "r" / "archive.sqlite", rng)
            assert "Traceback" not in result.log, result.log
            if mongod.process.poll() is not None:
                mongod.start()
            if result.code == 0:
                break
    assert result.code == 0, f"seed {seed} never finished: {result.log}"
    for got, wanted in zip(outcome_of(user, result), outcome_of(reference, unbroken), strict=True):
        differences = [pair for pair in zip_longest(got, wanted) if pair[0] != pair[1]]
        assert not differences, f"seed {seed} differs: {differences[0]}"
    assert user.scrapy("verify", "r").code == 0
    reference.close()
    user.close()
    return tally


def survive_alone(seed):
    with TemporaryDirectory() as folder, Mongod(Path(folder, "mongod")) as mongod:
        return survive(seed, Path(folder), mongod)


if __name__ == "__main__":
    seeds = int(sys.argv[1]) if sys.argv[1:] else 300
    # A crawl spends much of its time waiting for answers that hang.
    with Pool(os.cpu_count() + 1) as pool:
        total = sum(pool.imap_unordered(survive_alone, range(seeds)), Counter())
    table(["Crawls that ended whole", *total], [[f"{seeds} of {seeds}", *total.values()]])
