"""Selections, and exports that say what is gone."""

import json
import os

import pyarrow.parquet
import pytest

import yelpscrape
from tests.harness import PLACE, ids
from yelpscrape.errors import UserError


def exported(user, *words):
    result = user.scrapy("export", "-", *words)
    assert result.code == 0, result.log
    return [json.loads(line) for line in result.out.splitlines()]


def test_selections(any_user, yelp):
    user, server = any_user, yelp(40)
    shops = list(server.shops)
    user.crawl(server, details="true")
    gone = server.shops.pop()
    server.site.reindex()
    user.crawl(server, limit=5)
    assert exported(user, "--status", "not_seen") == [], "only a complete run shows that"
    user.crawl(server)
    for words, wanted in (
        (["--status", "not seen"], [gone]),
        (
            ["--category", "Coffee & Tea,bakeries"],
            [s for s in shops if {"coffee", "bakeries"} & dict(s.categories).keys()],
        ),
        (["--postcode", "78011,78012"], [s for s in shops if s.postal_code in ("78011", "78012")]),
        (
            ["--min-rating", "4", "--min-reviews", "30"],
            [s for s in shops if s.rating >= 4 and s.review_count >= 30],
        ),
        (["--no-website"], [shop for shop in shops if not shop.website]),
        (["--unclaimed"], []),
    ):
        assert {row["id"] for row in exported(user, *words)} == ids(wanted), words
    [row] = exported(user, "--status", "not_seen")
    assert list(row)[-4:] == ["first_seen", "last_seen", "status", "searches"]
    assert row["searches"] == [f"coffee in {PLACE}"]


def test_a_selection_that_the_data_cannot_answer_is_refused(user, yelp):
    server, file = yelp(6), user.folder / "out.csv"
    user.crawl(server, source="api")
    for option in ("--no-website", "--unclaimed"):
        result = user.scrapy("export", file, option)
        assert (result.code, file.exists(), "details=true" in result.log) == (1, False, True)
    server.shops[0].website = None
    user.crawl(server, businesses=server.shops[0].id)
    result = user.scrapy("export", file, "--no-website")
    assert "Wrote 1 business " in result.out and "left out 5 businesses" in result.log


def test_history_reviews_and_parquet(user, yelp):
    server, file = yelp(2), user.folder / "out.parquet"
    shop = server.shops[0]
    for shop.rating in (3.0, 3.5):
        user.crawl(server, details="true", reviews=1)
    own = [row for row in exported(user, "--history") if row["business_id"] == shop.id]
    assert [(row["business_name"], row["rating"]) for row in own] == [
        (shop.name, 3.0),
        (shop.name, 3.5),
    ]
    assert {row["business_name"] for row in exported(user, "--reviews")} == {
        s.name for s in server.shops
    }

    for words in (["--reviews"], ["--history"], []):
        assert user.scrapy("export", file, *words).code == 0
    table = pyarrow.parquet.read_table(file)
    types = {
        name: str(table.schema.field(name).type)
        for name in ("rating", "review_count", "is_closed", "last_seen", "phone")
    }
    assert list(types.values()) == ["double", "int64", "bool", "timestamp[ms, tz=UTC]", "string"]
    assert table["hours"].to_pylist() == [row["hours"] for row in exported(user)]


def test_the_python_functions(any_user, yelp, monkeypatch):
    server = yelp(8)
    any_user.crawl(server, source="api", run="week-2", reviews=1)
    monkeypatch.setattr(os, "environ", any_user.env)
    rows = list(yelpscrape.businesses(run="week-2", min_rating=4, postcode=["78011", "78015"]))
    assert rows == exported(
        any_user, "--run", "week-2", "--min-rating", "4", "--postcode", "78011,78015"
    )
    assert {review["business_id"] for review in yelpscrape.reviews(place=PLACE)} == ids(
        server.shops
    )
    with pytest.raises(UserError, match="did you mean 'min_rating'"):
        yelpscrape.businesses(min_ratng=4)
