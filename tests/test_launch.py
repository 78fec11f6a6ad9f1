"""The function that schedulers call."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.harness import FAST, PLACE, shifted_clock, wait_until
from yelpscrape import launch
from yelpscrape.practice.http import Reply
from yelpscrape.practice.site import KEY
from yelpscrape.runs.folder import RunFolder


@pytest.fixture
def server(user, yelp, monkeypatch):
    server = yelp(200)
    monkeypatch.setattr(os, "environ", user.env | {"YELP_API_URL": server.url, "YELP_API_KEY": KEY})
    return server


def test_typed_text_meets_no_shell_and_parallel_crawls_share_the_rate(server):
    search = {
        "place": PLACE,
        "query": "$(touch x); 'a' -s A=b",
        "price": [1, 2, 3, 4],
        "details": False,
    }
    run = launch.run_name("manual__2027-01-02T00:00:00+00:00", search)
    report = launch.crawl(search, run, parallel=4, settings=FAST | {"DOWNLOAD_DELAY": 0.05})
    assert server.visits[0].query["term"] == search["query"]
    assert server.visits[-1].at - server.visits[0].at >= 0.15 * (len(server.visits) - 1) > 0
    assert (
        len(json.loads(Path(launch.figures(report)["feed"]).read_bytes())) == report["businesses"]
    )
    launch.verify(run)


def test_a_failure_says_whether_a_retry_may_help(server):
    server.site.intercept = lambda visit: (
        Reply(b"", 500) if visit.query["term"] == "flaky" else None
    )
    cases = [
        ({"query": "flaky"}, True, "partial"),
        ({"place": "Nowhere"}, False, "refused"),
        ({"plcae": 1}, False, "plcae"),
    ]
    for number, (change, retry, words) in enumerate(cases):
        with pytest.raises(launch.CrawlFailed, match=words) as failure:
            launch.crawl({"place": PLACE, "query": "tea"} | change, f"r{number}", settings=FAST)
        assert failure.value.retry == retry
    with pytest.raises(launch.CrawlFailed, match="different search"):
        launch.crawl({"query": "other"}, "r0")


def test_the_package_imports_no_engine():
    source = "".join(
        path.read_text(encoding="utf-8") for path in Path(launch.__file__).parent.rglob("*.py")
    )
    assert not any(
        f"{word} {engine}" in source
        for word in ("import", "from")
        for engine in ("airflow", "prefect")
    )


def test_a_budget_is_the_total_over_all_tries(server):
    search = {"place": PLACE, "query": "tea", "details": True, "max_requests": 5}
    for _ in range(2):
        with pytest.raises(launch.CrawlFailed, match="max_requests=5 is spent") as failure:
            launch.crawl(search, "r", settings=FAST)
        assert (failure.value.retry, len(server.visits)) == (False, 5)
    report = launch.crawl(search | {"max_requests": 500}, "r", settings=FAST)
    assert report["requests_total"] == len(server.visits) == report["requests"] + 5


def test_a_dict_in_the_settings_and_a_late_retry(server, user):
    headers = {"DEFAULT_REQUEST_HEADERS": {"X-Team": "it's us"}}
    os.environ["YELP_SETTINGS"] = json.dumps(FAST | headers)
    launch.crawl({"place": PLACE, "query": "tea"}, "r")
    assert server.visits[0].headers["X-Team"] == "it's us"
    os.environ.update(shifted_clock(user, days=1))
    assert launch.crawl({"place": PLACE, "query": "tea"}, "r")["requests"] == 0


def test_the_crawl_stops_when_its_launcher_is_killed(server, user):
    search = {"place": PLACE, "query": "tea", "details": True}
    script = f"from yelpscrape import launch; launch.crawl({search}, 'r')"
    with subprocess.Popen([sys.executable, "-c", script], env=os.environ) as launcher:
        wait_until(lambda: len(server.visits) > 2)
        launcher.kill()
    wait_until(lambda: user.report("r")["finished_at"], 5)
    assert user.report("r")["outcome"] == "interrupted"
    wait_until(lambda: not RunFolder(user.data, "r").running)
    assert launch.crawl(search, "r", settings=FAST)["businesses"] == 200
