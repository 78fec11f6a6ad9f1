"""Damage heals, or is named while the rest is served."""

import json
import resource
import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.harness import ids, wait_until


def execute(path, statement, *values):
    with closing(sqlite3.connect(path)) as database, database:
        assert database.execute(statement, values).rowcount


@pytest.mark.parametrize(
    "damage", ["body = substr(body, 1, 40)", "body = NULL", "headers = '{'", "fetched_at = 'x'"]
)
def test_a_damaged_response_is_fetched_again(user, yelp, damage):
    server = yelp(120)
    user.crawl(server, source="api", run="r")
    archive = user.data / "runs" / "r" / "archive.sqlite"
    execute(archive, f"UPDATE responses SET {damage} WHERE address LIKE '%offset=50'")
    assert user.crawl(run="r", offline="true").outcome == (1, "partial")
    result = user.crawl(server, source="api", run="r")
    assert (result.outcome, result.report["requests"]) == ((0, "complete"), 1)
    assert result.by_id.keys() == ids(server.shops)


def test_damaged_runs_are_named_and_the_rest_are_served(user, yelp):
    server, runs = yelp(3), user.data / "runs"
    for run in ("corrupt", "empty", "r"):
        user.crawl(server, source="api", run=run)
    (runs / "corrupt" / "archive.sqlite").write_bytes(b"not a database" * 99)
    (runs / "empty" / "report.json").write_text("")
    shutil.copytree(runs / "r", runs / "r copy")

    listed = user.scrapy("runs", "--json")
    assert [report["run"] for report in listed.json] == ["r", "empty", "corrupt"]
    changes = user.scrapy("changes")
    assert changes.out == "Run r found no change\n"
    [line] = user.crawl(server, source="api", run="corrupt").log.splitlines()
    assert "is damaged" in line and "delete that file" in line
    pruned = user.scrapy("prune", "--older-than", "0")
    assert pruned.out.startswith("Deleted 6 responses")
    assert "corrupt/archive.sqlite is damaged" in pruned.log
    for result in (listed, changes, pruned):
        assert result.code == 1
        assert "r copy" in result.log and "empty/report.json is damaged" in result.log
    assert user.scrapy("verify", "r").code == 0


def damage(user, table, key, field):
    if user.mongo_uri:
        with user.database() as database:
            assert database[table].update_one({"_id": key}, {"$set": {field: 7}}).modified_count
    else:
        text = "{" if table == "businesses" else json.dumps(user.stored(table)[key] | {field: 7})
        execute(user.data / "yelp.sqlite", f"UPDATE {table} SET doc = ? WHERE id = ?", text, key)


def test_damaged_documents_are_named_and_the_rest_are_served(any_user, yelp):
    user, server, out = any_user, yelp(5), any_user.folder / "all.xlsx"
    broken, unseen, rated = (shop.id for shop in server.shops[:3])
    key = user.crawl(server, run="old", details="true").report["searches"][0]["key"]
    server.shops[2].rating = 1.0
    user.crawl(server, run="new")
    damage(user, "businesses", broken, "categories")
    damage(user, "sightings", f"old/{key}/{unseen}", "seen")
    damage(user, "runs", "old", "searches")

    for words, served, named in (
        (["export", out], "Wrote 4 businesses", broken),
        (["changes", "new"], rated, unseen),
        (["verify", "new"], broken, "1 mismatch"),
        (["runs"], "new", "runs/old"),
        (["prune", "--older-than", "9d", "--records"], "Deleted 0", broken),
    ):
        result = user.scrapy(*words)
        assert (result.code, served in result.out, named in result.log) == (1, True, True), words
        assert unseen not in result.out and "Traceback" not in result.log
    assert user.crawl(server).outcome == (0, "complete")
    assert user.stored()[broken]["postal_code"], "it is rebuilt from its sightings"
    assert user.scrapy("export", out).code == 0


@pytest.mark.parametrize("visits", [3, 25])
def test_a_full_disk_gives_the_summary_and_the_resume_command(user, yelp, visits):
    server = yelp(900)
    user.forked = False
    settings = {"DOWNLOAD_DELAY": 0.02, "YELP_STORE_WAIT_SECONDS": 0}
    process = user.start_crawl(server, source="api", run="r", settings=settings)
    wait_until(lambda: len(server.visits) >= visits)
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (0, 0))
    result = user.finish(process)
    assert result.outcome == (1, "interrupted")
    assert "Traceback" not in result.log, result.log
    assert "Free some disk space. Resume with: scrapy crawl yelp -a run=r" in result.log
    assert user.crawl(server, source="api", run="r").by_id.keys() == ids(server.shops)
