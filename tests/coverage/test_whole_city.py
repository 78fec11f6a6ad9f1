"""Going past the cap, through real crawls."""

import os
import random
import subprocess
from contextlib import suppress

import pytest

from tests.harness import FAST, PLACE, ROOT, SCRAPY, by_name, ids, pairs
from yelpscrape.places.geometry import Box, Circle
from yelpscrape.practice.city import invent_city
from yelpscrape.practice.site import KEY


def test_a_total_that_sticks_at_240(user, yelp, source):
    server = yelp(700, totals="stuck")
    result = user.crawl(server, source=source)
    assert (result.outcome, result.report["failures"]) == ((0, "complete"), [])
    assert len(result.records) == 700
    assert result.by_id.keys() == ids(server.shops)
    [search] = result.report["searches"]
    assert all(Box(**search["area"]).holds(shop.position) for shop in server.shops)
    assert (search["resolved_place"], search["found"], search["total"]) == (PLACE, 700, 240)


def test_300_businesses_at_one_point(user, yelp, source):
    city = invent_city(340)
    for shop in city.shops[:300]:
        shop.position = city.centre
    result = user.crawl(yelp(city, totals="stuck"), source=source)
    assert result.outcome == (1, "partial")
    assert "still capped" in result.report["cause"]
    assert len(result.records) > 330, "other orders and filters reach past the cap"
    for area in result.report["searches"][0]["capped"]:
        bounds = (Circle(**area) if source == "api" else Box(**area)).bounds
        assert max(map(abs, city.centre.offset_to(bounds.centre))) < 50


def test_a_crowd_is_complete_when_an_exact_total_is_reached(user, yelp):
    city = invent_city(260)
    for shop in city.shops:
        shop.position = city.centre
    result = user.crawl(yelp(city), source="api")
    assert (result.outcome, len(result.records)) == ((0, "complete"), 260)


@pytest.mark.parametrize("area", ["radius", "bbox"])
def test_businesses_outside_the_area_are_left_out_and_counted(user, yelp, source, area):
    server = yelp(invent_city(900, far_off=0.03), layout="2022", footprint="wide-square")
    box = Circle(*server.city.centre, 3000).bounds
    typed = "3km" if area == "radius" else ",".join(map(str, box))
    result = user.crawl(server, source=source, **{area: typed})
    shape = Circle(**result.report["searches"][0]["area"]) if area == "radius" else box
    assert max(map(abs, server.city.centre.offset_to(shape.centre))) < 2_000
    inside = [shop for shop in server.shops if shape.holds(shop.position)]
    assert result.outcome == (0, "complete")
    assert result.by_id.keys() == ids(inside) and len(inside) > 240
    assert result.report["searches"][0]["outside"] > 0


def test_a_radius_wider_than_one_api_search(user, yelp):
    city = invent_city(30)
    for n, shop in enumerate(city.shops):
        shop.position = city.centre.shifted(3300 * n, 0)
    result = user.crawl(yelp(city, footprint="circle"), source="api", radius="90km")
    assert (result.outcome, result.by_id.keys()) == ((0, "complete"), ids(city.shops[:28]))


def test_a_limit_above_the_cap_is_exact(user, yelp, source):
    result = user.crawl(yelp(700), source=source, limit=333)
    assert (result.outcome, len(result.records)) == ((0, "limited"), 333)


def test_shifting_ranks_are_asked_for_again_in_another_order(user, yelp, source):
    def shifting(visit, shops):
        if "review_count" in visit.query.values():
            random.Random(visit.target).shuffle(shops)
        return shops

    server = yelp(120, arrange=shifting)
    result = user.crawl(server, source=source)
    assert (result.outcome, result.by_id.keys()) == ((0, "complete"), ids(server.shops))


def test_ranks_that_never_settle_are_not_complete(user, yelp):
    server = yelp(200, arrange=lambda v, shops: random.Random(v.target).sample(shops, len(shops)))
    result = user.crawl(server)
    assert result.outcome == (1, "partial")
    assert len(result.records) < 200


def test_a_total_that_promises_too_much(user, yelp):
    server = yelp(95, totals="overstated")
    result = user.crawl(server, source="api")
    assert (result.outcome, len(result.records)) == ((0, "complete"), 95)
    assert len(by_name(server)) == 6, "three pages, in each of two orders that agree"


def test_an_estimate_comes_early_and_a_terminal_gets_a_live_line(user, yelp):
    server = yelp(700)
    reader, terminal = os.openpty()
    words = pairs("-a", {"place": PLACE, "query": "tea"}) + pairs(
        "-s", FAST | {"DOWNLOAD_DELAY": 0.05}
    )
    env = user.env | {
        "YELP_API_URL": server.url,
        "YELP_API_KEY": KEY,
        "TERM": "xterm",
        "COLUMNS": "160",
    }
    shown = b""
    with subprocess.Popen([SCRAPY, "crawl", "yelp", *words], cwd=ROOT, env=env, stderr=terminal):
        os.close(terminal)
        with suppress(OSError):
            while chunk := os.read(reader, 65536):
                shown += chunk
    os.close(reader)
    assert b"probably over 700 businesses, in 38 requests" in shown
    assert b"quota left 4,969, about 0:00:" in shown
    assert b"is complete" in shown


@pytest.mark.parametrize(("source", "radius"), [("web", None), ("api", None), ("api", "20km")])
def test_a_map_that_returns_nothing_is_not_a_complete_city(user, yelp, source, radius):
    def only_by_name(visit, shops):
        return [] if visit.query.keys() & {"l", "latitude"} else shops

    result = user.crawl(yelp(500, arrange=only_by_name), source=source, radius=radius)
    assert result.outcome == (1, "partial")
    assert len(result.records) >= 240, "what the name lists is kept"
    assert ("no map cell" if source == "web" else "contradict") in result.report["cause"]
