"""A user's own list, matched to Yelp."""

import csv
import json

import openpyxl
import pytest

from benchmarks.matching import write_list
from tests.harness import business_visits, ids, pages, wait_until
from yelpscrape.errors import UserError
from yelpscrape.jobs.job import match_job
from yelpscrape.practice.http import Reply

HEADINGS = ["Ref", "Business Name", "Address", "Tel"]


@pytest.fixture
def server(yelp):
    server = yelp(120)
    for number, shop in enumerate(server.shops):
        shop.phone = f"+1512555{1_000 + number}"
    server.site.reindex()
    return server


def row_of(shop, phone=True):
    tel = f"(512) 555-{shop.phone[-4:]}" if phone else ""
    return ["secret-007", shop.name.upper(), f"{shop.street[0]}reet, {shop.city}, TX", tel]


def match(user, server, rows, *words, **arguments):
    file = write_list(user.folder / "list.csv", HEADINGS, rows)
    return user.crawl(server, *words, spider="match", file=file, **{"source": "api"} | arguments)


def test_each_row_comes_back_in_order_with_its_verdict(any_user, server, source):
    one, two, branch = server.shops[:3]
    rows = [
        row_of(one),
        row_of(two, phone=False),
        ["=1+1", "Nimbus Plumbing", "1 Nowhere Rd, Larkspur Falls, TX", "(512) 555-0000"],
        ["", branch.name, "9999 Nowhere Rd, Larkspur Falls, TX", ""],
        ["no name", "", "", ""],
        row_of(one),
    ]
    result = match(any_user, server, rows, source=source)
    assert result.outcome == (0, "complete")
    assert [[row[name] for name in HEADINGS] for row in result.records] == rows
    verdicts = [row["match"] for row in result.records]
    assert verdicts == ["matched", "matched", "none", "unsure", "unsure", "matched"]
    first, second, none, unsure, *_ = result.records
    assert list(first)[4:9] == ["match", "match_score", "match_reason", "yelp_id", "yelp_alias"]
    assert (first["yelp_id"], second["yelp_rating"], none["yelp_id"]) == (one.id, two.rating, None)
    assert (unsure["yelp_name"], "another address" in unsure["match_reason"]) == (branch.name, True)
    assert len(pages(server)) == {"api": 1 + 1 + 2 + 1, "web": 4}[source]
    assert any_user.stored().keys() == ids([one, two])
    shared = str([any_user.stored(table) for table in ("businesses", "sightings", "runs")])
    assert "secret" not in shared + str(server.visits) and "Nimbus" not in shared
    assert any_user.scrapy("verify", result.report["run"]).code == 0


def test_a_workbook_as_people_keep_it(user, server):
    shop = server.shops[0]
    shop.city, shop.state, shop.postal_code = "Boston", "MA", "02108"
    book, out = openpyxl.Workbook(), user.folder / "out.csv"
    book.active.append(["Our customers"])
    book.active.append(["COMPANY", "Name", "street", "Town", "Zip", "Tel", "hours", "hours"])
    book.active.append([shop.name, "A Contact", shop.street[0], "Boston", 2108, None, "9-5", -3])
    book.active.append([shop.name, None, None, None, None, int(shop.phone[2:]), "+1 512 555 0100"])
    book.save(user.folder / "list.xlsx")
    result = user.crawl(
        server, "-O", out, spider="match", file=user.folder / "list.xlsx", source="api"
    )
    header, first, second = csv.reader(out.read_text("utf-8-sig").splitlines())
    assert (result.code, header[6:9]) == (0, ["hours", "hours (column 8)", "match"])
    assert (first[4:9], second[5:9]) == (
        ["2108", "", "9-5", "-3", "matched"],
        [shop.phone[2:], "+1 512 555 0100", "", "matched"],
    )
    assert any(visit.query.get("location", "").endswith("Boston, 02108") for visit in server.visits)


@pytest.mark.parametrize(
    ("header", "given", "words"),
    [
        ("Who,Where", {}, "name_column=HEADING"),
        ("Name,Notes", {}, "address_column=HEADING"),
        ("Company,Business,Phone", {}, "could each be the name"),
        ("Who,Where", {"name_column": "who", "address_column": "Place"}, "has no column 'Place'"),
    ],
)
def test_unclear_columns_are_refused_with_the_argument_that_settles_them(
    tmp_path, header, given, words
):
    (tmp_path / "list.csv").write_text(f"{header}\na,b\n")
    with pytest.raises(UserError, match=words):
        match_job({"file": str(tmp_path / "list.csv")} | given, None, has_key=True)


def test_a_failed_look_up_is_not_none_and_a_resume_mends_it(user, server):
    server.site.intercept = lambda visit: Reply(b"", 500) if "Nimbus" in visit.target else None
    rows = [row_of(server.shops[0]), ["", "Nimbus", "1 Nowhere Rd, Larkspur Falls", ""]]
    failed = match(user, server, rows, run="r", settings={"RETRY_TIMES": 0})
    assert (failed.outcome, [row["match"] for row in failed.records]) == (
        (1, "partial"),
        ["matched", "unsure"],
    )
    assert "Nimbus" not in str(user.stored("runs"))
    server.site.intercept = lambda _: None
    (user.folder / "list.csv").unlink()
    resumed = user.crawl(server, spider="match", source="api", run="r")
    assert (resumed.code, resumed.report["requests"], resumed.records[1]["match"]) == (0, 1, "none")


def test_the_store_is_looked_in_first(any_user, server):
    any_user.crawl(server, source="api")
    rows = [row_of(shop, phone=number % 2) for number, shop in enumerate(server.shops[:10])]
    before, server.visits = any_user.stored(), []
    result = match(any_user, server, rows, max_age="1d", run="r")
    assert ([row["yelp_id"] for row in result.records], server.visits) == (
        [s.id for s in server.shops[:10]],
        [],
    )
    assert all(b["said"] == before[key]["said"] for key, b in any_user.stored().items())
    detailed = match(any_user, server, rows, max_age="1d", details="true", reviews=1)
    assert all(row["yelp_is_claimed"] for row in detailed.records)
    assert (len(business_visits(server)), len(any_user.stored("reviews"))) == (20, 10)
    assert any_user.crawl(spider="match", run="r", offline="true").records == result.records


def test_a_budget_a_kill_and_a_resume_give_the_same_file(user, server):
    rows = [row_of(shop) for shop in server.shops]
    whole = match(user, server, rows).records
    stopped = match(user, server, rows, run="r", max_requests=10)
    assert (stopped.outcome, len(stopped.records)) == ((1, "interrupted"), 120)
    assert [row["match"] for row in stopped.records].count("matched") == 10
    process = user.start_crawl(
        server, spider="match", source="api", run="r", settings={"DOWNLOAD_DELAY": 0.02}
    )
    wait_until(lambda: len(server.visits) > 170)
    process.kill()
    user.finish(process)
    resumed = user.crawl(server, spider="match", source="api", run="r").records
    assert [row | {"yelp_scraped_at": None} for row in resumed] == [
        row | {"yelp_scraped_at": None} for row in whole
    ]


def test_an_estimate_takes_no_call(user, server):
    file = write_list(
        user.folder / "list.csv", HEADINGS, [row_of(shop) for shop in server.shops[:50]] * 2
    )
    result = user.estimate(server, "--json", file=file, details="true", place=None, query=None)
    estimate = json.loads(result.out)
    assert (estimate["businesses"], estimate["requests"], server.visits) == (50, 110, [])
