"""What the first release stored still opens, whole. freeze.py made the data with that release."""

import csv
import json
import shutil
import sqlite3
import tarfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import bson
import msgspec
import pytest

from tests.formats.freeze import VILLAGE
from tests.harness import ids, pages
from yelpscrape.practice.city import City, invent_shop

FINISHED = ["city", "box", "radius", "ranked", "details", "reused", "searches", "businesses"]


@pytest.fixture(scope="session")
def frozen(tmp_path_factory):
    folder = tmp_path_factory.mktemp("format-1")
    with tarfile.open(Path(__file__).with_name("format-1.tar.xz")) as archive:
        archive.extractall(folder, filter="data")
    return folder


def restore(frozen, user):
    source = frozen / ("mongodb" if user.mongo_uri else "sqlite")
    for name in ("data", "feeds"):
        shutil.copytree(source / name, user.folder / name)
    for file in source.glob("dump/*.bson"):
        documents = bson.decode_all(file.read_bytes())
        user.store.driver.put(file.stem, documents)
    return user


@pytest.fixture
def old_user(frozen, user):
    return restore(frozen, user)


@pytest.fixture
def any_old_user(frozen, any_user):
    return restore(frozen, any_user)


@pytest.fixture
def server(frozen, yelp):
    return yelp(*msgspec.json.decode((frozen / "towns.json").read_bytes(), type=list[City]))


def old_feed(user, run):
    return json.loads((user.folder / "feeds" / f"{run}.json").read_bytes())


def assert_same_records(records, old_records):
    """Equal in every field that format 1 had."""
    kept = {record["id"]: {name: record[name] for name in old_records[0]} for record in records}
    assert kept == {record["id"]: record for record in old_records}


def side_by_side(check, values):
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(check, values))


def test_runs_are_listed_verified_and_exported(any_old_user):
    user, out = any_old_user, any_old_user.folder / "out.json"
    listed = {report["run"]: report for report in user.scrapy("runs", "--json").json}
    assert len(listed) == 22
    for name, report in listed.items():
        old = user.report(name)
        assert report["figures"] == old["figures"]
        assert report.keys() >= old.keys()
        assert report["searches"][0].keys() >= old["searches"][0].keys()
    for run in ("api-city", "web-details", "web-city-stopped", "saved"):
        assert user.scrapy("verify", run).out.startswith("Verified")
    assert user.scrapy("export", out, "--run", "api-details").code == 0
    assert_same_records(json.loads(out.read_bytes()), old_feed(user, "api-details"))
    assert user.scrapy("export", out).code == 0
    assert {record["id"] for record in json.loads(out.read_bytes())} == user.stored().keys()
    assert user.scrapy("export", out, "--reviews").code == 0
    assert len(json.loads(out.read_bytes())) == len(user.stored("reviews")) > 20
    assert user.scrapy("report", "api-city").code == 0


def test_damage_to_an_old_record_is_still_noticed(old_user):
    key = old_feed(old_user, "api-city")[0]["id"]
    old_user.store.driver.put("businesses", [old_user.stored()[key] | {"name": "Changed"}])
    assert old_user.scrapy("verify", "api-city").out == f"business {key} was altered\n"


def test_finished_runs_replay_offline(old_user, source):
    def replay(run):
        outcome = old_user.report(run)["outcome"]
        spider = old_user.report(run)["spider"]
        result = old_user.crawl(spider=spider, run=run, offline="true")
        assert result.outcome == (0, outcome), result.log
        assert_same_records(result.records, old_feed(old_user, run))

    side_by_side(replay, [f"{source}-{name}" for name in FINISHED] + ["saved"] * (source == "web"))
    assert old_user.scrapy("verify", f"{source}-ranked").code == 0


def test_a_finished_run_resumes_without_a_request(old_user, server):
    result = old_user.crawl(server, run="api-city", source="api")
    assert (result.outcome, server.visits) == ((0, "complete"), [])


@pytest.mark.parametrize("kind", ["city", "details"])
def test_a_resume_pays_for_no_archived_page_again(old_user, server, source, kind):
    run = f"{source}-{kind}-stopped"
    with closing(sqlite3.connect(old_user.data / "runs" / run / "archive.sqlite")) as archive:
        paid = {address for (address,) in archive.execute("SELECT address FROM responses")}
    result = old_user.crawl(server, run=run, source=source)
    assert result.outcome == (0, "complete")
    assert not paid & {visit.target for visit in pages(server)}
    assert result.report["replayed"] >= len(paid - {"/robots.txt"})
    town = server.site.cities[kind == "details"]
    assert result.by_id.keys() >= ids(shop for shop in town.shops if shop.city == town.name)


def test_changes_go_on_across_the_upgrade(any_old_user, server):
    source = "api" if any_old_user.mongo_uri else "web"
    rated, gone = server.shops[0], server.shops.pop(1)
    old_rating, rated.rating = rated.rating, 1.1
    opened = invent_shop("opened", gone.position, gone.city)
    server.shops.append(opened)
    server.site.reindex()
    result = any_old_user.crawl(server, source=source, query=f"{source} coffee")
    assert result.outcome == (0, "complete")
    assert any_old_user.changes() == {
        ("new", opened.id, None, "None", "None"),
        ("changed", rated.id, "rating", repr(old_rating), "1.1"),
        ("not_seen", gone.id, None, "None", "None"),
    }
    assert any_old_user.scrapy("verify", f"{source}-city").code == 0
    history = any_old_user.scrapy("history", f"--id={rated.id}", "--json").json
    assert [point["rating"] for point in (history[0], history[-1])] == [old_rating, 1.1]


def test_old_details_are_reused(old_user, server):
    result = old_user.crawl(server, place=VILLAGE, details="true", max_age="36500d")
    assert result.outcome == (0, "complete")
    assert all(record["postal_code"] for record in result.records)
    assert not any(visit.path.startswith("/biz/") for visit in server.visits)


def test_adding_to_an_old_csv_keeps_its_columns(old_user, server):
    table = old_user.folder / "feeds" / "table.csv"
    before = table.read_bytes()
    assert old_user.crawl(server, "-o", table, place=VILLAGE, query="soup").code == 0
    with table.open(encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    assert table.read_bytes().startswith(before)
    assert [len(row) for row in rows] == [len(header)] * 28
    assert sorted(row[:-1] for row in rows[:14]) == sorted(row[:-1] for row in rows[14:])
