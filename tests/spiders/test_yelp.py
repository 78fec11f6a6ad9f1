"""A search, from its arguments to the feed and the store."""

import gzip
import json
from datetime import datetime

import pytest

from tests.harness import PLACE, ids, pages, timeless
from yelpscrape import __version__
from yelpscrape.items import FIELDS
from yelpscrape.practice import api, web
from yelpscrape.practice.city import DAY, invent_city
from yelpscrape.practice.http import Reply


@pytest.mark.parametrize("layout", web.LAYOUTS)
def test_every_layout_gives_the_organic_rows(user, yelp, layout):
    server = yelp(35, layout=layout)
    server.shops[0].name = "Tom & Jerry's <Café> &not"
    server.site.arrange = lambda _, shops: [s for s in shops if s not in server.shops[-2:]]
    result = user.crawl(server)
    assert result.outcome == (0, "complete")
    assert result.by_id.keys() == ids(server.shops[:-2]), "the last two appear only as ads"
    assert result.by_id[server.shops[0].id]["name"] == server.shops[0].name
    assert all(tuple(record) == FIELDS for record in result.records)
    assert {visit.path for visit in server.visits} == {"/robots.txt", "/search"}
    assert len(pages(server)) <= 4 + 1 + 2, "four pages, one box, and two probes"


def test_both_sources_give_the_same_business(user, yelp):
    server = yelp(1)
    shop = server.shops[0]
    shop.street, shop.price, shop.phone = ["1 Otter St", "Suite 2"], 2, "+15125550123"
    [from_web] = user.crawl(server, details="true").records
    [from_api] = user.crawl(server, details="true", source="api").records
    one_sided = {"website", "timezone", "attributes", "transactions", "source", "scraped_at"}
    assert {name for name in FIELDS if from_web[name] != from_api[name]} <= one_sided
    assert from_api["street"] == "1 Otter St, Suite 2"
    assert from_api["url"] == f"https://www.yelp.com/biz/{shop.alias}"
    assert (from_api["phone"], from_api["price"]) == ("+15125550123", "$$")


def test_a_mongodb_document_has_dates_and_a_location(mongo_user, yelp):
    from pymongo import MongoClient

    server = yelp(3)
    run = mongo_user.crawl(server, source="api").report["run"]
    latitude, longitude = server.shops[0].position
    near = {"$near": {"$geometry": {"type": "Point", "coordinates": [longitude, latitude]}}}
    with MongoClient(mongo_user.mongo_uri) as client:
        document = client.get_database().businesses.find_one({"location": near})
        record = client.get_database().runs.find_one({"run": run})
    assert document["_id"] == server.shops[0].id
    assert document.keys() >= set(FIELDS)
    assert isinstance(document["first_seen"], datetime)
    assert [(s["place"], s["query"]) for s in document["searches"]] == [(PLACE, "coffee")]
    assert (record["outcome"], record["businesses"], record["requests"]) == ("complete", 3, 3)


def test_an_unreadable_page_is_not_a_run_of_zero(user, yelp):
    city = invent_city(2)
    only_ads = web.search_page(city, [], city.shops, 0, 57, "2026-10")
    for body in (only_ads, b"<html><ul><li>A layout of the future</li></ul></html>"):
        server = yelp(intercept=lambda v, body=body: Reply(body) if v.path == "/search" else None)
        result = user.crawl(server)
        assert result.outcome == (1, "partial")
        [failure] = result.report["failures"]
        assert failure["cause"].startswith("unreadable")
        assert failure["body"] in result.log
        kept = user.scrapy("runs", result.report["run"], "--body", failure["url"])
        assert kept.out == body.decode()


def test_zero_results_count_when_yelp_says_so(user, yelp, source):
    result = user.crawl(yelp(arrange=lambda *_: []), source=source)
    assert (result.outcome, result.records) == ((0, "complete"), [])


def test_a_total_without_rows_is_not_a_run_of_zero(user, yelp):
    server = yelp(intercept=lambda _: Reply.of_json({"businesses": [], "total": 57}))
    assert user.crawl(server, source="api").outcome == (1, "partial")


def test_a_site_that_ignores_the_offset_is_not_complete(user, yelp):
    server = yelp(35)
    server.site.intercept = lambda visit: visit.query.update(start="0")
    assert user.crawl(server).outcome == (1, "partial")


def test_optional_fields_may_be_missing_or_bad(user, yelp, source):
    server = yelp(3, layout="2025")
    bare, odd, _ = server.shops
    bare.phone, bare.price, bare.rating, odd.phone = None, 0, 0.0, "call us"
    result = user.crawl(server, source=source)
    assert (result.outcome, len(result.records)) == ((0, "complete"), 3)
    assert [result.by_id[bare.id][name] for name in ("phone", "price", "rating")] == [None] * 3
    assert result.by_id[odd.id]["phone"] is None
    assert result.report["dropped_fields"] == {"phone": 1}


def test_a_rejected_record_is_reported_with_its_reason(user, yelp, source):
    server = yelp(9)
    server.shops[0].name, server.shops[1].id = "", "too-short"
    result = user.crawl(server, source=source)
    assert (result.outcome, len(result.records)) == ((1, "partial"), 7)
    assert {failure["cause"] for failure in result.report["failures"]} == {
        "rejected record: it has no name",
        "rejected record: its id is not valid",
    }


def test_hours_keep_every_span(user, yelp, source):
    server = yelp(2)
    server.shops[0].hours = [(660, 840), (1020, DAY + 60), (2 * DAY, 3 * DAY), (9960, 7 * DAY + 60)]
    server.shops[1].hours = None
    records = user.crawl(server, source=source).by_id
    assert [tuple(span.values()) for span in records[server.shops[0].id]["hours"]] == [
        ("Mon", "11:00", "14:00"),
        ("Mon", "17:00", "01:00"),
        ("Wed", "00:00", "00:00"),
        ("Sun", "22:00", "01:00"),
    ]
    assert records[server.shops[1].id]["hours"] is None


def test_the_meanings_of_closed_stay_apart(user, yelp, source):
    server = yelp(3)
    for_good, until_march, for_the_night = server.shops
    for_good.is_closed, until_march.closed_until = True, "2027-03-01"
    for_the_night.hours = [(0, 1)]
    records = user.crawl(server, source=source, details="true").by_id
    states = [(records[s.id]["is_closed"], records[s.id]["closed_until"]) for s in server.shops]
    assert states == [(True, None), (False, "2027-03-01"), (False, None)]


def test_the_wrong_town_is_refused(any_user, yelp, source):
    city = invent_city(12, name="Portland")
    city.state = "OR"
    for shop in city.shops:
        shop.state = "OR"
    result = any_user.crawl(yelp(city), source=source, place="Portland, ME")
    assert result.outcome == (1, "refused")
    assert "Portland, OR" in result.report["cause"]
    assert not any_user.stored()


def test_an_unknown_place_is_refused(user, yelp, source):
    assert user.crawl(yelp(), source=source, place="Nowhere").outcome == (1, "refused")


def test_a_category_that_the_api_ignores_is_refused(user, yelp):
    server = yelp(30)
    assert user.crawl(server, source="api", category="cofee").outcome == (1, "refused")
    assert not user.stored()
    result = user.crawl(server, source="api", category="Bakeries", price="1,2")
    wanted = [s for s in server.shops if "bakeries" in dict(s.categories) and s.price in (1, 2)]
    assert result.by_id.keys() == ids(wanted)


def test_typed_text_reaches_the_server_whole(user, yelp, source):
    city = invent_city(2, name="Montréal")
    city.state, city.country = "QC", "CA"
    for shop in city.shops:
        shop.state = "QC"
    server = yelp(city)
    result = user.crawl(server, source=source, place="Montréal, QC", query="Coffee & Tea #1+")
    assert result.outcome == (0, "complete")
    assert {"Montréal, QC", "Coffee & Tea #1+"} <= set(pages(server)[0].query.values())


def test_limit_and_sort_fill_rank(user, yelp, source):
    server = yelp(300)
    result = user.crawl(server, source=source, limit=15, sort="rating")
    best = sorted(server.shops, key=lambda shop: -shop.rating)[:15]
    assert result.outcome == (0, "limited")
    assert [(r["rank"], r["id"]) for r in result.records] == list(
        enumerate((s.id for s in best), 1)
    )
    assert len(pages(server)) == {"web": 2, "api": 1}[source]


def test_a_limit_that_is_not_reached_is_complete(user, yelp):
    assert user.crawl(yelp(20), limit=20).outcome == (0, "complete")


def test_without_splitting_it_stops_at_the_cap(user, yelp):
    server = yelp(300)
    result = user.crawl(server, source="api", split="false")
    assert (result.outcome, len(result.records)) == ((0, "limited"), 240)
    assert sorted(visit.query["limit"] for visit in server.visits) == ["40"] + ["50"] * 4


def test_the_same_search_twice_then_two_at_once(any_user, yelp):
    server = yelp(200)
    any_user.crawl(server, source="api")
    first = any_user.stored()
    any_user.crawl(server, source="api")
    both = [any_user.start_crawl(server, source="api", query=query) for query in ("tea", "cake")]
    assert [any_user.finish(process).outcome for process in both] == [(0, "complete")] * 2
    stored = any_user.stored()
    assert stored.keys() == ids(server.shops)
    for key, document in stored.items():
        assert document["first_seen"] == first[key]["first_seen"] < document["last_seen"]
        assert {search["query"] for search in document["searches"]} == {"coffee", "tea", "cake"}


def test_it_names_itself_and_keeps_a_polite_pace(user, yelp):
    server = yelp(240)
    env = {
        "YELP_CONTACT": "me@example.org",
        "YELP_API_URL": server.url,
        "YELP_API_KEY": "practice" * 16,
    }
    words = ["crawl", "yelp", "-a", f"place={PLACE}", "-a", "query=tea", "-a", "limit=200"]
    result = user.scrapy(*words, env=env)
    times = [visit.at for visit in server.visits]
    assert result.code == 0
    assert times[-1] - times[0] >= 0.2 * (len(times) - 1) > 0
    assert server.visits[0].headers["User-Agent"] == f"yelpscrape/{__version__} (+me@example.org)"
    assert len(result.log.splitlines()) < 10


def test_saved_files_are_merged_and_replayed(user, tmp_path):
    city = invent_city(3)
    folder = tmp_path / "saved pages"
    (folder / "deeper").mkdir(parents=True)
    (folder / "list.HTML").write_bytes(web.search_page(city, city.shops[:2], [], 0, 2, "2026-06"))
    (folder / "deeper" / "one.html.gz").write_bytes(
        gzip.compress(web.business_page(city.shops[0], []))
    )
    (folder / "api.json").write_text(json.dumps(api.business(city.shops[2])), encoding="utf-8-sig")
    (folder / "notes.txt").write_text("not a page")
    result = user.crawl(spider="saved", path=folder, run="s")
    assert result.outcome == (0, "complete")
    assert result.by_id.keys() == ids(city.shops)
    assert result.by_id[city.shops[0].id]["postal_code"] == city.shops[0].postal_code

    folder.rename(tmp_path / "gone")
    assert timeless(user.crawl(spider="saved", run="s", offline="true").records) == timeless(
        result.records
    )

    (tmp_path / "gone" / "cut.html.gz").write_bytes(gzip.compress(b"x" * 999)[:-9])
    broken = user.crawl(spider="saved", path=tmp_path / "gone")
    assert (broken.outcome, len(broken.records)) == ((1, "partial"), 3)
    replay = user.crawl(spider="saved", run=broken.report["run"], offline="true")
    assert (replay.outcome, len(replay.records)) == ((1, "partial"), 3)


def test_the_demo_keeps_to_its_own_store(user):
    folder = user.folder / "demo"
    result = user.scrapy("demo", folder, env={"MONGO_URI": "mongodb://127.0.0.1:1/real"})
    assert result.code == 0, result.log
    assert "invented" in result.out
    assert len(json.loads((folder / "demo.json").read_bytes())) == 421
    for line in result.out.splitlines()[-4:]:
        assert (folder / line.split(maxsplit=1)[1]).stat().st_size
    assert (folder / "demo-matched.csv").read_text().count(",matched,") == 8
    assert not user.data.exists()
