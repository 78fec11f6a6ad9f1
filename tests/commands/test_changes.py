"""Changes over a period, and what became of those that were not seen."""

import csv
import json

import pytest

from tests.harness import PLACE, business_visits, shifted_clock
from yelpscrape.practice import api
from yelpscrape.practice.city import invent_shop


def listed(user, *words):
    found = user.scrapy("changes", *words, "--json").json
    return {(change["kind"], change["id"], change["old"], change["new"]) for change in found}


def test_net_changes_over_a_period(any_user, yelp):
    user, server = any_user, yelp(12)
    rated, bounced, gone = server.shops[:3]
    brief, opened = (invent_shop(name, server.city.centre, server.city.name) for name in "ab")
    server.shops.extend([brief, opened])
    server.site.reindex()
    weeks = [
        (-40, 3.0, 3.0, [brief, opened]),
        (-20, 3.5, 4.0, [gone]),
        (0, 4.0, 3.0, [gone, brief]),
    ]
    for days, rated.rating, bounced.rating, absent in weeks:
        for shop in server.shops:
            shop.keywords = [] if shop in absent else None
        user.crawl(
            server,
            source="api",
            run=f"day{days}",
            env=shifted_clock(user, days=days) if days else None,
        )

    net = {
        ("changed", rated.id, 3.0, 4.0),
        ("new", opened.id, None, None),
        ("not_seen", gone.id, None, None),
    }
    assert listed(user, "--since", "30d") == listed(user, "--against", "day-40") == net
    assert listed(user, "--since", "2001-01-01") == net, "the history starts later"
    assert listed(user, "--since", "10d") == listed(user) != net
    assert user.scrapy("changes", "day-40", "--against", "day0").code == 1

    for suffix in ("csv", "xlsx", "geojson", "parquet"):
        assert (
            "Wrote 3 changes"
            in user.scrapy("changes", "--since", "30d", "--output", user.folder / f"c.{suffix}").out
        )
    [new, *_] = csv.DictReader((user.folder / "c.csv").read_text("utf-8-sig").splitlines())
    assert (new["street"], new["city"], new["search"]) == (
        opened.street[0],
        opened.city,
        f"coffee in {PLACE}",
    )
    assert new["url"].startswith("https://www.yelp.com/biz/") and new["at"]


def test_confirm_closed_tells_what_became_of_each(any_user, yelp, source):
    user, server = any_user, yelp(30)
    closed, moved, still_open, delisted, target = server.shops[:5]
    user.crawl(server, source=source, run="first")
    for shop in server.shops[:4]:
        shop.keywords = []
    closed.is_closed, server.site.moved = True, {moved.id: target}
    server.site.intercept = lambda v: (
        api.error(404, "BUSINESS_NOT_FOUND") if v.path.endswith(delisted.id) else None
    )
    result = user.crawl(server, source=source, confirm_closed="true", run="r")
    fates = {
        ("closed", closed.id),
        ("moved", moved.id),
        ("still_open", still_open.id),
        ("not_seen", delisted.id),
    }
    assert (result.outcome, len(result.records)) == ((0, "complete"), 26)
    assert {change[:2] for change in listed(user)} == fates
    assert len(business_visits(server)) == 4 + 1
    assert len(user.crawl(run="r", offline="true").records) == 26
    assert user.scrapy("verify", "r").code == 0

    status = {
        row["id"]: row["status"]
        for row in map(json.loads, user.scrapy("export", "-").out.splitlines())
    }
    assert [status.get(shop.id) for shop in server.shops[:5]] == [
        "closed",
        None,
        "listed",
        "not_seen",
        "listed",
    ]
    user.crawl(server, source=source)
    assert listed(user) == set()
    assert {("closed", closed.id), ("moved", moved.id)} <= {
        c[:2] for c in listed(user, "--against", "first")
    }


@pytest.mark.parametrize(
    ("typed", "code"), [("joes cafe", 0), ("Joe's", 0), ("Twin", 1), ("Nobody", 1)]
)
def test_history_takes_a_name(user, yelp, typed, code):
    server = yelp(3)
    server.shops[0].name, server.shops[1].name, server.shops[2].name = "Joe’s Café", "Twin", "Twin"
    user.crawl(server, source="api")
    result = user.scrapy("history", typed)
    assert (result.code, str(server.shops[0].rating) in result.out) == (code, not code)
    assert (server.shops[2].alias in result.log) == (typed == "Twin")
