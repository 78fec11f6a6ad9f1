"""Paying less, and having the most to show for it."""

import random
import time

import pytest

from tests.harness import PLACE, business_visits, ids, pages, searches_file, wait_until
from yelpscrape.practice.city import invent_city


def test_a_repeat_costs_less_and_needs_no_store_to_resume_or_replay(any_user, yelp):
    server = yelp(2_500)
    first = any_user.crawl(server, source="api")
    stopped = any_user.crawl(server, source="api", run="r", max_requests=20)
    any_user.store.driver.delete("maps", any_user.store.driver.ids("maps"))
    repeat = any_user.crawl(server, source="api", run="r")
    assert (stopped.code, repeat.outcome, repeat.by_id.keys()) == (
        1,
        (0, "complete"),
        ids(server.shops),
    )
    assert repeat.report["requests_total"] == 20 + repeat.report["requests"]
    assert repeat.report["requests_total"] < min(first.report["requests"], 1.7 * 2_500 / 50)
    elsewhere = {"MONGO_URI": ""} if any_user.mongo_uri else {}
    assert any_user.crawl(run="r", offline="true", env=elsewhere).by_id == repeat.by_id

    any_user.scrapy("prune", "--older-than", "0", "--records")
    assert not any_user.stored("maps")
    assert any_user.crawl(server, source="api").report["requests"] == first.report["requests"]


def nearly_in_order(visit, shops):
    if "review_count" in visit.query.values():
        shops.sort(key=lambda shop: -shop.review_count * random.Random(shop.id).uniform(0.85, 1.15))
    return shops


@pytest.mark.parametrize(
    ("arrange", "saves"),
    [(nearly_in_order, True), (lambda _, shops: sorted(shops, key=lambda shop: shop.id), False)],
    ids=["nearly-in-order", "order-ignored"],
)
def test_min_reviews_stops_early_and_misses_none(user, yelp, source, arrange, saves):
    server = yelp(invent_city({"api": 3_000, "web": 700}[source]), arrange=arrange)
    result = user.crawl(server, source=source, min_reviews=150)
    wanted = [shop for shop in server.shops if shop.review_count >= 150]
    assert (result.outcome, result.by_id.keys()) == ((0, "complete"), ids(wanted))
    assert (len(pages(server)) < {"api": 55, "web": 45}[source]) == saves


def test_businesses_that_do_not_qualify_cost_no_details(user, yelp, source):
    server = yelp(60)
    result = user.crawl(
        server, source=source, min_rating="4,5", min_reviews=10, details="true", run="r"
    )
    wanted = [shop for shop in server.shops if shop.rating >= 4.5 and shop.review_count >= 10]
    assert (result.by_id.keys(), len(business_visits(server))) == (ids(wanted), len(wanted))
    assert user.crawl(run="r", offline="true").by_id == result.by_id


def test_all_listings_come_before_any_details(user, yelp):
    server = yelp(30)
    file = searches_file(user, *({"query": f"q{number}"} for number in range(9)))
    result = user.crawl(
        server, source="api", place=PLACE, searches=file, details="true", max_requests=32
    )
    assert [search["found"] for search in result.report["searches"]] == [30] * 9
    assert server.visits[-5:] == business_visits(server)


def test_a_spent_endpoint_is_not_called_again(user, yelp):
    def count_down(visit):
        reply = server.site.answer(visit)
        if not visit.path.endswith("search"):
            reply.headers["RateLimit-ResourceRemaining"] = str(4 - len(business_visits(server)))
        return reply

    server, one_by_one = yelp(9, intercept=count_down), {"CONCURRENT_REQUESTS_PER_DOMAIN": 1}
    result = user.crawl(server, source="api", details="true", settings=one_by_one)
    assert (result.outcome, len(business_visits(server))) == ((1, "interrupted"), 4)
    assert "quota for /v3/businesses/{id} is spent" in result.report["cause"]


def test_the_months_calls_count_every_attempt(any_user, yelp):
    server = yelp(400)
    any_user.crawl(server)
    server.visits.clear()
    for _ in range(2):
        any_user.crawl(server, source="api", run="r", max_requests=3)
    server.site.intercept = lambda _: time.sleep(1)
    killed = any_user.start_crawl(server, source="api")
    wait_until(lambda: len(server.visits) == 7)
    killed.kill()
    any_user.finish(killed)
    assert any_user.scrapy("runs").out.splitlines()[-1].endswith(": 7")


def test_crossing_a_threshold_is_neither_new_nor_not_seen(user, yelp):
    server = yelp(30)
    rising, falling = server.shops[:2]
    for rising.rating, falling.rating in ((3.9, 4.1), (4.1, 3.9)):
        assert user.crawl(server, source="api", min_rating=4).code == 0
    assert user.changes() == set()
    assert user.scrapy("export", "-", "--status", "not_seen").out == ""
