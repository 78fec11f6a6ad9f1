"""Several searches in one run."""

import threading

from tests.harness import PLACE, ids, pages, searches_file


def test_searches_run_side_by_side_and_the_feed_has_one_order(user, yelp):
    second_answered = threading.Event()

    def hold_the_first(visit):
        if visit.query["term"] == "first":
            second_answered.wait(10)
            overtaken.append(second_answered.is_set())
        elif visit.query["offset"] == "50":
            second_answered.set()

    server, overtaken = yelp(60, intercept=hold_the_first), []
    file = searches_file(user, {"query": "first"}, {"query": "second"})
    result = user.crawl(server, source="api", place=PLACE, searches=file)
    assert (result.outcome, set(overtaken)) == ((0, "complete"), {True})
    assert [record["query"] for record in result.records] == ["first"] * 60
    assert [search["found"] for search in result.report["searches"]] == [60, 60]


def test_two_searches_pay_once_for_the_details_that_both_want(user, yelp):
    server = yelp(8)
    file = searches_file(user, *({"query": query, "details": "true"} for query in ("tea", "cake")))
    assert user.crawl(server, place=PLACE, searches=file).outcome == (0, "complete")
    assert sum(visit.path.startswith("/biz/") for visit in pages(server)) == 8
    seen = user.stored("sightings").values()
    assert [('"postal_code"' in sighting["seen"]) for sighting in seen] == [True] * 16
    assert user.stored().keys() == ids(server.shops)


def test_a_resume_against_another_host_is_refused(user, yelp):
    assert user.crawl(run="r", settings={"RETRY_TIMES": 0}).code == 1, "nothing answers"
    first, other = yelp(30), yelp(30)
    assert user.crawl(first, run="r", max_requests=2).outcome == (1, "interrupted")
    result = user.crawl(other, run="r")
    assert (result.code, other.visits) == (1, [])
    assert f"has pages from {first.url}" in result.log
    assert user.crawl(first, run="r").outcome == (0, "complete")
