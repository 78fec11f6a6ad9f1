import json
import subprocess
import threading
import time
from urllib.request import ProxyHandler, Request, build_opener

import pytest

from tests.deploy.conftest import NO_TELEMETRY, daemon, programs
from tests.deploy.engines import FLAKY, HEALTHY, REFUSED, environment, fail_once, offsets
from tests.harness import PLACE, ROOT, Workspace, by_name, free_port, wait_until

pytestmark = pytest.mark.deploy


@pytest.fixture(scope="module")
def prefect(tmp_path_factory):
    tools, home, port = programs("prefect"), tmp_path_factory.mktemp("prefect"), free_port()
    api = f"http://127.0.0.1:{port}/api"
    own = NO_TELEMETRY | {"PREFECT_HOME": str(home), "PREFECT_API_URL": api}

    def run_flow(user, server, searches, meanwhile=None):
        """The flow's exit status, and the rows of its artifact."""
        env = (
            environment(user, server)
            | own
            | {"PREFECT_LOCAL_STORAGE_PATH": str(user.folder / "cache")}
        )
        words = [tools / "python", ROOT / "deploy" / "prefect_flow.py", json.dumps(searches)]
        with subprocess.Popen(words, env=env) as done:
            if meanwhile:
                return meanwhile(done)
        with build_opener(ProxyHandler({})).open(
            Request(f"{api}/artifacts/yelp-searches/latest")
        ) as reply:
            return done.returncode, json.loads(json.load(reply)["data"])

    words = [tools / "prefect", "server", "start", "--host", "127.0.0.1", "--port", port, "--no-ui"]
    with daemon(words, port, home / "log", env=Workspace(home).env | own):
        yield run_flow


def test_searches_run_two_at_a_time_and_are_cached(prefect, mongo_user, yelp):
    lock, busy, most = threading.Lock(), set(), []

    def slowly(visit):
        with lock:
            busy.add(visit.query["term"])
            most.append(len(busy))
        time.sleep(4 * ("location" in visit.query))
        busy.discard(visit.query["term"])

    server = yelp(10, intercept=slowly)
    searches = [{"place": PLACE, "query": f"q{n}"} for n in range(3)]
    status, rows = prefect(mongo_user, server, searches)
    assert (status, max(most)) == (0, 2)
    assert [(row["outcome"], row["businesses"]) for row in rows] == [("complete", 10)] * 3
    assert prefect(mongo_user, server, searches) == (0, rows)
    assert len(by_name(server)) == 3


def test_a_retry_resumes_the_run(prefect, mongo_user, yelp):
    server = yelp(123, intercept=fail_once())
    status, [row] = prefect(mongo_user, server, [FLAKY])
    assert (status, row["outcome"], len(mongo_user.stored())) == (0, "complete", 123)
    assert offsets(server, "flaky") == [0, 50, 50, 100]


def test_a_refusal_stops_no_other_search_and_fails_the_flow(prefect, mongo_user, yelp):
    server = yelp(10)
    status, rows = prefect(mongo_user, server, [REFUSED, HEALTHY])
    assert (status, [row["outcome"] for row in rows]) == (1, ["refused", "complete"])
    assert offsets(server, "refused") == [0], "a refusal is not retried"


def test_a_budget_is_not_spent_again_by_retries(prefect, mongo_user, yelp):
    server = yelp(900)
    status, [row] = prefect(mongo_user, server, [HEALTHY | {"max_requests": 5}])
    assert (status, row["outcome"], len(server.visits)) == (1, "interrupted", 5)


def test_a_cancelled_flow_stops_spending(prefect, mongo_user, yelp):
    server = yelp(900, intercept=lambda _: time.sleep(0.5))

    def cancel(flow):
        wait_until(lambda: len(server.visits) > 2, 120)
        flow.terminate()
        cancelled = time.monotonic()
        flow.wait(60)
        return server.visits[-1].at - cancelled

    assert prefect(mongo_user, server, [HEALTHY | {"details": True}], cancel) < 5
    [report] = mongo_user.scrapy("runs", "--json").json
    assert (report["outcome"], report["cause"]) == ("interrupted", "it was told to stop")
