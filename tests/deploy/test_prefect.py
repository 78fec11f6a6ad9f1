import json
import subprocess
import threading
import time
from urllib.request import ProxyHandler, Request, build_opener

import pytest

from tests.deploy.conftest import NO_TELEMETRY, daemon, programs
from tests.deploy.engines import FLAKY, HEALTHY, REFUSED, environment, fail_once, offsets
from tests.harness import PLACE, ROOT, Workspace, by_name, free_port

pytestmark = pytest.mark.deploy


@pytest.fixture(scope="module")
def prefect(tmp_path_factory):
    tools, home, port = programs("prefect"), tmp_path_factory.mktemp("prefect"), free_port()
    api = f"http://127.0.0.1:{port}/api"
    own = NO_TELEMETRY | {"PREFECT_HOME": str(home), "PREFECT_API_URL": api}

    def run_flow(user, server, searches):
        """The flow's exit status, and the rows of its artifact."""
        env = (
            environment(user, server)
            | own
            | {"PREFECT_LOCAL_STORAGE_PATH": str(user.folder / "cache")}
        )
        words = [tools / "python", ROOT / "deploy" / "prefect_flow.py", json.dumps(searches)]
        done = subprocess.run(words, env=env, timeout=300, check=False)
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
    server = yelp(120, intercept=fail_once())
    status, [row] = prefect(mongo_user, server, [FLAKY])
    assert (status, row["outcome"], len(mongo_user.stored())) == (0, "complete", 120)
    assert offsets(server, "flaky") == [0, 50, 50, 100]


def test_a_refusal_stops_no_other_search_and_fails_the_flow(prefect, mongo_user, yelp):
    server = yelp(10)
    status, rows = prefect(mongo_user, server, [REFUSED, HEALTHY])
    assert (status, [row["outcome"] for row in rows]) == (1, ["refused", "complete"])
    assert offsets(server, "refused") == [0], "a refusal is not retried"
