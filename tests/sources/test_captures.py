"""Real responses, which are Yelp's content and so are not in this repository."""

import gzip
import json
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from parsel import Selector

from tests.harness import Workspace, pages
from yelpscrape.practice.city import invent_city
from yelpscrape.practice.http import Reply, Server
from yelpscrape.sources import WebSource
from yelpscrape.sources.reading import dig

GZIPPED = {"Content-Type": "text/html", "Content-Encoding": "gzip"}


def expected(captures):
    return json.loads((captures / "expected.json").read_bytes())


def assert_holds(record, wanted):
    record = record | {"category_titles": [c["title"] for c in record["categories"] or ()]}
    assert {name: record[name] for name in wanted} == wanted


@pytest.mark.parametrize("folder", [".", "../samples"])
def test_every_capture_gives_its_expected_records(captures, tmp_path, folder):
    captures = captures / folder

    def check(entry):
        name, wanted = entry
        result = Workspace(tmp_path / name, forked=True).crawl(spider="saved", path=captures / name)
        if wanted in ("blocked", "unreadable"):
            assert result.outcome == (1, "refused" if wanted == "blocked" else "partial")
            assert wanted in result.report["cause"]
            assert result.records is None
            return
        assert result.outcome == ((1, "partial") if "no-apollo" in name else (0, "complete"))
        for record, fields in zip(result.records, wanted, strict=True):
            assert_holds(record, fields)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(check, expected(captures).items()))


def test_a_real_crawl_gives_225_businesses_in_24_requests(captures, mongo_user):
    def answer(visit):
        page = captures / "crawl-2022" / f"start-{int(visit.query['start']):03}.html.gz"
        return Reply(page.read_bytes(), headers=GZIPPED)

    search = {"place": "San Francisco, CA", "query": None, "category": "contractors"}
    for _ in range(2):
        with Server(answer) as server:
            result = mongo_user.crawl(
                server, settings={"ROBOTSTXT_OBEY": False}, split="false", **search
            )
        assert result.outcome == (0, "limited")
        assert len(server.visits) == result.report["requests"] == 24
        assert len(result.records) == len(result.by_id) == len(mongo_user.stored()) == 225


def test_the_real_robots_txt_refuses_the_crawler(captures, user, yelp):
    server = yelp(robots=(captures / "robots-2019.txt").read_text())
    assert user.crawl(server).outcome == (1, "refused")
    assert not pages(server)


def test_real_business_pages_behind_a_search(captures, user, yelp):
    files = {
        records[0]["id"]: (name, records[0])
        for name, records in expected(captures).items()
        if name.startswith("business/") and not ("start" in name or "no-apollo" in name)
    }
    city = invent_city(len(files))
    city.shops = [replace(s, id=key, alias=key) for s, key in zip(city.shops, files, strict=True)]
    for shop in city.shops:
        shop.price = 0

    def intercept(visit):
        if visit.path.startswith("/biz/"):
            return Reply((captures / files[visit.path[5:]][0]).read_bytes(), headers=GZIPPED)
        return None

    result = user.crawl(yelp(city, intercept=intercept), details="true", nearby="true")
    assert result.outcome == (0, "complete")
    for key, (_, wanted) in files.items():
        assert_holds(result.by_id[key], wanted)


def test_four_real_pages_give_40_distinct_reviews(captures, any_user):
    suffixes = {0: "", 10: "-start10", 20: "-start20", 30: "-reviews-start30"}

    def answer(visit):
        name = f"2025-blueprint-coffee-full{suffixes[int(visit.query.get('start', 0))]}.html.gz"
        return Reply(gzip.decompress((captures / "business" / name).read_bytes()))

    with Server(answer) as server:
        result = any_user.crawl(
            server,
            settings={"ROBOTSTXT_OBEY": False},
            businesses="https://www.yelp.com/biz/blueprint-coffee-st-louis?osq=x",
            reviews=40,
        )
    reviews = any_user.stored("reviews").values()
    assert result.outcome == (0, "complete")
    assert len(reviews) == len({review["text"] for review in reviews}) == 40
    assert all(review["created_at"] and review["rating"] for review in reviews)
    assert "Sample U." not in str(reviews)


def test_real_api_errors(captures, user, yelp):
    outcomes = {
        "400-location-not-found": "refused",
        "400-malformed-key": "refused",
        "401-unauthorized": "refused",
        "429-daily-quota": "interrupted",
    }
    for name, outcome in outcomes.items():
        reply = Reply((captures / "api" / f"error-{name}.json").read_bytes(), int(name[:3]))
        server = yelp(intercept=lambda _, reply=reply: reply)
        assert user.crawl(server, source="api").outcome == (1, outcome)
        assert len(server.visits) == 1


def test_the_fuller_fields_agree_with_the_visible_text(captures):
    compared = Counter()
    for file in sorted((captures / "business").glob("2025-*.gz")):
        body = gzip.decompress(file.read_bytes())
        fields = WebSource().read_business(200, body).fields
        texts = Selector(body=body).xpath("//body//text()[not(ancestor::script)]").getall()
        visible = " ".join(" ".join(texts).split())
        shown = {
            "description": fields.get("description"),
            "health_score": fields.get("health_score"),
            "popular_items": dig(fields, "popular_items", 0),
            "amenity": dig(fields, "attributes", "NoiseLevel"),
        }
        for name, text in shown.items():
            compared[name] += bool(text and " ".join(text.split())[:60] in visible)
        photos = fields["photo_count"]
        compared["photo_count"] += (
            f"{photos} photos" in visible or f"{photos / 1000:.1f}k" in visible
        )
        # The page shows the year only after a click.
        compared["year"] += (
            f"yearEstablished&quot;:&quot;{fields.get('year_established')}" in body.decode()
        )
        if counts := fields.get("rating_counts"):
            stars = sum(count * star for star, count in enumerate(counts, 1))
            assert sum(counts) == pytest.approx(fields["review_count"], abs=1)
            assert stars / sum(counts) == pytest.approx(fields["rating"], abs=0.1)
        assert fields["is_chain"] == ("clydes" in file.name)
    assert min(compared.values()) >= 2
