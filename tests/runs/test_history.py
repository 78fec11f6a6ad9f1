"""What changed between runs, and the commands that look after stored runs."""

import pytest

from tests.harness import ids
from yelpscrape.items import timestamp
from yelpscrape.practice.http import Reply
from yelpscrape.runs.prune import prune_archives, prune_records


def test_an_unstable_ranking(any_user, yelp, source):
    server = yelp(4)
    a, b, c, d = server.shops
    server.site.arrange = lambda *_: [a, b, c]
    any_user.crawl(server, source=source)
    assert any_user.changes() == set()
    server.site.arrange = lambda *_: [a, c, c, d]
    result = any_user.crawl(server, source=source)
    assert result.outcome == (0, "complete")
    assert [record["id"] for record in result.records] == [a.id, c.id, d.id]
    stored = any_user.stored()
    assert stored.keys() == ids(server.shops)
    assert not stored[b.id]["is_closed"]
    assert {change[:2] for change in any_user.changes()} == {("new", d.id), ("not_seen", b.id)}


@pytest.mark.parametrize("details", ["false", "true"])
def test_a_thin_response_wipes_nothing(any_user, yelp, source, details):
    server = yelp(1, layout="2025")
    [shop] = server.shops
    shop.rating, shop.phone = 4.1, "+15125550123"
    any_user.crawl(server, source=source, details="true")
    shop.rating, shop.phone, shop.hours = 4.2, None, None
    any_user.crawl(server, source=source, details=details)
    stored = any_user.stored()[shop.id]
    assert (stored["rating"], stored["phone"], bool(stored["hours"])) == (4.2, "+15125550123", True)
    assert any_user.changes() == {("changed", shop.id, "rating", "4.1", "4.2")}
    history = any_user.scrapy("history", shop.alias, "--json").json
    assert [point["rating"] for point in history] == [4.1, 4.2]


def test_yelp_saying_there_is_none_erases(user, yelp):
    server = yelp(1)
    [shop] = server.shops
    shop.website = "https://old.example"
    user.crawl(server, details="true")
    user.crawl(server)
    shop.website = None
    user.crawl(server, details="true")
    assert user.stored()[shop.id]["website"] is None
    assert user.changes() == {("changed", shop.id, "website", "'https://old.example'", "None")}


def test_source_depth_rank_and_order_are_not_changes(user, yelp):
    server = yelp(6)
    server.shops[0].street.append("Suite 2")
    user.crawl(server, source="api")
    for arguments in (
        {},
        {"details": "true"},
        {"sort": "rating", "split": "false"},
        {"source": "api"},
    ):
        for shop in server.shops:
            shop.categories.reverse()
        assert not any(user.crawl(server, **arguments).report["changes"].values())
        stored = user.stored()[server.shops[0].id]
        assert stored["street"].endswith("Suite 2")
        assert all(category["alias"] for category in stored["categories"])


def test_only_a_complete_run_of_the_same_search_marks_not_seen(user, yelp):
    server = yelp(30)
    user.crawl(server)
    user.crawl(server, limit=5)
    assert user.changes() == set()
    server.site.intercept = lambda v: Reply(b"", 500) if v.query.get("start") == "10" else None
    user.crawl(server, settings={"RETRY_TIMES": 0})
    assert user.changes() == set()
    server.site.intercept = lambda _: None
    assert not any(user.crawl(server).report["changes"].values()), "nor are they new again"


@pytest.mark.parametrize("what", ["results", "rating"])
def test_a_collapse_is_partial_until_a_fresh_run_agrees(user, yelp, what):
    server = yelp(200)
    user.crawl(server, source="api")
    if what == "results":
        del server.shops[20:]
        server.site.reindex()
    for shop in server.shops if what == "rating" else ():
        shop.rating = 0.0
    for _ in range(2):
        result = user.crawl(server, source="api", run="collapsed")
        assert result.outcome == (1, "partial")
        assert f"{what} collapsed" in result.report["cause"]
    assert "not_seen" not in {change[0] for change in user.changes()}
    accepted = user.crawl(server, source="api")
    assert accepted.outcome == (0, "complete")
    assert accepted.report["changes"]["not_seen"] == (180 if what == "results" else 0)


def test_verify_names_what_was_deleted_or_altered(any_user, yelp):
    server = yelp(6)
    any_user.crawl(server, run="r", reviews=1)
    server.shops[0].rating = 1.0
    any_user.crawl(server)
    driver, stored = any_user.store.driver, any_user.stored()
    driver.put("businesses", [stored[server.shops[3].id] | {"my_own_note": "fine"}])
    assert any_user.scrapy("verify", "r").code == 0, "later runs and users' own keys are no damage"

    deleted, altered = (shop.id for shop in server.shops[1:3])
    review = next(iter(any_user.stored("reviews")))
    driver.delete("businesses", [deleted])
    driver.delete("reviews", [review])
    driver.put("businesses", [stored[altered] | {"phone": "+15125550000"}])
    result = any_user.scrapy("verify", "r")
    assert result.code == 1
    assert set(result.out.splitlines()) == {
        f"business {deleted} is missing",
        f"business {altered} was altered",
        f"review {review} is missing",
    }
    assert any_user.crawl(run="r", offline="true").code == 0
    assert any_user.scrapy("verify", "r").code == 0
    assert any_user.stored()[altered]["phone"] == stored[altered]["phone"]


def test_runs_lists_and_shows(any_user, yelp):
    assert any_user.scrapy("runs", "--json").json == []
    server = yelp(3)
    any_user.crawl(server, run="good")
    any_user.crawl(server, run="bad", place="Nowhere")
    listed = any_user.scrapy("runs").out.splitlines()
    assert [line.split()[0:4:3] for line in listed[1:]] == [
        ["bad", "refused"],
        ["good", "complete"],
    ]
    assert any_user.scrapy("runs", "good", "--json").json == any_user.report("good")
    for words in (["runs", "nope"], ["verify", "../x"], ["prune", "--older-than", "soon"]):
        result = any_user.scrapy(*words)
        assert (result.code, len(result.log.splitlines())) == (1, 1)


def test_prune_deletes_only_what_is_old_and_asked_for(any_user, yelp):
    server = yelp(3)
    responses = any_user.crawl(server, run="old", reviews=1).report["requests"]
    assert "0 responses" in any_user.scrapy("prune", "--older-than", "30d", "--records").out
    between = timestamp()
    server.shops.pop()
    server.site.reindex()
    any_user.crawl(server, run="new", source="api")

    assert prune_archives(any_user.data, between, False, []).responses == responses
    assert len(any_user.stored()) == 3
    assert "pruned" in any_user.crawl(run="old", offline="true").log
    prune_records(any_user.store, between)
    stored = any_user.stored()
    assert len(stored) == 2 and not any_user.stored("reviews")
    assert all(b["name"] and b["timezone"] is None for b in stored.values()), "old fields go too"
    assert any_user.scrapy("verify", "new").code == 0
    assert "pruned" in any_user.scrapy("verify", "old").log

    assert any_user.scrapy("prune", "--older-than", "0", "--records").code == 0
    left = b"".join(file.read_bytes() for file in any_user.data.rglob("*") if file.is_file())
    assert not any(shop.alias.encode() in left for shop in server.shops)
    assert any_user.report("new")["businesses"] == 2
