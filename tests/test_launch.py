"""The function that schedulers call."""

import json
import os
from pathlib import Path

import pytest

from tests.harness import FAST, PLACE
from yelpscrape import launch
from yelpscrape.practice.http import Reply
from yelpscrape.practice.site import KEY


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
