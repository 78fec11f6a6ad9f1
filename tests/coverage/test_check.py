"""Answers that can't all be true give every business, or a partial run that a resume mends."""

from itertools import count

import pytest

from benchmarks import lies
from tests.harness import ids
from tests.towns import named, scatter
from yelpscrape.places.geometry import Point
from yelpscrape.practice import api
from yelpscrape.practice.city import invent_city, invent_shop
from yelpscrape.practice.finder import TOTALS, Covered


@pytest.mark.parametrize("still_given", [0, 3])
def test_a_yelp_that_goes_empty_is_partial_and_a_resume_asks_again(user, yelp, source, still_given):
    calls, answered = count(), {"api": 15, "web": 60}[source]
    city = invent_city(1_500)
    few = city.shops[:still_given]
    server = yelp(city, arrange=lambda _, shops: shops if next(calls) < answered else few)
    result = user.crawl(server, source=source, run="r")
    assert result.outcome == (1, "partial")
    assert "contradict" in result.report["cause"]
    server.site.arrange = lambda _, shops: shops
    result = user.crawl(server, source=source, run="r")
    assert (result.outcome, result.by_id.keys()) == ((0, "complete"), ids(server.shops))


@pytest.mark.parametrize(
    "footprint",
    [
        lambda radius, _matches: Covered(True, 1.5 if radius <= 1_000 else 1.0),
        lambda _radius, matches: Covered(True, 0.8 if matches > 100 else 1.0),
    ],
    ids=["by-radius", "by-density"],
)
def test_a_footprint_that_varies(user, yelp, footprint):
    server = yelp(invent_city(3_270, seed=14), footprint=footprint)
    result = user.crawl(server, source="api")
    assert (result.outcome, result.by_id.keys()) == ((0, "complete"), ids(server.shops))


@pytest.mark.parametrize("size", [120, 900])
def test_a_yelp_that_ignores_the_area_is_soon_found_out(user, yelp, source, size):
    city = invent_city(size, 3)
    server = yelp(city, arrange=lambda _query, _shops: city.shops)
    result = user.crawl(server, source=source, run="r")
    assert result.outcome == (1, "partial")
    assert "far away" in result.report["cause"]
    assert result.by_id.keys() == ids(city.shops[:240])
    assert len(server.visits) < 40
    server.site.arrange = lambda _, shops: shops
    result = user.crawl(server, source=source, run="r")
    assert (result.outcome, result.by_id.keys()) == ((0, "complete"), ids(city.shops))


def test_a_cap_below_240_is_noticed_and_passed(user, yelp, source):
    server = yelp(500, arrange=lambda _query, shops: shops[:100])
    result = user.crawl(server, source=source)
    assert (result.outcome, result.by_id.keys()) == ((0, "complete"), ids(server.shops))


def test_a_rounded_total_does_not_make_two_searches_equal(user, yelp, monkeypatch):
    monkeypatch.setitem(TOTALS, "tens", lambda total: total // 10 * 10 or total)
    name, middle = "Larkspur Falls", Point(30.5, -99.0)
    beyond = scatter(3, middle.shifted(6_000, 0), 200, name)
    for shop in beyond:
        shop.review_count = 1
    server = yelp(
        named(name, middle, 2_000, scatter(120, middle, 1_500, name) + beyond), totals="tens"
    )
    result = user.crawl(server, source="api")
    assert (result.outcome, result.by_id.keys()) == ((0, "complete"), ids(server.shops))


def test_a_full_last_page_is_not_the_last(user, yelp, monkeypatch):
    monkeypatch.setitem(TOTALS, "low", lambda total: min(total, 200))
    server = yelp(205, totals="low")
    result = user.crawl(server, source="api")
    assert (result.outcome, result.by_id.keys()) == ((0, "complete"), ids(server.shops))


def test_a_listing_that_shifts_overnight(user, yelp):
    quota = api.error(429, "ACCESS_LIMIT_REACHED")
    server = yelp(120, intercept=lambda visit: quota if visit.query["offset"] != "0" else None)
    assert user.crawl(server, source="api", run="r").outcome == (1, "interrupted")
    server.shops.remove(max(server.shops, key=lambda shop: shop.review_count))
    opened = invent_shop("opened", server.city.centre, server.city.name)
    opened.review_count = 1
    server.shops.append(opened)
    server.site.reindex()
    server.site.intercept = lambda _: None
    result = user.crawl(server, source="api", run="r")
    assert result.outcome == (0, "complete")
    assert result.by_id.keys() >= ids(server.shops)


@pytest.mark.parametrize("seed", range(len(lies.KINDS)))
def test_no_server_gets_a_bad_run_called_good(seed):
    result = lies.world(seed)
    assert not result.is_wrong, result


@pytest.mark.parametrize("seed", [115, 205, 235, 209, 799, 1069, 4189])
def test_a_web_that_searches_a_part_of_each_box_or_lists_a_part_of_it(seed):
    result = lies.world(seed)
    assert result.kind in ("web, drops rows", "web, smaller boxes", "web, limited reach")
    assert not result.is_wrong, result
