"""A user's own Scrapy code works beside ours."""

import json

import openpyxl
import pytest

from tests.harness import FAST, PLACE, ids, pages, pairs
from yelpscrape.practice.http import Reply, Server
from yelpscrape.practice.site import KEY

OWN_SPIDERS = {"SPIDER_MODULES": "tests.own_code"}


def own(**priorities):
    return json.dumps({f"tests.own_code.{name}": n for name, n in priorities.items()})


@pytest.fixture
def events(user):
    file = user.folder / "events"
    user.env["EVENTS"] = str(file)
    return lambda: file.read_text().splitlines()


def test_own_components_run_beside_ours(user, yelp, events):
    server = yelp(12)
    settings = {
        "DOWNLOADER_MIDDLEWARES": own(AddHeader=543),
        "SPIDER_MIDDLEWARES": own(CountItems=543),
        "EXTENSIONS": own(Listener=500),
        "ADDONS": own(OwnAddon=1),
    }
    result = user.crawl(server, settings=settings, run="r")
    assert (result.outcome, user.stored().keys()) == ((0, "complete"), ids(server.shops))
    assert {visit.headers["X-Team"] for visit in server.visits} == {"data"}
    assert sorted(events()) == ["addon"] + ["output"] * 12 + ["scraped"] * 12
    assert user.crawl(run="r", offline="true").by_id == result.by_id


@pytest.mark.parametrize("priority", [0, 250, 900])
def test_a_pipeline_that_drops_items_leaves_the_history_whole(user, yelp, priority):
    server = yelp(40)
    user.crawl(server)
    result = user.crawl(server, settings={"ITEM_PIPELINES": own(KeepTheBest=priority)})
    best = ids(shop for shop in server.shops if shop.rating >= 4.6)
    assert (result.outcome, result.by_id.keys()) == ((0, "complete"), best)
    assert 0 < len(best) < 20 and all(record["mine"] for record in result.records)
    assert user.changes() == set()
    assert [bool(business["categories"]) for business in user.stored().values()] == [True] * 40


def test_records_that_never_reach_the_store_are_not_a_good_run(user, yelp):
    result = user.crawl(yelp(5), settings={"SPIDER_MIDDLEWARES": own(DropEverything=543)})
    assert result.outcome == (1, "partial")
    assert "5 of 5 records never reached the store" in result.report["cause"]


def test_a_pipeline_that_raises_is_named(user, yelp):
    result = user.finish(user.start_crawl(yelp(5), settings={"ITEM_PIPELINES": own(Broken=300)}))
    assert result.outcome == (1, "partial")
    assert result.report["cause"] == "your own code in tests.own_code raised KeyError"
    assert len(user.stored()) == 5


def test_a_pipelines_own_requests_are_not_the_runs(user, yelp, events):
    server = yelp(3)
    with Server(lambda _: Reply(b"", 403)) as hook:
        settings, env = {"ITEM_PIPELINES": own(Webhook=300)}, {"HOOK": f"{hook.url}/v3/hook"}
        result = user.crawl(server, source="api", settings=settings, env=env)
    assert (result.outcome, result.report["requests"]) == ((0, "complete"), len(server.visits))
    assert events() == ["hook 403"] * 3
    assert not any("Authorization" in visit.headers for visit in hook.visits)


def test_a_plain_spider_gets_stock_scrapy(user):
    feeds = [user.folder / name for name in ("out.json", "out.csv", "out.xlsx")]
    with Server(lambda _: Reply(b"hello")) as server:
        words = [word for feed in feeds for word in ("-O", feed)] + pairs("-s", OWN_SPIDERS)
        result = user.scrapy("crawl", "plain", "-a", f"url={server.url}", *words)
    assert (result.code, "Dumping Scrapy stats" in result.log) == (0, True)
    assert json.loads(feeds[0].read_text()) == [{"text": "hello"}]
    assert feeds[1].read_text().split() == ["text", "hello"]
    assert list(openpyxl.load_workbook(feeds[2]).active.values) == [("text",), ("hello",)]
    assert not user.data.exists()


def test_a_subclass_fixes_arguments_and_adds_its_own(user, yelp):
    server = yelp(30)

    def crawl(**arguments):
        given = {"place": None, "query": None, "town": "Larkspur Falls"} | arguments
        return user.crawl(server, spider="coffee", settings=OWN_SPIDERS, **given)

    result = crawl(least_rating=4)
    cheap = [shop for shop in server.shops if shop.price in (1, 2)]
    assert (result.outcome, user.stored().keys()) == ((0, "complete"), ids(cheap))
    assert result.by_id.keys() == ids(shop for shop in cheap if shop.rating >= 4)
    assert {(r["place"], r["is_claimed"]) for r in result.records} == {(PLACE, True)}
    assert "crawl coffee -a run=" in result.report["resume"]
    assert crawl(price=3).by_id.keys() == ids(shop for shop in server.shops if shop.price == 3)
    assert "did you mean 'least_rating'" in crawl(least_ratng=4).log


@pytest.mark.parametrize("spider", ["yelp", "saved"])
def test_scrapys_own_commands_work_with_our_spiders(user, yelp, spider):
    server = yelp(2)
    shop = server.shops[0]
    options = [f"--spider={spider}", *pairs("-s", FAST), f"{server.url}/biz/{shop.id}"]
    fetched = user.scrapy("fetch", *options)
    shell = user.scrapy("shell", "-c", "next(spider.parse(response))['name']", *options)
    parsed = user.scrapy("parse", "--nocolour", "-a", f"place={PLACE}", "-a", "query=x", *options)
    for result in (fetched, shell, parsed):
        assert (result.code, "Traceback" in result.log) == (0, False), result.log
    assert "yelp-biz-id" in fetched.out
    assert shell.out.strip() == shop.name
    assert f"'postal_code': '{shop.postal_code}'" in parsed.out
    assert not user.data.exists()


def test_fetch_sends_the_key_to_the_api_and_does_not_show_it(user, yelp):
    server = yelp(2, robots="User-agent: *\nDisallow: /")
    url = f"{server.url}/v3/businesses/{server.shops[0].id}"
    env = {"YELP_API_URL": server.url, "YELP_API_KEY": KEY}
    assert user.scrapy("fetch", "--spider=yelp", url, env=env).json["id"] == server.shops[0].id
    headers = user.scrapy("fetch", "--spider=yelp", "--headers", url, env=env).out
    assert "User-Agent" in headers and KEY not in headers
    wrong = user.scrapy("fetch", "--spider=yelp", url, env=env | {"YELP_API_KEY": KEY[::-1]}).out
    assert "does not match" in wrong and KEY[::-1] not in wrong


def test_fetch_obeys_robots_txt(user, yelp):
    server = yelp(robots="User-agent: *\nDisallow: /")
    for spider in ([], ["--spider=yelp"]):
        user.scrapy("fetch", *spider, f"{server.url}/search")
    assert (len(server.visits), pages(server)) == (2, [])


def test_a_proxy_from_the_environment_is_used(user, yelp):
    proxy = yelp(3)
    target = user.env["YELP_WEB_URL"]
    result = user.crawl(env={"http_proxy": proxy.url, "no_proxy": ""})
    assert (result.outcome, len(result.records)) == ((0, "complete"), 3)
    assert all(visit.target.startswith(target) for visit in proxy.visits)
