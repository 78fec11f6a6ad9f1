"""The cost, before it is paid."""

import pytest

from tests.harness import PLACE, searches_file
from yelpscrape.practice.city import invent_city


def test_an_estimate_takes_five_calls_and_leaves_only_their_count(any_user, yelp):
    server = yelp(invent_city(1_500, suburbs=500))
    search = {"details": "true", "reviews": 3}
    estimate = any_user.estimate(server, "--json", env={"YELP_PRICE_PER_1000": "8"}, **search).json
    assert len(server.visits) <= 5
    assert estimate["businesses"] == pytest.approx(1_500, rel=0.2)
    assert estimate["requests"] == pytest.approx(3_060, rel=0.2)
    assert (estimate["days"], estimate["at_least"]) == (1, False)
    assert estimate["cost"] == round(estimate["requests"] * 0.008, 2)
    assert not (any_user.stored() or any_user.stored("runs") or list(any_user.data.glob("runs/*")))
    assert any_user.scrapy("runs").out.splitlines()[-1].endswith(f": {len(server.visits)}")


def test_an_earlier_run_tells_with_no_call(user, yelp, source):
    server = yelp(900)
    search = (
        {"source": source, "limit": 900, "details": "false"}
        if source == "web"
        else {"source": source}
    )
    first = user.crawl(server, run="first", **search).report
    server.visits.clear()
    estimate = user.estimate(server, "--json", **search).json
    assert (server.visits, estimate["businesses"]) == ([], 900)
    assert estimate["searches"][0]["from_run"] == first["run"]
    repeat = user.crawl(server, **search).report
    assert estimate["requests"] == pytest.approx(repeat["requests"], rel=0.2)


def test_a_repeat_with_min_reviews_is_not_taken_for_a_small_town(user, yelp):
    server, search = yelp(3_000), {"source": "api", "min_reviews": 100}
    user.crawl(server, **search)
    estimate = user.estimate(server, "--json", **search).json
    repeat = user.crawl(server, **search).report
    assert estimate["requests"] == pytest.approx(repeat["requests"], rel=0.2)


def test_max_age_is_allowed_for(user, yelp):
    server, search = yelp(60), {"source": "api", "details": "true", "max_age": "7d"}
    user.crawl(server, **search)
    assert user.estimate(server, "--json", **search).json["requests"] < 10


def test_totals_that_stick_give_a_lower_bound(user, yelp, source):
    server = yelp(3_000, totals="stuck")
    assert "at least" in user.estimate(server, source=source).out
    assert sum(visit.path != "/robots.txt" for visit in server.visits) <= 5


def test_each_search_and_all(user, yelp):
    file = searches_file(user, {"limit": 20}, {"radius": "50km", "details": "true"})
    estimate = user.estimate(
        yelp(120), "--json", searches=file, env={"YELP_DAILY_CALLS": "50"}
    ).json
    assert [search["businesses"] for search in estimate["searches"]] == [20, 120]
    assert estimate["requests"] == sum(search["requests"] for search in estimate["searches"])
    assert (estimate["searches"][0]["requests"], estimate["days"], estimate["cost"]) == (1, 3, None)


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"place": "Nowhere"}, "does not know"),
        ({"plcae": PLACE}, "did you mean"),
        ({"category": "gymz"}, "gyms"),
    ],
)
def test_what_cannot_be_estimated_gets_one_line(user, yelp, given, words):
    result = user.estimate(yelp(), "--json", **given)
    [line] = result.log.splitlines()
    assert (result.code, result.out, words in line) == (1, "", True)
