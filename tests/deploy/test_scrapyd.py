import json
import subprocess
import time
from types import SimpleNamespace
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

import pytest

from tests.deploy.conftest import daemon, programs, run
from tests.harness import FAST, PLACE, Workspace, free_port, timeless, wait_until
from yelpscrape.practice.site import KEY

pytestmark = pytest.mark.deploy


@pytest.fixture
def scrapyd(mongo_user, checkout, stack):
    """Starts a daemon with a data folder of its own, and deploys the project to it."""
    tools = programs("scrapyd")

    def start(server):
        port = free_port()
        home = mongo_user.folder / f"daemon-{port}"
        home.mkdir()
        conf = (checkout / "deploy" / "scrapyd.conf").read_text()
        (home / "scrapyd.conf").write_text(conf.replace("6800", str(port)))
        env = mongo_user.env | {"YELP_API_URL": server.url, "YELP_API_KEY": KEY}
        env |= {"YELP_DATA_DIR": str(home / "data"), "PYTHONPATH": ""}
        has_package = subprocess.run(
            [tools / "python", "-c", "import yelpscrape"], cwd=home, env=env, capture_output=True
        )
        assert has_package.returncode, "only the egg may supply the project"
        stack.enter_context(daemon([tools / "scrapyd"], port, home / "log", cwd=home, env=env))
        config = checkout / "scrapy.cfg"
        as_shipped = config.read_text()
        config.write_text(as_shipped.replace("6800", str(port)))
        assert '"spiders": 3' in run(tools / "scrapyd-deploy", cwd=checkout, env=env)
        config.write_text(as_shipped)

        def call(action, **fields):
            url, form = (
                f"http://127.0.0.1:{port}/{action}.json",
                urlencode({"project": "yelpscrape", **fields}, doseq=True),
            )
            request = (f"{url}?{form}",) if action == "listjobs" else (url, form.encode())
            with build_opener(ProxyHandler({})).open(*request) as response:
                answer = json.load(response)
            assert answer["status"] == "ok", answer
            return answer

        def schedule(delay=0, **arguments):
            settings = [f"{k}={v}" for k, v in (FAST | {"DOWNLOAD_DELAY": delay}).items()]
            return call("schedule", spider="yelp", setting=settings, **arguments)["jobid"]

        def wait():
            for _ in range(3):
                wait_until(lambda: not any(map(call("listjobs").get, ("pending", "running"))), 120)
                time.sleep(0.1)

        def items(job):
            feed = home / "items" / "yelpscrape" / "yelp" / f"{job}.jl"
            return [json.loads(line) for line in feed.read_bytes().splitlines()]

        return SimpleNamespace(call=call, schedule=schedule, wait=wait, items=items, home=home)

    return start


def test_jobs_are_found_by_id_and_behave_as_in_the_shell(mongo_user, yelp, scrapyd):
    server = yelp(40)
    node = scrapyd(server)
    healthy = node.schedule(place=PLACE, query="coffee", limit=15, details="false")
    refused = node.schedule(place="Nowhere", query="coffee")
    typo = node.schedule(plcae="Boston", query="coffee")
    node.wait()

    reports = [mongo_user.scrapy("runs", job, "--json").json for job in (healthy, refused, typo)]
    assert [report["outcome"] for report in reports] == ["limited", "refused", "refused"]
    assert "did you mean 'place'" in reports[2]["cause"]
    assert len(server.visits) == 2, '"false" is false'
    in_shell = mongo_user.crawl(server, source="api", limit=15).records
    assert timeless(node.items(healthy)) == timeless(in_shell) and len(in_shell) == 15
    assert not any(KEY.encode() in f.read_bytes() for f in node.home.rglob("*") if f.is_file())


def test_a_cancelled_job_resumes(mongo_user, yelp, scrapyd):
    server = yelp(900)
    node = scrapyd(server)
    job = node.schedule(place=PLACE, query="coffee", delay=0.3)
    wait_until(lambda: len(server.visits) > 4)
    node.call("cancel", job=job)
    node.wait()
    assert mongo_user.scrapy("runs", job, "--json").json["outcome"] == "interrupted"
    assert 0 < len(node.items(job)) < 900

    node.schedule(jobid=job)
    node.wait()
    report = mongo_user.scrapy("runs", job, "--json").json
    assert (report["outcome"], len(node.items(job))) == ("complete", 900)
    assert report["replayed"] >= 4


def test_two_daemons_and_a_killed_job_equal_one_unbroken_crawl(mongo_user, yelp, scrapyd):
    server = yelp(1200)
    west, south, east, north = server.city.bounds
    third = (east - west) / 3
    boxes = [f"{a},{south},{b},{north}" for a, b in ((west, east - third), (west + third, east))]
    one, other = scrapyd(server), scrapyd(server)
    killed = one.schedule(bbox=boxes[0], query="doomed", delay=0.2)
    other.schedule(bbox=boxes[1], query="coffee", delay=0.1)
    wait_until(lambda: sum(v.query["term"] == "doomed" for v in server.visits) > 8)
    one.call("cancel", job=killed, signal="KILL")
    one.wait()
    assert mongo_user.scrapy("runs", killed, "--json").json["outcome"] == "interrupted"
    other.schedule(jobid=killed, bbox=boxes[0], query="doomed")
    other.wait()
    assert {run["outcome"] for run in mongo_user.scrapy("runs", "--json").json} == {"complete"}

    alone = Workspace(mongo_user.folder / "alone")
    file = alone.folder / "searches.tsv"
    file.write_text(f"bbox\tquery\n{boxes[0]}\tdoomed\n{boxes[1]}\tcoffee\n")
    assert alone.crawl(server, source="api", searches=file).code == 0

    def content(user):
        # `query` is that of whichever search saw the business last.
        return timeless([document | {"query": None} for document in user.stored().values()])

    assert content(mongo_user) == content(alone) and len(content(alone)) == 1200
