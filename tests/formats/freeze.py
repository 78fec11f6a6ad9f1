"""Freezes what a release stores. From a checkout of that release, with `mongod` on PATH:

    PYTHONPATH=. python PATH/TO/freeze.py OUT.tar.xz

For each store the file holds a data folder, each run's feed, and a CSV feed. It also holds a dump
of the MongoDB database, and the invented towns, so that a later release can resume the runs.
"""

import sys
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory

import bson
import msgspec
from pymongo import MongoClient

from tests.harness import Mongod, Workspace
from yelpscrape.practice import api, web
from yelpscrape.practice.city import invent_city, invent_review
from yelpscrape.practice.site import PracticeYelp

VILLAGE = "Quillmoor, TX"


def towns():
    city = invent_city(420, seed=21, suburbs=200, far_off=0.03)
    village = invent_city(14, seed=22, name="Quillmoor", centre=city.centre.shifted(900_000, 0))
    return city, village


def save_pages(village, folder):
    folder.mkdir()
    one, two, three = village.shops[:3]
    listing = web.search_page(village, [one, two], [], 0, 2, "2026-06")
    (folder / "listing.html").write_bytes(listing)
    (folder / "business.html").write_bytes(web.business_page(one, [invent_review(one, 0)]))
    (folder / "api.json").write_bytes(msgspec.json.encode(api.business(three, detailed=True)))


def runs(city, village, folder):
    """Each run's name and arguments. One with `max_requests` is left interrupted."""
    save_pages(village, folder / "pages")
    yield "saved", {"spider": "saved", "path": folder / "pages"}
    searches = folder / "searches.tsv"
    searches.write_text(f"place\tquery\tdetails\n{VILLAGE}\tcake\n{VILLAGE}\tpie\ttrue\n")
    deep = {"place": VILLAGE, "details": "true"}
    for source, budget in (("api", 7), ("web", 20)):
        jobs = {
            "city": {"query": f"{source} coffee"},
            "city-stopped": {"query": f"{source} tea", "max_requests": budget},
            "box": {"query": "buns", "bbox": ",".join(map(str, city.bounds))},
            "radius": {"query": "rolls", "radius": "3km", "price": "1,2,3"},
            "ranked": {"query": "toast", "limit": 15, "sort": "rating"},
            "details": {**deep, "reviews": 2},
            "details-stopped": {**deep, "query": "juice", "max_requests": 8},
            "reused": {**deep, "max_age": "30d"},
            "searches": {"searches": searches},
            "businesses": {"businesses": f"{village.shops[0].alias},{village.shops[1].id}"},
        }
        for name, arguments in jobs.items():
            yield f"{source}-{name}", {"source": source, **arguments}


def fill(user, server, city, village):
    (user.folder / "feeds").mkdir()
    for name, arguments in runs(city, village, user.folder):
        feed = user.folder / "feeds" / f"{name}.json"
        result = user.crawl(server, "-O", feed, run=name, **arguments)
        assert result.code == ("max_requests" in arguments), result.log
    table = user.folder / "feeds" / "table.csv"
    assert user.crawl(server, "-o", table, run="table", place=VILLAGE, query="soup").code == 0


def dump(uri, folder):
    """One file of BSON documents for each collection, as mongodump writes them."""
    folder.mkdir()
    with MongoClient(uri) as client:
        database = client.get_database()
        for name in database.list_collection_names():
            documents = map(bson.encode, database[name].find())
            (folder / f"{name}.bson").write_bytes(b"".join(documents))


def freeze(out):
    city, village = towns()
    with (
        TemporaryDirectory() as scratch,
        Mongod(Path(scratch, "mongod")) as mongod,
        PracticeYelp([city, village]).serve() as server,
    ):
        root, uri = Path(scratch, "frozen"), mongod.new_uri()
        fill(Workspace(root / "sqlite"), server, city, village)
        fill(Workspace(root / "mongodb", uri), server, city, village)
        dump(uri, root / "mongodb" / "dump")
        (root / "towns.json").write_bytes(msgspec.json.encode([city, village]))
        with tarfile.open(out, "w:xz", preset=9) as archive:
            archive.add(root, ".")


if __name__ == "__main__":
    freeze(sys.argv[1])
