"""Files as people keep them."""

import json
import os
import time
from dataclasses import replace

import pytest

from tests.harness import ids
from yelpscrape.errors import Unreadable
from yelpscrape.practice import api, web
from yelpscrape.practice.city import invent_city
from yelpscrape.sources.saved import read_any

CITY = invent_city(4)
ROWS = [api.business(shop) for shop in CITY.shops]
PAGES = [{"businesses": ROWS[:3], "total": 4}, {"businesses": ROWS[3:]}]
YEAR = 365 * 86_400


def read(content):
    body = content if isinstance(content, str) else json.dumps(content)
    return read_any(body.encode(), "file", "2027-01-01T00:00:00.000Z", {})


@pytest.mark.parametrize(
    "content",
    [
        ROWS,
        PAGES,
        {"saved": "today", "data": {"results": ROWS}},
        {"Austin": PAGES, "Nowhere": [{"businesses": [], "total": 0}]},
        json.loads(json.dumps(ROWS), parse_int=float),
        {row["id"]: row for row in ROWS},
        "\n\n".join(map(json.dumps, ROWS)),
        "\r\n".join(map(json.dumps, PAGES)),
    ],
    ids=range(8),
)
def test_api_results_are_found_by_their_shape(content):
    assert read(content) == read({"businesses": ROWS, "total": 4})
    assert [business.id for business in read(content).businesses] == [s.id for s in CITY.shops]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ([{"id": "x", "name": "y", "rating": 4, "location.city": "Austin"}], "flattened columns"),
        ({"id": {"0": "x"}, "name": {"0": "y"}, "rating": {"0": 4}}, "flattened columns"),
        ("From: <Saved by Blink>\r\nContent-Type: multipart/related;\r\n", "HTML only"),
        ({"log": {"entries": []}}, "HAR"),
        ({"businesses": [], "total": 57}, "lists no business"),
        (json.dumps(ROWS)[:-9], "cut short"),
    ],
    ids=range(6),
)
def test_a_form_that_cannot_be_read_names_its_cause(content, words):
    with pytest.raises(Unreadable, match=words):
        read(content)


def test_an_error_among_the_pages_is_a_gap():
    saved = read([*PAGES, {"error": {"code": "ACCESS_LIMIT_REACHED"}}])
    assert (len(saved.businesses), saved.gap) == (4, "it holds an API error, ACCESS_LIMIT_REACHED")


@pytest.fixture
def folder(user):
    (user.folder / "pages").mkdir()
    return user.folder / "pages"


def test_each_file_of_a_folder_is_read_or_named(user, folder):
    (folder / "a.json").write_text(json.dumps(ROWS[:2]))
    (folder / "b.jsonl").write_text("\n".join(map(json.dumps, ROWS[2:])))
    (folder / "c.har").write_text("{}")
    (folder / "d.txt").write_text("mine")
    result = user.crawl(spider="saved", path=folder)
    assert (result.outcome, result.by_id.keys()) == ((1, "partial"), ids(CITY.shops))
    assert "c.har" in result.log and "d.txt" in result.log


@pytest.mark.parametrize(("age", "fewer"), [(YEAR, 0), (0, 5)], ids=["old-file", "fewer-reviews"])
def test_last_years_business_page_beside_todays_listing(user, folder, age, fewer):
    now = replace(CITY.shops[0], rating=4.5, review_count=50)
    then = replace(now, rating=3.0, review_count=50 - fewer)
    (folder / "list.html").write_bytes(web.search_page(CITY, [now], [], 0, 1, "2026-10"))
    (folder / "page.html").write_bytes(web.business_page(then, []))
    os.utime(folder / "page.html", (time.time() - age,) * 2)
    [record] = user.crawl(spider="saved", path=folder).records
    assert (record["rating"], record["postal_code"]) == (4.5, now.postal_code)
    assert user.stored()[now.id]["rating"] == 4.5


def test_fewer_reviews_than_are_stored_means_older(any_user, yelp, tmp_path):
    server = yelp(3)
    old = [replace(shop, phone="+15125550000") for shop in server.shops]
    old[0].review_count -= 1
    for shop in server.shops:
        shop.phone = "+15125550111"
    any_user.crawl(server, source="api")
    (tmp_path / "old.json").write_text(json.dumps([api.business(shop) for shop in old]))
    for again in ({"path": tmp_path / "old.json"}, {"offline": "true"}):
        assert any_user.crawl(spider="saved", run="s", **again).outcome == (0, "complete")
        assert {b["phone"] for b in any_user.stored().values()} == {"+15125550111"}
        assert any_user.changes("s") == set()
