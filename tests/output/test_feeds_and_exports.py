"""Feeds and exports."""

import csv
import json
from datetime import datetime
from xml.etree import ElementTree

import openpyxl
import pytest
from openpyxl.utils import get_column_letter

from tests.harness import ids
from yelpscrape.items import FIELDS, REVIEW_FIELDS
from yelpscrape.practice import api
from yelpscrape.practice.city import invent_city
from yelpscrape.practice.http import Reply

NAMES = ["Çiçek Café", "=1+1", "<script>", "@SUM(A1)", "<r><t>x</t></r>", "\x1b[31mred", "_x0041_"]


@pytest.fixture
def awkward(yelp):
    server = yelp(len(NAMES))
    for n, (shop, name) in enumerate(zip(server.shops, NAMES, strict=True)):
        shop.name, shop.postal_code, shop.review_count = name, "02108", 100 - n
        shop.phone = "+16175550100" if n else None
    server.site.reindex()
    return server


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def read_xlsx(path):
    return openpyxl.load_workbook(path).active


def test_every_format_keeps_its_values(any_user, awkward):
    folder = any_user.folder
    feeds = [
        word for name in ("feed.csv", "feed.xlsx", "feed.json") for word in ("-O", folder / name)
    ]
    assert any_user.crawl(awkward, *feeds, source="api").code == 0
    for name in ("out.xlsx", "out.csv", "out.csv", "out.json", "out.jsonl", "out.geojson"):
        assert any_user.scrapy("export", folder / name).code == 0

    records = json.loads((folder / "out.json").read_bytes())
    assert sorted(record["name"] for record in records) == sorted(NAMES)
    in_feed = sorted(json.loads((folder / "feed.json").read_bytes()), key=lambda r: r["id"])
    assert [{name: record[name] for name in FIELDS} for record in records] == in_feed
    assert records == [
        json.loads(line) for line in (folder / "out.jsonl").read_bytes().splitlines()
    ]
    features = json.loads((folder / "out.geojson").read_bytes())["features"]
    assert [feature["properties"] for feature in features] == records
    assert features[0]["geometry"]["coordinates"] == [
        records[0]["longitude"],
        records[0]["latitude"],
    ]

    header, *rows = read_csv(folder / "feed.csv")
    assert (folder / "out.csv").read_bytes().startswith(b"\xef\xbb\xbfid,")
    exported = [row[: len(FIELDS)] for row in read_csv(folder / "out.csv")]
    assert exported == [list(FIELDS), *sorted(rows)]
    columns = dict(zip(header, zip(*rows, strict=True), strict=True))
    assert columns["name"][:4] == ("Çiçek Café", "'=1+1", "<script>", "'@SUM(A1)")
    assert columns["phone"][:2] == ("", "+16175550100")
    assert columns["hours"][0].startswith("Mon 0")
    assert b"\x1b" not in (folder / "out.csv").read_bytes()

    sheet = read_xlsx(folder / "feed.xlsx")
    header, *rows = sheet.values
    assert (header, sheet.freeze_panes, sheet.auto_filter.ref) == (
        FIELDS,
        "A2",
        f"A1:{get_column_letter(len(FIELDS))}8",
    )
    exported = [row[: len(FIELDS)] for row in read_xlsx(folder / "out.xlsx").values]
    assert exported[1:] == sorted(rows)
    row = dict(zip(header, rows[1], strict=True))
    assert (row["name"], row["phone"], row["postal_code"]) == ("=1+1", "+16175550100", "02108")
    assert (row["review_count"], row["is_closed"], type(row["scraped_at"])) == (99, False, datetime)
    assert [row[2] for row in rows[:5]] == NAMES[:5]
    assert not any(cell.data_type == "f" for line in sheet for cell in line)


def test_export_selects(any_user, yelp):
    other = invent_city(2, seed=1, name="Quillmoor")
    server, out = yelp(3, other), any_user.folder / "out.json"
    any_user.crawl(server, run="first", reviews=2)
    server.shops[0].rating, old_rating = 1.0, server.shops[0].rating
    any_user.crawl(server, query="tea")
    any_user.crawl(server, place="Quillmoor", query="tea", reviews=1)

    def export(*options):
        assert any_user.scrapy("export", out, *options).code == 0
        return {record["id"]: record for record in json.loads(out.read_bytes())}

    assert export("--query", "TEA").keys() == ids(server.shops + other.shops)
    assert export("--place", "quillmoor, tx").keys() == ids(other.shops)
    assert export("--query", "coffee")[server.shops[0].id]["rating"] == 1.0
    assert export("--run", "first")[server.shops[0].id]["rating"] == old_rating
    reviews = export("--reviews", "--place", "Quillmoor").values()
    assert [tuple(review) for review in reviews] == [(*REVIEW_FIELDS, "business_name")] * 2

    before = out.read_bytes()
    for words in ([out, "--place", "Nowhere"], [out, "--run", "nope"], [any_user.folder / "x.pdf"]):
        result = any_user.scrapy("export", *words)
        assert (result.code, len(result.log.splitlines())) == (1, 1)
    assert out.read_bytes() == before
    assert not list(any_user.folder.glob(".*part"))


def test_appending_keeps_one_header_and_a_resumed_run_adds_nothing_twice(user, yelp):
    server, table, lines = yelp(3), user.folder / "out.csv", user.folder / "out.jsonl"
    lines.write_text('{"id": "no newline after me"}')
    for run in ("one", "two", "two"):
        assert user.crawl(server, "-o", table, "-o", lines, run=run).code == 0
    header, *rows = read_csv(table)
    assert (header, len(rows)) == (list(FIELDS), 6)
    assert len([json.loads(line) for line in lines.read_text().splitlines()]) == 7


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["-o", "{}/old.json"], "would corrupt it"),
        (["-o", "{}/old.csv"], "other columns"),
        (["-o", "{}/old.json", "-s", "FEED_MODE=create"], "exists already"),
        (["-O", "{}/old.json/new.json"], "can't write the feed"),
        (["-O", "{}/%(nope)s.json"], "placeholder"),
        (["-O", "nope://host/x.json"], "can't work"),
        (["-O", "{}/new.json", "-s", "FEED_EXPORT_ENCODING=cp1252"], "is UTF-8"),
    ],
)
def test_a_feed_that_cannot_work_is_refused_first(user, yelp, words, message):
    server = yelp(3)
    for name in ("old.json", "old.csv"):
        (user.folder / name).write_text("[1]")
    result = user.crawl(server, *(word.format(user.folder) for word in words))
    assert (result.code, server.visits) == (1, [])
    assert message in result.log
    assert (user.folder / "old.json").read_text() == "[1]"


def test_a_refused_run_leaves_a_feed_alone(user, yelp):
    feed = user.folder / "out.json"
    feed.write_text("[1]")
    for arguments in ({"place": "Nowhere"}, {"plcae": "typo"}):
        assert user.crawl(yelp(), "-O", feed, **arguments).code == 1
        assert feed.read_text() == "[1]"


def test_a_feed_that_fails_at_the_end_makes_the_run_partial(user, yelp):
    feed = user.folder / "out.json"
    server = yelp(3, intercept=lambda _: feed.mkdir(exist_ok=True))
    result = user.finish(user.start_crawl(server, "-O", feed))
    assert result.outcome == (1, "partial")
    assert "feed could not be written" in result.report["cause"]


def test_scrapys_feed_options_still_work(user, yelp):
    settings = {"FEED_EXPORT_FIELDS": "name,id", "FEED_EXPORT_BATCH_ITEM_COUNT": 2}
    result = user.crawl(
        yelp(5), "-O", user.folder / "%(query)s-%(batch_id)d.json", settings=settings
    )
    batches = [json.loads(path.read_bytes()) for path in sorted(user.folder.glob("coffee-*.json"))]
    assert (result.code, [len(batch) for batch in batches]) == (0, [2, 2, 1])
    assert list(batches[0][0]) == ["name", "id"]
    assert len(user.crawl(yelp(5), "-o", "-:jsonl").out.splitlines()) == 5


def test_terminal_codes_in_scraped_text_are_inert(user, yelp):
    server = yelp(2)
    user.crawl(server, source="api")
    server.shops[0].name, server.shops[1].id = "\x1b]0;owned\x07\x9b2J", "\x1b[2J"
    result = user.crawl(server, source="api")
    shown = [result.log, user.scrapy("changes").out, user.scrapy("changes", "--json").out]
    assert "owned" in shown[1]
    assert not set("\x1b\x07\x9b") & set("".join(shown))


def test_an_xml_feed_leaves_unknown_values_empty(user, yelp):
    server, feed = yelp(1), user.folder / "out.xml"
    server.shops[0].name = "Tea \x07 & <Cake>"
    assert user.crawl(server, "-O", feed, source="api").code == 0
    [item] = ElementTree.parse(feed).getroot()
    assert (item.findtext("website"), item.findtext("name")) == ("", "Tea \ufffd & <Cake>")
    assert "None" not in feed.read_text()


def test_text_too_long_for_a_cell_is_cut_with_a_mark(user, yelp):
    server, book = yelp(1), user.folder / "out.xlsx"
    body = api.business(server.shops[0]) | {"attributes": {"story": "🍰" * 20_000}}
    server.site.intercept = lambda _: Reply.of_json(body)
    crawled = user.crawl(server, "-O", book, source="api", businesses=body["id"])
    for said in (crawled.log, user.scrapy("export", book).out):
        assert "1 text had to be cut" in said
    text = openpyxl.load_workbook(book).active.cell(2, FIELDS.index("attributes") + 1).value
    assert text.endswith("🍰[cut]") and len(text.encode("utf-16-le")) <= 2 * 32_767
