"""Real `scrapy` processes and a real mongod, all on loopback. The benchmarks use this too."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
import uuid
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

from tests.forkserver import ForkedProcess
from yelpscrape import settings as project_settings
from yelpscrape.practice.site import KEY
from yelpscrape.store.store import open_store

ROOT = Path(__file__).parent.parent
SCRAPY = shutil.which("scrapy", path=Path(sys.executable).parent)
PLACE = "Larkspur Falls, TX"
FAST = {"DOWNLOAD_DELAY": 0, "AUTOTHROTTLE_ENABLED": False, "YELP_BACKOFF_SECONDS": 0.01}


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.01)
    return result


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def pairs(option, values):
    return [word for name, value in values.items() for word in (option, f"{name}={value}")]


class Mongod:
    def __init__(self, folder, *options):
        self.folder, self.port, self.options = Path(folder), free_port(), options
        self.folder.mkdir(exist_ok=True)

    def start(self):
        options = ["--dbpath", self.folder, "--port", str(self.port), "--bind_ip", "127.0.0.1"]
        options += self.options
        self.process = subprocess.Popen(
            ["mongod", *options, "--nounixsocket"], stdout=subprocess.DEVNULL
        )
        wait_until(lambda: listening(self.port), 60)
        return self

    def kill(self, *_):
        self.process.kill()
        self.process.wait()

    __enter__, __exit__ = start, kill

    def new_uri(self):
        return f"mongodb://127.0.0.1:{self.port}/t{uuid.uuid4().hex}"


@dataclass
class Result:
    code: int
    out: str
    log: str
    seconds: float
    report: dict | None = None
    records: list | None = None

    @property
    def outcome(self):
        return self.code, self.report["outcome"]

    @property
    def by_id(self):
        return {record["id"]: record for record in self.records}

    @property
    def json(self):
        return json.loads(self.out)


class Workspace:
    """A user's data folder and store. Unless a crawl is given a server, it aims at a shut port."""

    def __init__(self, folder, mongo_uri=None, *, forked=False):
        self.folder, self.mongo_uri = Path(folder), mongo_uri
        self.forked = forked and hasattr(os, "fork")
        self.folder.mkdir(parents=True, exist_ok=True)
        self.data = self.folder / "data"
        shut = f"http://127.0.0.1:{free_port()}"
        self.env = {k: v for k, v in os.environ.items() if not hasattr(project_settings, k)}
        self.env |= {"YELP_DATA_DIR": str(self.data), "YELP_WEB_URL": shut, "YELP_API_URL": shut}
        self.env |= {"no_proxy": "127.0.0.1"} | ({"MONGO_URI": mongo_uri} if mongo_uri else {})
        # An installed copy has its bytecode, so the checkout may keep its own.
        self.env.pop("PYTHONDONTWRITEBYTECODE", None)
        self._store = None

    def start(self, *words, env=None):
        words, env = [SCRAPY, *map(str, words)], env or {}
        # Only a new interpreter heeds these.
        if self.forked and not any(name.startswith(("PYTHON", "TZ", "MARK")) for name in env):
            process = ForkedProcess(words, ROOT, self.env | env)
        else:
            pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
            process = subprocess.Popen(
                words, cwd=ROOT, env=self.env | env, encoding="utf-8", **pipes
            )
        process.began, process.run, process.feed = time.monotonic(), None, None
        return process

    def finish(self, process, timeout=240):
        try:
            out, log = process.communicate(timeout=timeout)
        finally:
            process.kill()
        result = Result(process.returncode, out, log, time.monotonic() - process.began)
        result.report = process.run and self.report(process.run)
        if process.feed and process.feed.exists():
            result.records = json.loads(process.feed.read_bytes())
        return result

    def scrapy(self, *words, env=None):
        return self.finish(self.start(*words, env=env))

    def start_crawl(self, server=None, *words, spider="yelp", settings=None, env=None, **arguments):
        """A new run searches the practice city for coffee, unless told otherwise."""
        run = arguments.setdefault("run", uuid.uuid4().hex)
        named = arguments.keys() & {"searches", "businesses", "path", "file", "offline"}
        if not (named or self.report(run)):
            arguments = {"place": PLACE, "query": "coffee"} | arguments
        env = dict(env or {})
        if server:
            env |= {"YELP_WEB_URL": server.url, "YELP_API_URL": server.url}
        if arguments.get("source") == "api":
            env.setdefault("YELP_API_KEY", KEY)
        feed = None if {"-o", "-O"} & set(words) else self.folder / f"{uuid.uuid4().hex}.json"
        process = self.start(
            "crawl",
            spider,
            *pairs("-a", {name: value for name, value in arguments.items() if value is not None}),
            *pairs("-s", FAST | (settings or {})),
            *(["-O", feed] if feed else []),
            *words,
            env=env,
        )
        process.run, process.feed = run, feed
        return process

    def crawl(self, *args, **kwargs):
        result = self.finish(self.start_crawl(*args, **kwargs))
        assert "Traceback" not in result.log, result.log
        return result

    def estimate(self, server, *words, env=None, **arguments):
        arguments = {"place": PLACE, "query": "coffee"} | arguments
        env = {"YELP_WEB_URL": server.url, "YELP_API_URL": server.url, "YELP_API_KEY": KEY} | (
            env or {}
        )
        given = {name: value for name, value in arguments.items() if value is not None}
        return self.scrapy("estimate", *pairs("-a", given), *pairs("-s", FAST), *words, env=env)

    def report(self, run):
        path = self.data / "runs" / run / "report.json"
        return json.loads(path.read_bytes()) if path.exists() else None

    @property
    def store(self):
        self._store = self._store or open_store(self.mongo_uri, None, self.data)
        return self._store

    def stored(self, table="businesses"):
        return {document["_id"]: document for document in self.store.driver.scan(table)}

    def changes(self, *run):
        found = self.scrapy("changes", *run, "--json").json
        return {(c["kind"], c["id"], c["field"], repr(c["old"]), repr(c["new"])) for c in found}

    @contextmanager
    def database(self):
        """The MongoDB database, as another program would open it."""
        from pymongo import MongoClient

        with MongoClient(self.mongo_uri) as client:
            yield client.get_database()

    def close(self):
        if self._store:
            self._store.driver.close()


SHIFTED_CLOCK = """
import datetime, msgspec
real = datetime.datetime
class AnyDatetime(type):
    def __instancecheck__(cls, value):
        return isinstance(value, real)
class Shifted(real, metaclass=AnyDatetime):
    @classmethod
    def now(cls, tz=None):
        return super().now(tz) + datetime.timedelta(seconds={seconds})
datetime.datetime = Shifted
"""


def shifted_clock(user, **shift):
    """The environment of a process whose clock is off by this much."""
    seconds = timedelta(**shift).total_seconds()
    folder = user.folder / f"clock{seconds}"
    folder.mkdir(exist_ok=True)
    (folder / "sitecustomize.py").write_text(SHIFTED_CLOCK.format(seconds=seconds))
    return {"PYTHONPATH": str(folder)}


def searches_file(user, *rows):
    columns = list(dict.fromkeys(name for row in rows for name in row))
    lines = [columns, *([str(row.get(name, "")) for name in columns] for row in rows)]
    file = user.folder / "searches.tsv"
    file.write_text("\n".join(map("\t".join, lines)))
    return file


def timeless(records):
    """Records or documents without what depends on when they were fetched."""
    times = {
        "scraped_at",
        "first_seen",
        "last_seen",
        "said",
        "digest",
        "details",
        "reviewed",
        "kept",
    }
    records = records.values() if isinstance(records, dict) else records
    kept = [{k: v for k, v in record.items() if k not in times} for record in records]
    return sorted(kept, key=lambda record: record["id"])


def ids(shops):
    return {shop.id for shop in shops}


def pages(server):
    """The visits that were not for robots.txt."""
    return [visit for visit in server.visits if visit.path != "/robots.txt"]


def business_visits(server):
    """The visits for details and reviews."""
    return [visit for visit in pages(server) if not visit.path.endswith("/search")]


def by_name(server):
    """The visits that searched by the place's name, rather than on the map."""
    searches = [visit for visit in server.visits if visit.path.endswith("/search")]
    return [visit for visit in searches if not visit.query.keys() & {"l", "latitude"}]
