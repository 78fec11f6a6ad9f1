"""Each value has the age of its own response, and a change is claimed only against the past."""

import csv
import sqlite3
from contextlib import closing

import pytest

from tests.harness import PLACE, business_visits, ids, searches_file, shifted_clock
from yelpscrape.practice.city import invent_shop
from yelpscrape.practice.http import Reply
from yelpscrape.store.sqlite import _column

NO_RETRIES = {"RETRY_TIMES": 0}


def set_phones(server, phone):
    for shop in server.shops:
        shop.phone = phone


def phones(user):
    return {business["phone"] for business in user.stored().values()}


def test_resuming_mondays_run_leaves_fridays_phones(any_user, yelp):
    server = yelp(30)
    file = searches_file(any_user, {"query": "tea"}, {"query": "cake"})
    monday = {"source": "api", "place": PLACE, "searches": file, "details": "true"}
    set_phones(server, "+15125550101")
    server.site.intercept = lambda v: Reply(b"", 500) if v.query.get("term") == "tea" else None
    assert any_user.crawl(server, run="monday", settings=NO_RETRIES, **monday).code == 1
    set_phones(server, "+15125550105")
    server.site.intercept = lambda _: None
    any_user.crawl(server, run="friday", **monday)
    resumed = any_user.crawl(server, source="api", run="monday")
    assert (resumed.outcome, phones(any_user)) == ((0, "complete"), {"+15125550105"})
    assert "The data is from" in resumed.log
    assert {c[3:] for c in any_user.changes("friday")} == {("'+15125550101'", "'+15125550105'")}


def test_a_run_that_was_resumed_later_is_not_the_past(user, yelp):
    server = yelp(60, intercept=lambda _: Reply(b"", 500))
    user.crawl(server, source="api", run="monday", settings=NO_RETRIES)
    server.site.intercept = lambda _: None
    user.crawl(server, source="api", run="friday")
    server.shops[0].rating = 1.0
    server.shops[-1] = invent_shop("opened", server.city.centre, server.city.name)
    server.site.reindex()
    assert user.crawl(server, source="api", run="monday").outcome == (0, "complete")
    assert user.changes("friday") == set()


def test_each_row_gets_the_depth_that_it_asks_for(user, yelp):
    server = yelp(6)
    rows = [{"query": "tea", "reviews": 2, "details": ""}, {"query": "cake", "details": "true"}]
    result = user.crawl(server, source="api", place=PLACE, searches=searches_file(user, *rows))
    assert [record["is_claimed"] for record in result.records] == [True] * 6
    assert len(user.stored("reviews")) == 12


@pytest.mark.parametrize("radii", [("1km", "2km"), ("2km", "1km")])
def test_each_search_is_as_if_it_ran_alone(user, yelp, radii):
    server = yelp(90)
    search = {"place": PLACE, "query": "tea", "details": "true"}
    alone = [user.crawl(server, radius=radius, **search).records for radius in radii]
    file = searches_file(user, *({"radius": radius} for radius in radii))
    both = user.crawl(server, searches=file, **search)
    assert [search["found"] for search in both.report["searches"]] == list(map(len, alone))
    assert all(record["postal_code"] for record in both.records)


def test_a_limit_is_filled_though_details_reject_some(user, yelp):
    result = user.crawl(yelp(150), limit=30, radius="1500m", details="true")
    assert (result.outcome, len(result.records)) == ((0, "limited"), 30)
    assert result.report["searches"][0]["outside"] > 0


def test_a_clock_that_was_ahead_does_not_freeze_the_store(any_user, yelp):
    server = yelp(5)
    search = {"source": "api", "details": "true", "max_age": "1d"}
    set_phones(server, "+15125550101")
    any_user.crawl(server, run="ahead", env=shifted_clock(any_user, days=2), **search)
    set_phones(server, "+15125550102")
    server.visits.clear()
    result = any_user.crawl(server, run="normal", **search)
    assert (result.outcome, phones(any_user)) == ((0, "complete"), {"+15125550102"})
    assert len(business_visits(server)) == 5
    assert {change[:3:2] for change in any_user.changes()} == {("changed", "phone")}
    assert any_user.crawl(run="ahead", offline="true").code == 0
    assert phones(any_user) == {"+15125550102"}
    assert [any_user.scrapy("verify", run).code for run in ("ahead", "normal")] == [0, 0]


@pytest.mark.parametrize("trial", [{"limit": 20}, {"max_requests": 2}])
def test_a_trial_makes_nobody_new(user, yelp, trial):
    server = yelp(400)
    user.crawl(server, source="api", **trial)
    assert user.crawl(server, source="api").outcome == (0, "complete")
    assert user.changes() == set()


def test_a_schedule_that_reuses_a_name_is_refused(user, yelp):
    server = yelp(5)
    weekly = {"run": "weekly", "place": PLACE, "query": "coffee"}
    user.crawl(server, **weekly)
    soon = user.crawl(server, env=shifted_clock(user, hours=7), **weekly)
    assert (soon.code, soon.report["requests"]) == (0, 0)
    assert f"Nothing was fetched: the data is from {soon.report['data_from'][:10]}" in soon.log
    later = shifted_clock(user, hours=14)
    refused = user.crawl(server, env=later, **weekly)
    assert (refused.code, refused.records) == (1, None)
    assert "new name" in refused.log and "scrapy crawl yelp -a run=weekly" in refused.log
    assert user.crawl(server, env=later, run="weekly").by_id.keys() == ids(server.shops)


def test_prune_names_the_unfinished_runs_that_it_ends(user, yelp):
    server = yelp(400)
    user.crawl(server, source="api", run="done", limit=5)
    user.crawl(server, source="api", run="slow", max_requests=3)
    assert user.scrapy("prune", "--older-than", "0").out.splitlines()[-1].endswith("resumed: slow")
    server.visits.clear()
    result = user.crawl(server, source="api", run="slow")
    assert (result.code, server.visits) == (1, [])
    assert "was pruned" in result.log


def test_a_runs_reviews_are_those_that_it_fetched(user, yelp):
    server, out = yelp(4), user.folder / "reviews.csv"
    for run, reviews in (("deep", 3), ("one", 1), ("none", 0)):
        user.crawl(server, source="api", run=run, reviews=reviews)
    for run, rows in (("none", 0), ("one", 4), ("deep", 12)):
        assert user.scrapy("export", out, "--reviews", "--run", run).code == 0
        assert len(list(csv.DictReader(out.read_text().splitlines()))) == rows


def test_an_alias_is_looked_up_by_an_index(any_user, yelp):
    any_user.crawl(yelp(3), source="api")
    if any_user.mongo_uri:
        with any_user.database() as database:
            assert "IXSCAN" in str(database.businesses.find({"alias": "x"}).explain())
        return
    with closing(sqlite3.connect(any_user.data / "yelp.sqlite")) as database:
        query = f"EXPLAIN QUERY PLAN SELECT 1 FROM businesses WHERE {_column('alias')} IN ('x')"
        assert "USING" in str(database.execute(query).fetchall())
