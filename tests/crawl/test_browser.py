"""Crawling in real Chromium."""

import base64
import signal
import uuid
from pathlib import Path

import pytest

from tests.harness import ids, pages, wait_until
from yelpscrape.practice import web
from yelpscrape.practice.http import Reply

pytestmark = pytest.mark.usefixtures("chromium")


def processes_with(mark):
    """Those that inherited this environment variable's value."""

    def has_mark(path):
        try:
            return mark.encode() in path.read_bytes()
        except OSError:
            return False

    return [path for path in Path("/proc").glob("[0-9]*/environ") if has_mark(path)]


def test_data_that_appears_only_after_a_script_has_run(user, yelp):
    server = yelp(12)

    def scripted(visit):
        if visit.path == "/robots.txt" or visit.path.startswith("/asset"):
            return None
        page = base64.b64encode(server.site.answer(visit).body).decode()
        script = f"""setTimeout(() => {{
            const bytes = Uint8Array.from(atob("{page}"), (c) => c.charCodeAt(0));
            const html = new TextDecoder().decode(bytes);
            document.body.append(document.createRange().createContextualFragment(html));
        }}, 300)"""
        extras = "<img src=/asset.png><video src=/asset.mp4></video><iframe src=/adredir></iframe>"
        return Reply(f"<html><body>{extras}<script>{script}</script></body></html>".encode())

    server.site.intercept = scripted
    assert user.crawl(server, run="r", limit=12).outcome == (1, "partial")
    result = user.crawl(server, run="r", browser="true")
    assert (result.outcome, result.by_id.keys()) == ((0, "complete"), ids(server.shops))
    assert {visit.path for visit in pages(server)} <= {"/search", "/favicon.ico"}
    assert all(
        visit.headers.get("User-Agent", visit.headers.get("user-agent")).startswith("yelpscrape/")
        for visit in server.visits
    )
    assert user.crawl(run="r", offline="true").by_id == result.by_id


def test_pages_that_never_answer(user, yelp):
    server, mark = yelp(20), uuid.uuid4().hex
    silent = {f"/biz/{shop.alias}" for shop in server.shops[::4]}
    server.site.intercept = lambda visit: Reply(fault="hang") if visit.path in silent else None
    result = user.crawl(
        server,
        businesses=",".join(shop.alias for shop in server.shops),
        browser="true",
        settings={"DOWNLOAD_TIMEOUT": 5, "RETRY_TIMES": 1, "CONCURRENT_REQUESTS_PER_DOMAIN": 6},
        env={"MARK": mark},
    )
    assert (result.outcome, len(result.records)) == ((1, "partial"), 15)
    assert [(f["cause"], f["attempts"]) for f in result.report["failures"]] == [("timeout", 2)] * 5
    assert wait_until(lambda: not processes_with(mark), 5)


def test_blocks_and_robots_txt_still_apply(user, yelp):
    blocked = yelp(intercept=lambda v: Reply(web.BLOCK_PAGE, 403) if v.path == "/search" else None)
    assert user.crawl(blocked, browser="true").outcome == (1, "refused")
    assert [visit.path for visit in blocked.visits].count("/search") == 1
    forbidden = yelp(robots="User-agent: *\nDisallow: /")
    assert (user.crawl(forbidden, browser="true").outcome, pages(forbidden)) == ((1, "refused"), [])


def test_ctrl_c_stops_a_browser_that_is_waiting(user, yelp):
    server = yelp(intercept=lambda v: Reply(fault="hang") if v.path == "/search" else None)
    mark = uuid.uuid4().hex
    process = user.start_crawl(server, browser="true", env={"MARK": mark})
    wait_until(lambda: pages(server))
    process.send_signal(signal.SIGINT)
    result = user.finish(process, timeout=10)
    assert (result.outcome, "Traceback" in result.log) == ((1, "interrupted"), False)
    assert wait_until(lambda: not processes_with(mark), 5)


def test_without_chromium_one_line_says_how_to_get_it(user, yelp):
    nowhere = {"PATH": str(user.folder), "PLAYWRIGHT_BROWSERS_PATH": str(user.folder)}
    result = user.crawl(yelp(), browser="true", env=nowhere)
    [line] = result.log.splitlines()
    assert (result.code, "playwright install chromium" in line) == (1, True)


def test_a_crawl_without_the_browser_does_not_load_it(user, yelp):
    result = user.crawl(yelp(3), limit=3, env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert "msgspec" in result.log
    slow = ("playwright", "numpy", "pymongo", "jinja2", "zipcodes", "pycountry")
    assert [name for name in slow if name in result.log] == []
