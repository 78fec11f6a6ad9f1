import json
import sys

import pytest

from tests.deploy.conftest import run
from tests.harness import FAST, PLACE, pairs

pytestmark = pytest.mark.deploy


@pytest.mark.parametrize("way", ["wheel", "git"])
def test_an_install_works_from_an_empty_folder(mongo_user, yelp, checkout, tmp_path, way):
    run(sys.executable, "-m", "venv", tmp_path / "venv")
    pip, program = (tmp_path / "venv" / "bin" / name for name in ("pip", "yelpscrape"))
    if way == "wheel":
        run(pip, "wheel", "--no-deps", "--wheel-dir", tmp_path / "dist", checkout)
        run(pip, "install", *(tmp_path / "dist").glob("*.whl"))
    else:
        git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org"]
        for words in (["init"], ["add", "."], ["commit", "-m", "test"]):
            run(*git, *words, cwd=checkout)
        run(pip, "install", f"git+{checkout.as_uri()}")
    empty = tmp_path / "empty"
    empty.mkdir()
    env = mongo_user.env | {"YELP_WEB_URL": yelp(30).url, "PYTHONPATH": ""}
    search = pairs("-a", {"place": PLACE, "query": "tea"}) + pairs("-s", FAST)

    run(program, "crawl", "yelp", *search, "-O", "out.json", cwd=empty, env=env)
    assert len(json.loads((empty / "out.json").read_bytes())) == len(mongo_user.stored()) == 30
    assert "report.html" in run(program, "demo", cwd=empty, env=env)
