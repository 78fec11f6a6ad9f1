"""Filters, categories and locales. Unfiltered results never pass for filtered ones."""

import pytest

from tests.harness import PLACE, ids, pages, searches_file
from yelpscrape.practice import api
from yelpscrape.practice.city import PARENTS, invent_city


def town(size=90):
    city = invent_city(size)
    for number, shop in enumerate(city.shops):
        shop.features = ["outdoor_seating"] * (number % 2) + ["wifi_free"] * bool(number % 3)
        shop.features += ["open_now"] * bool(number % 5)
    return city


def test_filters_narrow_the_search(user, yelp, source):
    server = yelp(town())
    url = (
        f"https://www.yelp.com/search?find_desc=tea&find_loc={PLACE}&attrs=WiFi.free,OutdoorSeating"
    )
    wanted = ids(s for s in server.shops if {"outdoor_seating", "wifi_free"} <= set(s.features))
    for search in (
        {"attributes": "Outdoor Seating,wifi_free"},
        {"url": url, "place": None, "query": None},
    ):
        result = user.crawl(server, source=source, **search)
        assert (result.outcome, result.by_id.keys()) == ((0, "complete"), wanted)


@pytest.mark.parametrize("ignored", ["wifi_free", "open_now"])
def test_a_filter_that_yelp_ignores_refuses_the_search(user, yelp, source, ignored):
    server = yelp(town(600), ignored=frozenset([ignored]))
    result = user.crawl(
        server, source=source, attributes="outdoor_seating,wifi_free", open_now="true"
    )
    assert (result.outcome, user.stored()) == ((1, "refused"), {})
    assert f"ignored the filter {ignored}" in result.report["cause"]


def test_a_filter_that_every_result_of_a_narrow_search_passes(user, yelp):
    city = town()
    for shop in city.shops:
        shop.keywords = ["patio"] * ("outdoor_seating" in shop.features)
    result = user.crawl(yelp(city), source="api", query="patio", attributes="outdoor_seating")
    assert (result.outcome, len(result.records)) == ((0, "complete"), 45)


@pytest.mark.parametrize(
    "reply", [api.error(400, "VALIDATION_ERROR"), api.error(403, "AUTHORIZATION_ERROR")]
)
def test_a_filter_above_the_plan_refuses_only_its_search(user, yelp, reply):
    server = yelp(town(), intercept=lambda visit: reply if "attributes" in visit.query else None)
    file = searches_file(user, {"query": "tea", "attributes": "wifi_free"}, {"query": "tea"})
    report = user.crawl(server, source="api", place=PLACE, searches=file).report
    assert [search["outcome"] for search in report["searches"]] == ["refused", "complete"]
    assert "wifi_free" in report["cause"] and "plan" in report["next_step"]


def test_open_now_lists_no_changes(user, yelp):
    server = yelp(town())
    user.crawl(server, source="api", open_now="true")
    for shop in server.shops[10:]:
        shop.features = []
    result = user.crawl(server, source="api", open_now="true")
    assert (result.outcome, len(result.records), user.changes()) == ((0, "complete"), 8, set())


def test_a_title_is_as_good_as_an_alias_and_the_list_is_kept(user, yelp):
    server = yelp(40)
    for category in ("Coffee & Tea", "coffee"):
        result = user.crawl(server, source="api", query=None, category=category)
        assert result.by_id.keys() == ids(s for s in server.shops if "coffee" in dict(s.categories))
    assert sum(visit.path == "/v3/categories" for visit in server.visits) == 1


def test_every_category_takes_the_calls_of_one_search(user, yelp):
    city, aliases = invent_city(900), sorted(PARENTS)
    for number, shop in enumerate(city.shops):
        shop.categories = [(alias := aliases[number % len(aliases)], alias.title())]
    server = yelp(city)
    result = user.crawl(server, source="api", query=None, category="all")
    assert (result.outcome, result.by_id.keys()) == ((0, "complete"), ids(city.shops))
    assert set(server.visits[-1].query["categories"].split(",")) == set(PARENTS.values())
    assert (len(set(PARENTS.values())), len(pages(server)) < 70) == (6, True)


def test_a_change_of_locale_is_no_change_in_a_business(user, yelp):
    server, search = yelp(5), {"source": "api", "details": "true", "max_age": "1d"}
    user.crawl(server, **search)
    server.shops[0].rating, server.visits = 1.0, []
    german = user.crawl(server, run="r", locale="de-de", **search)
    assert [visit.query["locale"] for visit in server.visits] == ["de_DE"] * (3 + 5)
    assert german.records[0]["categories"][0]["title"].endswith("(de_DE)")
    assert {change[:3] for change in user.changes()} == {("changed", server.shops[0].id, "rating")}
    assert "different search" in user.crawl(server, source="api", run="r", locale="fr_FR").log


def test_fields_that_the_source_never_gives_are_said_once(user, yelp):
    result = user.crawl(yelp(3), source="api")
    assert "website" in result.report["never_given"] and "phone" not in result.report["never_given"]
    assert result.log.count("website") == 1
