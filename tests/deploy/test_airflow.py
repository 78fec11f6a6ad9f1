import json
import shutil

import pytest

from tests.deploy.conftest import NO_TELEMETRY, programs, run
from tests.deploy.engines import FLAKY, HEALTHY, REFUSED, environment, fail_once, offsets
from tests.harness import PLACE, ROOT, Workspace

pytestmark = pytest.mark.deploy

DRIVER = """
import json, sys
from airflow_dag import yelp_dag
run = yelp_dag.test(run_conf=json.loads(sys.argv[1]))
tasks = {f"{t.task_id}[{t.map_index}]": [t.state, t.try_number] for t in run.get_task_instances()}
open(sys.argv[2], "w").write(json.dumps([run.state, tasks]))
"""


@pytest.fixture(scope="module")
def airflow(tmp_path_factory):
    tools, home = programs("airflow"), tmp_path_factory.mktemp("airflow")
    (home / "dags").mkdir()
    shutil.copy(ROOT / "deploy" / "airflow_dag.py", home / "dags")
    own = NO_TELEMETRY | {"AIRFLOW_HOME": str(home), "AIRFLOW__CORE__LOAD_EXAMPLES": "False"}
    env = Workspace(home).env | own
    run(tools / "airflow", "db", "migrate", env=env)
    run(tools / "airflow", "pools", "set", "yelp", "2", "Yelp crawls", env=env)
    run(tools / "airflow", "variables", "set", "place", PLACE, env=env)
    run(tools / "airflow", "variables", "set", "search_query", "healthy", env=env)

    def run_dag(user, server, searches):
        conf, result = json.dumps({"searches": searches}), user.folder / "dag-run.json"
        env = environment(user, server) | own
        run(tools / "python", "-c", DRIVER, conf, result, env=env, cwd=home / "dags")
        return json.loads(result.read_text())

    return run_dag


def test_the_variables_give_a_healthy_run(airflow, mongo_user, yelp):
    state, tasks = airflow(mongo_user, yelp(60), [])
    assert state == "success"
    assert tasks.keys() == {"plan[-1]", "search.crawl[0]", "search.verify[0]", "summarise[-1]"}
    [feed] = mongo_user.data.glob("runs/*/businesses.json")
    assert len(mongo_user.stored()) == len(json.loads(feed.read_bytes())) == 60


def test_a_retry_resumes_the_run(airflow, mongo_user, yelp):
    server = yelp(123, intercept=fail_once())
    state, tasks = airflow(mongo_user, server, [HEALTHY, FLAKY])
    assert (state, tasks["search.crawl[1]"]) == ("success", ["success", 2])
    assert offsets(server, "flaky") == [0, 50, 50, 100]


def test_a_refusal_fails_the_dag_without_retries(airflow, mongo_user, yelp):
    state, tasks = airflow(mongo_user, yelp(10), [REFUSED, HEALTHY])
    assert (state, tasks["search.crawl[0]"]) == ("failed", ["failed", 1])
    assert tasks["search.verify[1]"][0] == "success"


def test_a_mismatch_fails_the_dag(airflow, mongo_user, yelp):
    # A document is deleted between the crawl and its check, as the checking process starts.
    hook = mongo_user.folder / "sitecustomize.py"
    hook.write_text(
        "import os, sys\n"
        "if 'verify' in sys.orig_argv:\n"
        "    import pymongo\n"
        "    client = pymongo.MongoClient(os.environ['MONGO_URI'])\n"
        "    client.get_database().businesses.delete_one({})\n"
    )
    mongo_user.env["PYTHONPATH"] = str(mongo_user.folder)
    state, tasks = airflow(mongo_user, yelp(10), [HEALTHY])
    assert (state, tasks["search.crawl[0]"][0], tasks["search.verify[0]"][0]) == (
        "failed",
        "success",
        "failed",
    )


def test_a_budget_is_not_spent_again_by_retries(airflow, mongo_user, yelp):
    server = yelp(900)
    state, tasks = airflow(mongo_user, server, [HEALTHY | {"max_requests": 5}])
    assert (state, tasks["search.crawl[0]"], len(server.visits)) == ("failed", ["failed", 1], 5)
