"""Details, reviews, and fetching businesses by name."""

import json
from dataclasses import replace
from urllib.parse import unquote

import pytest

from tests.harness import business_visits, ids, timeless
from yelpscrape.items import REVIEW_FIELDS
from yelpscrape.practice import api
from yelpscrape.practice.city import invent_city, invent_review, invent_shop
from yelpscrape.practice.http import Reply


def test_a_listing_is_kept_when_its_details_fail(user, yelp, source):
    server = yelp(5)
    shell = server.shops[2]
    empty = Reply(f'<html><meta name="yelp-biz-id" content="{shell.id}"></html>'.encode())
    reply = empty if source == "web" else api.error(500, "INTERNAL_ERROR")
    server.site.intercept = lambda v: reply if v.path.endswith((shell.alias, shell.id)) else None
    result = user.crawl(server, source=source, details="true")
    assert (result.outcome, len(result.records)) == ((1, "partial"), 5)
    assert {key for key, record in result.by_id.items() if not record["is_claimed"]} == {shell.id}
    assert result.by_id[shell.id]["rating"] == shell.rating
    [failure] = result.report["failures"]
    assert unquote(failure["url"]).endswith((shell.alias, shell.id))


def test_a_moved_business_and_two_of_one_name(any_user, yelp, source):
    server = yelp(3)
    a, d, e = server.shops
    e.name = d.name
    b = invent_shop("b", None, "Elsewhere")
    server.shops.append(b)
    server.site.reindex()
    server.site.moved = {a.id: b, a.alias: b}
    server.site.arrange = lambda _, shops: [shop for shop in shops if shop is not b]
    result = any_user.crawl(server, source=source, details="true")
    assert (result.outcome, result.by_id.keys()) == ((0, "complete"), ids([b, d, e]))
    stored = any_user.stored()
    assert (stored[a.id]["moved_to"], stored[a.id]["name"]) == (b.id, a.name)
    assert (stored[b.id]["name"], stored[b.id]["latitude"]) == (b.name, None)
    assert any_user.changes() == {("moved", a.id, "id", repr(a.id), repr(b.id))}


def test_businesses_by_url_alias_and_id(user, yelp, source):
    server = yelp(4)
    one, two, three, gone = server.shops
    user.crawl(server, source=source, details="true")
    two.is_closed, server.site.moved, server.visits = True, {gone.alias: three}, []
    typed = f"https://www.yelp.com/biz/{one.alias}?osq=x,{one.id},{two.id},{gone.alias},no-such"
    result = user.crawl(server, source=source, businesses=typed)
    assert result.outcome == (1, "partial")
    assert sorted(record["id"] for record in result.records) == sorted(ids([one, two, three]))
    assert [failure["status"] for failure in result.report["failures"]] == [404]
    assert not any("search" in visit.path for visit in server.visits)
    assert {change[:2] for change in user.changes()} == {("closed", two.id), ("moved", gone.id)}


def test_reviews_are_stored_once_with_replies_and_no_authors(any_user, yelp):
    server = yelp(3)
    for shop, count in zip(server.shops, (40, 7, 0), strict=True):
        shop.review_count = count
    any_user.crawl(server, reviews=25)
    assert len(business_visits(server)) == 3 + 1
    result = any_user.crawl(server, reviews=25, source="api")
    assert result.outcome == (0, "complete")
    assert all("text" not in record for record in result.records)

    stored = any_user.stored("reviews")
    wanted = [invent_review(s, n) for s in server.shops for n in range(min(s.review_count, 25))]
    assert {key: (r["text"], r["reply_text"]) for key, r in stored.items()} == {
        review.id: (review.text, review.reply) for review in wanted
    }, "the API's excerpts leave the whole texts alone"
    assert all(review.keys() >= set(REVIEW_FIELDS) for review in stored.values())
    assert "Invented Author" not in str(stored)


def test_no_reviews_is_said_once_and_costs_nothing_more(user, yelp, source):
    server = yelp(12, has_reviews=False)
    result = user.crawl(server, source=source, reviews=30, run="r")
    assert (result.outcome, len(result.records)) == ((0, "complete"), 12)
    [note] = result.report["notes"]
    assert "review" in note and result.log.count(note) == 1
    assert len(business_visits(server)) == {"web": 12, "api": 3}[source]
    assert user.crawl(run="r", offline="true").report["notes"] == [note]


def test_a_weekly_run_reuses_details_and_lists_what_was_planted(any_user, yelp, source, tmp_path):
    city = invent_city(200)
    server = yelp(city)
    weekly = {"source": source, "details": "true", "max_age": "30d"}
    first = any_user.crawl(server, **weekly)
    rated, renamed, gone = city.shops[0], city.shops[1], city.shops.pop()
    old_rating, old_name = rated.rating, renamed.name
    rated.rating, renamed.name = 1.1, "A New Name"
    new = [invent_shop(f"new-{n}", city.centre, city.name) for n in range(4)]
    city.shops += new
    server.site.reindex()

    second = any_user.crawl(server, run="second", **weekly)
    assert second.outcome == (0, "complete")
    assert second.report["requests"] * 5 <= first.report["requests"]
    assert any_user.changes() == {
        *(("new", shop.id, None, "None", "None") for shop in new),
        ("changed", rated.id, "rating", repr(old_rating), "1.1"),
        ("changed", renamed.id, "name", repr(old_name), "'A New Name'"),
        ("not_seen", gone.id, None, "None", "None"),
    }
    fetched_anew = any_user.crawl(server, source=source, details="true")
    assert timeless(second.records) == timeless(fetched_anew.records)

    into_empty_store = {"MONGO_URI": ""} if any_user.mongo_uri else {}
    replay = any_user.crawl(run="second", offline="true", env=into_empty_store)
    assert (replay.outcome, replay.by_id) == ((0, "complete"), second.by_id)


def test_details_are_not_reused_when_too_old_or_from_the_other_source(user, yelp):
    server = yelp(3)
    user.crawl(server, source="api", details="true")
    for max_age in ("30d", "0.001s"):
        server.visits.clear()
        user.crawl(server, details="true", max_age=max_age)
        assert len(business_visits(server)) == 3


def test_a_position_from_the_details_is_held_against_the_box(user, yelp):
    server = yelp(4)
    far = server.shops[0]
    server.shops[0] = replace(far, serves=far.position, position=far.position.shifted(90_000, 0))
    server.site.reindex()
    result = user.crawl(server, details="true", bbox=",".join(map(str, server.city.bounds)))
    assert (result.by_id.keys(), result.report["searches"][0]["outside"]) == (
        ids(server.shops[1:]),
        1,
    )


@pytest.mark.parametrize(
    ("source", "reply"),
    [
        ("web", Reply(b"", 404)),
        ("api", api.error(404, "BUSINESS_NOT_FOUND")),
        ("api", api.error(403, "BUSINESS_UNAVAILABLE")),
    ],
)
def test_withheld_details_are_yelps_final_word(user, yelp, source, reply):
    server = yelp(5)
    names = tuple(name for shop in server.shops[:2] for name in (shop.alias, shop.id))
    server.site.intercept = lambda visit: reply if visit.path.endswith(names) else None
    result = user.crawl(server, source=source, details="true", run="r")
    assert (result.outcome, len(result.records)) == ((0, "complete"), 5)
    assert result.report["notes"][-1].startswith("for 2 businesses, Yelp has no page")
    assert user.crawl(server, source=source, run="r").report["requests"] == 0


def test_details_withheld_for_everyone_are_a_fault(user, yelp):
    server = yelp(12, intercept=lambda v: Reply(b"", 404) if v.path.startswith("/biz") else None)
    assert user.crawl(server, details="true", run="r").outcome == (1, "partial")
    server.site.intercept = lambda _: None
    assert all(record["is_claimed"] for record in user.crawl(server, run="r").records)


def test_a_page_with_only_its_summary_is_asked_for_again_and_reported(user, yelp):
    server = yelp(3)
    shop = server.shops[0]
    summary = {"name": shop.name, "address": {}, "telephone": "+15125550188"}
    page = f"""<html><meta name="yelp-biz-id" content="{shop.id}">
        <script type="application/ld+json">{json.dumps(summary)}</script></html>"""
    server.site.intercept = lambda v: Reply(page.encode()) if v.path.endswith(shop.alias) else None
    result = user.crawl(server, details="true", max_age="1d", run="r")
    assert result.outcome == (1, "partial")
    assert "incomplete" in result.report["cause"]
    assert result.by_id[shop.id]["phone"] == "+15125550188"
    assert len(business_visits(server)) == 3 + 1
    assert user.crawl(run="r", offline="true").outcome == (1, "partial")

    server.site.intercept, server.visits = lambda _: None, []
    assert user.crawl(server, details="true", max_age="1d").by_id[shop.id]["is_claimed"]
    assert user.crawl(server, run="r").outcome == (0, "complete")
    assert len(business_visits(server)) == 2


@pytest.mark.parametrize(
    "reply", [Reply.of_json({"reviews": [], "total": 4}), api.error(404, "NOT_FOUND")]
)
def test_one_businesss_reviews_do_not_decide_for_the_others(user, yelp, reply):
    server = yelp(6)
    first = max(server.shops, key=lambda shop: shop.review_count)
    server.site.intercept = lambda v: reply if v.path.endswith(f"{first.id}/reviews") else None
    result = user.crawl(server, source="api", reviews=3)
    assert result.outcome == (0, "complete")
    reviewed = {review["business_id"] for review in user.stored("reviews").values()}
    assert reviewed == ids(server.shops) - {first.id}
    [note] = result.report["notes"]
    assert note.startswith("for 1 business,") and "plan" not in note


@pytest.mark.parametrize("status", [401, 403])
def test_a_refusal_of_reviews_alone_is_the_plan(user, yelp, status):
    refusal = api.error(status, "UNAUTHORIZED_ACCESS_TOKEN")
    server = yelp(9, intercept=lambda v: refusal if v.path.endswith("/reviews") else None)
    result = user.crawl(server, source="api", reviews=3)
    assert (result.outcome, len(result.records)) == ((0, "complete"), 9)
    assert result.report["notes"] == ["this API plan gives no reviews, so no more were asked for"]

    server.site.intercept = lambda v: None if v.path.endswith("/search") else refusal
    assert user.crawl(server, source="api", reviews=3, run="r").outcome == (1, "refused")
    server.site.intercept = lambda _: None
    assert user.crawl(server, source="api", run="r").report["figures"]["reviews"] == 27


def test_review_pages_that_repeat_are_not_all_the_reviews(user, yelp):
    server = yelp(1)
    server.shops[0].review_count = 40
    server.site.intercept = lambda v: v.query.clear() if v.path.startswith("/biz") else None
    assert user.crawl(server, reviews=30, run="r").outcome == (1, "partial")
    server.site.intercept = lambda _: None
    assert user.crawl(server, run="r").report["figures"]["reviews"] == 30


def test_attributes_keep_objects_and_lists_but_nothing_of_the_owner(any_user, yelp):
    kept = {"business_parking": {"lot": True, "valet": None}, "tags": ["a", 1], "wi_fi": "free"}
    left_out = {"about_this_biz_bio": "Mine", "about_this_biz_bio_first_name": "Owner", "x": None}
    server = yelp(1)
    attributes = kept | left_out | {"$where": 1, "business_url": "https://gym.example"}
    body = api.business(server.shops[0]) | {"attributes": attributes}
    server.site.intercept = lambda _: Reply.of_json(body)
    result = any_user.crawl(server, source="api", businesses=body["id"])
    [record] = result.records
    assert (record["attributes"], record["website"]) == (kept, "https://gym.example")
    assert (result.code, result.report["dropped_fields"]) == (0, {"attributes": 1})
    any_user.scrapy("export", any_user.folder / "all.csv")
    assert "business_parking: (lot: yes" in (any_user.folder / "all.csv").read_text()
