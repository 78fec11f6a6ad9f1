import os
import shutil
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.harness import Mongod, Workspace
from yelpscrape.crawl.browser import find_chromium
from yelpscrape.errors import UserError
from yelpscrape.practice.city import invent_city
from yelpscrape.practice.site import PracticeYelp


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("YELP_FAIL_ON_SKIP"):
        report.outcome, report.longrepr = "failed", f"skipped: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def has_mongod():
    if not shutil.which("mongod"):
        pytest.skip("no mongod on PATH: install MongoDB, or micromamba and run `make test` again")


@pytest.fixture(scope="session")
def mongod(has_mongod, tmp_path_factory):
    with Mongod(tmp_path_factory.mktemp("mongod")) as server:
        yield server


@pytest.fixture(scope="session")
def chromium():
    try:
        return find_chromium(os.environ.get("YELP_CHROMIUM"))
    except UserError as error:
        pytest.skip(str(error))


def real_data(variable):
    folder = os.environ.get(variable)
    if not folder or not Path(folder).is_dir():
        pytest.skip(f"{variable} names no folder of real data; see docs/development.md")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def captures():
    return real_data("YELP_CAPTURES")


@pytest.fixture(scope="session")
def real_places():
    return real_data("YELP_PLACES")


@pytest.fixture
def stack():
    with ExitStack() as exits:
        yield exits


@pytest.fixture
def user(tmp_path, stack):
    """A user with no set-up, and so with SQLite."""
    workspace = Workspace(tmp_path, forked=True)
    stack.callback(workspace.close)
    return workspace


@pytest.fixture
def mongo_user(tmp_path, mongod, stack):
    workspace = Workspace(tmp_path, mongod.new_uri(), forked=True)
    stack.callback(workspace.close)
    return workspace


@pytest.fixture(params=["user", "mongo_user"], ids=["sqlite", "mongodb"])
def any_user(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def yelp(stack):
    """Serves a practice Yelp. The server that it returns has the `site`, `city` and `shops`."""

    def serve(city=25, *others, **options):
        city = invent_city(city) if isinstance(city, int) else city
        site = PracticeYelp([city, *others], **options)
        server = stack.enter_context(site.serve())
        server.site, server.city, server.shops = site, city, city.shops
        return server

    return serve


@pytest.fixture(params=["web", "api"])
def source(request):
    return request.param
