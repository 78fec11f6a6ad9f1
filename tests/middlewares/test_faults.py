"""Whatever goes wrong, nothing is lost and a bad run is never called good."""

import gzip
import itertools
import signal
import sqlite3
import ssl
import time
from email.utils import formatdate

import pytest

from tests.certificate import self_signed
from tests.harness import Mongod, Workspace, by_name, free_port, ids, pages, timeless, wait_until
from yelpscrape.practice import api, web
from yelpscrape.practice.city import invent_city
from yelpscrape.practice.http import Reply, Server
from yelpscrape.practice.site import KEY, PracticeYelp

ONE_AT_A_TIME = {"CONCURRENT_REQUESTS_PER_DOMAIN": 1}


def at_calls(replies):
    """Answers the numbered calls, counted from 1, in place of the site."""
    calls = itertools.count(1)
    return lambda visit: None if visit.path == "/robots.txt" else replies.get(next(calls))


def at_start(start, reply):
    return lambda visit: reply if visit.query.get("start") == str(start) else None


def test_one_bad_page_ends_nothing_and_is_fetched_alone_on_resume(any_user, yelp):
    server = yelp(47, intercept=at_start(20, Reply(b"", 500)))
    result = any_user.crawl(server, run="r")
    assert (result.outcome, len(result.records)) == ((1, "partial"), 37)
    [failure] = result.report["failures"]
    assert (failure["status"], failure["attempts"], failure["cause"]) == (500, 6, "HTTP 500")
    assert failure["url"] in result.log
    assert failure["url"] in any_user.scrapy("runs", "r").out

    server.site.intercept, server.visits = lambda _: None, []
    result = any_user.crawl(server, run="r")
    assert (result.outcome, len(result.records)) == ((0, "complete"), 47)
    assert [visit.query["start"] for visit in by_name(server)] == ["20"]
    assert len(server.visits) == 1 + 2, "and two probes, which wait for a whole listing"
    assert len(any_user.stored()) == 47


@pytest.mark.parametrize(
    "reply",
    [
        Reply(b"<html>unreadable</html>"),
        Reply(b"", 404),
        Reply(web.BLOCK_PAGE),
        Reply(status=302, headers={"Location": "/visit_captcha?next=x"}),
        Reply(b"not gzip", headers={"Content-Encoding": "gzip"}),
    ],
    ids=["unreadable", "404", "block", "block-redirect", "bad-gzip"],
)
def test_the_archive_never_serves_a_bad_answer_to_a_resumed_run(user, yelp, reply):
    server = yelp(20, intercept=at_start(10, reply))
    assert user.crawl(server, run="r").code == 1
    server.site.intercept, server.visits = lambda _: None, []
    result = user.crawl(server, run="r")
    assert (result.outcome, len(result.records)) == ((0, "complete"), 20)
    assert [visit.query["start"] for visit in by_name(server)] in (["10"], ["10", "20"])
    assert {visit.path for visit in pages(server)} == {"/search"}


def test_transient_faults_are_retried_with_a_doubling_wait(user, yelp):
    faults = [Reply(fault="reset"), Reply(b"x" * 99, fault="cut"), Reply(b"", 503)]
    server = yelp(5, intercept=at_calls(dict(enumerate(faults, 1))))
    result = user.crawl(server, source="api", settings={"YELP_BACKOFF_SECONDS": 0.1})
    assert result.outcome == (0, "complete")
    waits = [b.at - a.at for a, b in itertools.pairwise(server.visits[:4])]
    assert [wait >= least for wait, least in zip(waits, (0.1, 0.2, 0.4), strict=True)] == [True] * 3


@pytest.mark.parametrize("status", [200, 403, 503])
def test_a_block_page_stops_the_run_and_is_not_retried(user, yelp, status):
    server = yelp(intercept=lambda _: Reply(web.BLOCK_PAGE, status))
    result = user.crawl(server)
    assert result.outcome == (1, "refused")
    assert "blocked" in result.report["cause"]
    assert len(server.visits) == 1


def test_robots_txt_governs_the_web_only(user, yelp):
    server = yelp(robots="User-agent: *\nDisallow: /\n")
    result = user.crawl(server, run="r")
    assert (result.outcome, pages(server)) == ((1, "refused"), [])
    assert all(way in result.log for way in ("YELP_API_KEY", "saved", "ROBOTSTXT_OBEY=False"))
    assert user.crawl(server, source="api").code == 0
    assert user.crawl(server, settings={"ROBOTSTXT_OBEY": False}).code == 0
    server.site.robots = ""
    assert user.crawl(server, run="r").code == 0


def test_a_robots_txt_that_cannot_be_read_is_not_permission(user, yelp):
    server = yelp(intercept=lambda visit: Reply(b"", 500) if "robots" in visit.path else None)
    assert (user.crawl(server).outcome, pages(server)) == ((1, "interrupted"), [])
    assert "connection refused" in user.crawl().report["cause"]


def test_two_limits_behind_one_status(user, yelp):
    quota = api.error(429, "ACCESS_LIMIT_REACHED")
    quota.headers["RateLimit-ResetTime"] = "2027-01-03T00:00:00+00:00"
    replies = {3: api.error(429, "TOO_MANY_REQUESTS_PER_SECOND"), 8: quota}
    server = yelp(700, intercept=at_calls(replies))
    result = user.crawl(server, source="api", run="r", settings=ONE_AT_A_TIME)
    assert (result.outcome, len(server.visits)) == ((1, "interrupted"), 8)
    assert "2027-01-03T00:00:00" in result.report["cause"]
    assert "-a run=r" in result.report["next_step"]
    assert result.by_id.keys() == user.stored().keys() and len(result.records) > 100

    answered = {visit.target for n, visit in enumerate(server.visits, 1) if n not in replies}
    result = user.crawl(server, source="api", run="r")
    assert (result.outcome, len(result.records)) == ((0, "complete"), 700)
    assert not answered & {visit.target for visit in server.visits[8:]}
    both_attempts, server.visits = {visit.target for visit in server.visits}, []
    user.crawl(server, source="api", env={"YELP_DATA_DIR": str(user.folder / "other")})
    assert both_attempts == {visit.target for visit in server.visits}, "the plan is the same"


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_holds_the_whole_host(user, yelp, as_date):
    calls = itertools.count(1)

    def intercept(_):
        when = formatdate(time.time() + 3.1, usegmt=True) if as_date else "3"
        return Reply(b"", 429, {"Retry-After": when}) if next(calls) == 2 else None

    server = yelp(200, intercept=intercept)
    assert user.crawl(server, source="api", settings=ONE_AT_A_TIME).outcome == (0, "complete")
    assert server.visits[2].at - server.visits[1].at >= 3


def test_a_day_long_retry_after_interrupts(user, yelp):
    server = yelp(50, intercept=at_calls({2: Reply(b"", 429, {"Retry-After": "86400"})}))
    result = user.crawl(server, settings=ONE_AT_A_TIME)
    assert (result.outcome, len(pages(server))) == ((1, "interrupted"), 2)
    assert "86,400 s" in result.report["cause"]


def test_a_budget_is_kept_exactly_and_resumes(user, yelp):
    server = yelp(12)
    for spent in (5, 10):
        result = user.crawl(server, source="api", details="true", max_requests=5, run="r")
        assert (result.outcome, len(server.visits)) == ((1, "interrupted"), spent)
        assert len(result.records) == 12, "listings are kept"
    result = user.crawl(server, source="api", max_requests=5, run="r")
    assert (result.outcome, len(server.visits)) == ((0, "complete"), 15)
    assert all(record["is_claimed"] for record in result.records)


def test_a_site_that_is_down_is_given_up_on(user, yelp):
    server = yelp(200, intercept=lambda v: Reply(b"", 502) if v.path.startswith("/biz") else None)
    result = user.crawl(server, details="true", settings={"RETRY_TIMES": 1})
    assert result.outcome == (1, "interrupted")
    assert "down" in result.report["cause"]
    assert len(server.visits) < 100


@pytest.mark.parametrize(
    "reply", [None, Reply(fault="hang"), Reply(b"", 500)], ids=["queued", "hung", "retry"]
)
def test_one_ctrl_c_stops_the_run(user, yelp, reply):
    server = yelp(100, intercept=lambda v: reply if v.query.get("start", "0") != "0" else None)
    slow = {"DOWNLOAD_DELAY": 0.5, "YELP_BACKOFF_SECONDS": 60}
    process = user.start_crawl(server, run="r", settings=slow)
    wait_until(lambda: len(pages(server)) >= 2)
    process.send_signal(signal.SIGINT)
    result = user.finish(process, timeout=5)
    assert result.outcome == (1, "interrupted")
    assert "Traceback" not in result.log
    assert len(user.stored()) == len(result.records) >= 10
    assert not result.report["failures"]


def test_a_killed_run_resumes_to_the_unbroken_result(any_user, yelp, tmp_path):
    server = yelp(2000)
    unbroken_user = Workspace(tmp_path / "unbroken")
    unbroken = unbroken_user.crawl(server, source="api")
    calls = len(server.visits)
    process = any_user.start_crawl(server, source="api", run="r", settings={"DOWNLOAD_DELAY": 0.02})
    wait_until(lambda: len(server.visits) > calls * 1.5)
    process.kill()
    any_user.finish(process)
    assert [run["outcome"] for run in any_user.scrapy("runs", "--json").json] == ["interrupted"]
    assert any_user.scrapy("verify", "r").code == 1

    resumed = any_user.crawl(server, source="api", run="r")
    assert resumed.outcome == (0, "complete")
    assert timeless(resumed.records) == timeless(unbroken.records)
    assert timeless(any_user.stored()) == timeless(unbroken_user.stored())
    assert len(server.visits) <= 2 * calls + 4, "only what was in flight is asked for again"


def test_a_run_has_one_writer_and_one_job(user, yelp):
    server = yelp(intercept=at_calls({1: Reply(fault="hang")}))
    process = user.start_crawl(server, run="r")
    wait_until(lambda: pages(server))
    assert "already running" in user.crawl(server, run="r").log
    assert user.scrapy("runs", "r", "--json").json["outcome"] == "running"
    process.kill()
    user.finish(process)
    before = user.crawl(server, run="r").report
    for other in ({"query": "tea"}, {"source": "api"}, {"details": "true"}):
        result = user.crawl(server, run="r", **other)
        assert (result.code, result.report) == (1, before)
        assert "different search" in result.log


def test_offline_loads_a_run_into_mongodb_and_overwrites_nothing_newer(mongo_user, yelp):
    server = yelp(12)
    shop, on_sqlite = server.shops[0], {"MONGO_URI": ""}
    shop.rating = 3.0
    old = mongo_user.crawl(server, run="old", details="true", reviews=2, env=on_sqlite)
    shop.rating = 4.0
    mongo_user.crawl(server, limit=1)
    replay = mongo_user.crawl(run="old", offline="true")
    assert (replay.outcome, replay.report["requests"]) == ((0, "complete"), 0)
    assert replay.by_id == old.by_id
    stored = mongo_user.stored()
    assert stored.keys() == ids(server.shops)
    assert (stored[shop.id]["rating"], stored[shop.id]["postal_code"]) == (4.0, shop.postal_code)


def test_offline_reports_what_the_archive_lacks(user, yelp):
    server = yelp(30, intercept=at_start(10, Reply(fault="reset")))
    user.crawl(server, run="r", settings={"RETRY_TIMES": 0})
    server.visits.clear()
    result = user.crawl(server, run="r", offline="true")
    assert (result.outcome, len(result.records), server.visits) == ((1, "partial"), 20, [])
    assert result.report["failures"][0]["cause"] == "not in the run's archive"


def test_an_unreachable_mongodb_fails_and_never_falls_back(user, yelp):
    server = yelp()
    uri = f"mongodb://me:hunter2%40secret@127.0.0.1:{free_port()}/?serverSelectionTimeoutMS=200"
    result = user.crawl(server, "-L", "DEBUG", env={"MONGO_URI": uri})
    assert (result.outcome, server.visits) == ((1, "interrupted"), [])
    assert "can't reach MongoDB" in result.report["cause"]
    assert not (user.data / "yelp.sqlite").exists()
    malformed = user.crawl(server, env={"MONGO_URI": "mongodb://me:hunter2/a@b@127.0.0.1:1"})
    assert malformed.code == 1
    assert "hunter2" not in str(result) + str(malformed)


@pytest.mark.parametrize("comes_back", [True, False])
def test_mongodb_going_away_in_mid_run(has_mongod, tmp_path, yelp, comes_back):
    server = yelp(1200)
    with Mongod(tmp_path / "db") as mongod:
        user = Workspace(tmp_path, mongod.new_uri() + "?serverSelectionTimeoutMS=300")
        settings = {"DOWNLOAD_DELAY": 0.05, "YELP_STORE_WAIT_SECONDS": 60 if comes_back else 0.5}
        process = user.start_crawl(server, source="api", run="r", settings=settings)
        wait_until(lambda: len(server.visits) > 25)
        mongod.kill()
        if not comes_back:
            lost = user.finish(process)
            assert lost.outcome == (1, "interrupted")
        mongod.start()
        if not comes_back:
            assert len(user.stored()) >= lost.report["businesses"]
            process = user.start_crawl(server, source="api", run="r")
        assert user.finish(process).outcome == (0, "complete")
        assert user.stored().keys() == ids(server.shops)


def test_the_key_is_in_no_log_archive_or_report(user, yelp):
    server, key = yelp(), "Wrong-Key_" * 12

    def gzipped(visit):
        reply = server.site.answer(visit)
        assert key.encode() in reply.body
        return Reply(gzip.compress(reply.body), reply.status, {"Content-Encoding": "gzip"})

    server.site.intercept = gzipped
    result = user.crawl(
        server, "-L", "DEBUG", source="api", run="r", settings={"YELP_API_KEY": key}
    )
    assert (result.outcome, len(server.visits)) == ((1, "refused"), 1)
    body = user.scrapy("runs", "r", "--body", result.report["failures"][0]["url"]).out
    assert "does not match" in body
    assert key not in result.log + body
    assert not any(key.encode() in f.read_bytes() for f in user.data.rglob("*") if f.is_file())


def test_redirects_go_to_no_other_host_or_paid_click_and_end(user, yelp):
    elsewhere = yelp()
    for source, location in (
        ("api", elsewhere.url + "/v3"),
        ("web", "/adredir?x=1"),
        ("web", "/loop"),
    ):
        reply = Reply(status=302, headers={"Location": location})
        server = yelp(intercept=lambda v, reply=reply: None if "robots" in v.path else reply)
        assert user.crawl(server, source=source).outcome == (1, "partial")
        assert len(pages(server)) == (6 if location == "/loop" else 1)
    assert not elsewhere.visits


@pytest.mark.parametrize(
    ("body", "headers", "words"),
    [
        (lambda: b" " * 21_000_000, {}, "larger than"),
        (lambda: gzip.compress(b" " * 30_000_000, 1), {"Content-Encoding": "gzip"}, "larger than"),
        (lambda: b'{"businesses":' + b"[" * 200_000, {}, "nested too deeply"),
    ],
    ids=["size", "decompressed-size", "nesting"],
)
def test_a_response_past_a_limit_fails_at_once(user, yelp, body, headers, words):
    server = yelp(intercept=lambda _: Reply(body(), 200, headers))
    result = user.crawl(server, source="api")
    assert (result.outcome, len(server.visits)) == ((1, "partial"), 1)
    assert words in result.report["cause"]


def test_certificates_are_verified(user, tmp_path):
    (tmp_path / "site.pem").write_bytes(self_signed())
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "site.pem")
    server = Server(PracticeYelp([invent_city(3)]).answer)
    server.socket = context.wrap_socket(server.socket, server_side=True)
    server.url = server.url.replace("http:", "https:")
    with server:
        result = user.crawl(server, source="api", settings={"RETRY_TIMES": 0})
        assert (result.code, server.visits) == (1, [])
        assert "certificate" in result.report["cause"]
        trusting = {"DOWNLOAD_VERIFY_CERTIFICATES": False}
        assert user.crawl(server, source="api", settings=trusting).code == 0
        assert server.visits[0].headers["Authorization"] == f"Bearer {KEY}"


def test_a_store_that_drops_writes_fails_verification(user, yelp):
    server = yelp(5)
    user.store.prepare()
    with sqlite3.connect(user.data / "yelp.sqlite") as database:
        database.execute(
            "CREATE TRIGGER leak BEFORE INSERT ON businesses "
            f"WHEN NEW.id = '{server.shops[2].id}' BEGIN SELECT RAISE(IGNORE); END"
        )
    result = user.crawl(server)
    assert result.outcome == (1, "partial")
    assert f"business {server.shops[2].id} is missing" in result.report["cause"]


def test_a_crawl_that_scrapy_closes_early_is_not_good(user, yelp):
    result = user.crawl(yelp(200), settings={"CLOSESPIDER_ITEMCOUNT": 5, "DOWNLOAD_DELAY": 0.1})
    assert result.outcome == (1, "interrupted")


def test_a_search_that_yelp_stops_in_the_middle_resumes(user, yelp):
    server = yelp(30, intercept=at_start(20, Reply(web.exception_page("somethingNew", "2025"))))
    result = user.crawl(server, run="r")
    assert (result.outcome, len(result.records)) == ((1, "partial"), 20)
    assert "somethingNew" in result.report["cause"]
    server.site.intercept = lambda _: None
    assert user.crawl(server, run="r").outcome == (0, "complete")


def test_a_robots_txt_is_followed_to_another_host(user, yelp):
    other = yelp(robots="User-agent: *\nDisallow: /\n")
    moved = Reply(status=301, headers={"Location": f"{other.url}/robots.txt"})
    server = yelp(intercept=lambda visit: moved if visit.path == "/robots.txt" else None)
    assert (user.crawl(server).outcome, pages(server)) == ((1, "refused"), [])
    assert len(other.visits) == 1


def test_retry_after_as_an_asctime_date_away_from_utc(user, yelp):
    calls = itertools.count(1)

    def intercept(_):
        when = time.asctime(time.gmtime(time.time() + 2))
        return Reply(b"", 429, {"Retry-After": when}) if next(calls) == 1 else None

    server = yelp(5, intercept=intercept)
    assert user.crawl(server, source="api", env={"TZ": "XXX+8"}).outcome == (0, "complete")
    assert 1 <= server.visits[1].at - server.visits[0].at < 10
