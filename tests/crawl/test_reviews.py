"""Reviews by date and by language."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.harness import business_visits
from yelpscrape.practice.city import invent_review


def write_reviews(shop, *days_ago):
    """Returns their ids."""
    shop.newest_reviews += [datetime.now(UTC) - timedelta(days=days) for days in days_ago]
    shop.review_count += len(days_ago)
    return {invent_review(shop, shop.review_count - n - 1).id for n in range(len(days_ago))}


def test_a_weekly_job_pays_only_for_the_new_reviews(user, yelp):
    server = yelp(200)
    for shop in server.shops:
        shop.review_count = min(shop.review_count, 30)
    weekly = {"reviews": 100, "reviews_since": "7d", "max_age": "30d"}
    assert user.crawl(server, **weekly).outcome == (0, "complete")
    new = {key for shop in server.shops[:10] for key in write_reviews(shop, 2)}
    # A run without reviews has seen the new counts, which must not hide them.
    user.crawl(server)
    result = user.crawl(server, run="r", **weekly)
    assert (result.outcome, user.stored("reviews").keys()) == ((0, "complete"), new)
    assert result.report["requests"] <= 40
    assert all(record["postal_code"] for record in result.records)
    assert user.crawl(run="r", offline="true").by_id == result.by_id


@pytest.mark.parametrize(("ignored", "requests"), [((), 2), (("date_desc",), 6)])
def test_it_stops_at_the_date_only_if_the_dates_are_in_order(user, yelp, ignored, requests):
    server = yelp(1, ignored=frozenset(ignored))
    server.shops[0].review_count = 40
    new = write_reviews(server.shops[0], *range(1, 13))
    since = (datetime.now(UTC) - timedelta(days=20)).date()
    assert user.crawl(server, reviews=50, reviews_since=since).code == 0
    assert (user.stored("reviews").keys(), len(business_visits(server))) == (new, requests)


def test_an_unchanged_count_is_asked_for_again_only_to_go_deeper(user, yelp, source):
    server = yelp(4)
    for reviews, requests in ((1, 4), (1, 0), (3, 4)):
        server.visits.clear()
        user.crawl(server, source=source, reviews=reviews, max_age="1d")
        assert len(business_visits(server)) == requests


def test_reviews_in_other_languages(user, yelp):
    server = yelp(3)
    shop = server.shops[0]
    shop.language, shop.review_count = "de", 4
    [note] = user.crawl(server, reviews=3).report["notes"]
    assert note.startswith("for 1 business, 4 reviews in other languages are out of reach")
    assert user.crawl(server, source="api", reviews=3).report["notes"] == []
    own = [review for review in user.stored("reviews").values() if review["business_id"] == shop.id]
    assert [review["language"] for review in own] == ["de"] * 3
