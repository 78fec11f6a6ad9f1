"""Each message names its own cause, and each command that it suggests runs as printed."""

import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from tests.harness import free_port, ids
from yelpscrape import __version__
from yelpscrape.practice.http import Reply
from yelpscrape.utils.shell import quoted


def installed(user, *words, env=None):
    program = Path(sys.executable).with_name("yelpscrape")
    env = user.env | (env or {})
    return subprocess.run(
        [program, *words], cwd=user.folder, env=env, capture_output=True, text=True
    )


def test_an_installed_copy_suggests_its_own_name(user, yelp):
    assert installed(user, "version").stdout == f"yelpscrape {__version__}\n"
    assert "`yelpscrape runs`" in installed(user, "changes", "nope").stderr
    server = yelp(robots="User-agent: *\nDisallow: /\n")
    env = {"YELP_WEB_URL": server.url}
    words = ["crawl", "yelp", "-a", f"place={server.city.place}", "-a", "query=tea"]
    assert "`yelpscrape crawl saved" in installed(user, *words, env=env).stderr

    server.site.robots = ""
    words += ["-a", "max_requests=1", "-O", "Jo's list.json", "-s", "YELP_DATA_DIR=my data"]
    resume = installed(user, *words, env=env).stderr.partition("Resume with: ")[2].splitlines()[0]
    program, *words = shlex.split(resume)
    assert program == "yelpscrape" and resume.endswith(""" -O "Jo's list.json\"""")
    assert installed(user, *words, "-s", "DOWNLOAD_DELAY=0", env=env).returncode == 0


@pytest.mark.parametrize(
    ("word", "in_sh", "in_cmd"),
    [
        ("run=a-1", "run=a-1", "run=a-1"),
        ("http://h/?a=1&b=2", '"http://h/?a=1&b=2"', '"http://h/?a=1&b=2"'),
        ("C:\\my data\\", "'C:\\my data\\'", '"C:\\my data\\\\"'),
        ('{"$a": 1}', """'{"$a": 1}'""", '"{""$a"": 1}"'),
    ],
)
def test_quoting_for_each_shell(word, in_sh, in_cmd):
    assert (quoted(word, on_windows=False), quoted(word, on_windows=True)) == (in_sh, in_cmd)


def test_only_a_near_miss_is_suggested_and_the_names_are_shown(user):
    [line] = user.crawl(polygon="x").log.splitlines()
    assert "did you mean" not in line and "bbox, within" in line
    assert "bbox, within" in " ".join(user.scrapy("crawl", "-h").out.split())


def test_a_dead_proxy_is_named(user, yelp, source):
    proxy = f"127.0.0.1:{free_port()}"
    env = {"http_proxy": f"http://me:proxy-secret@{proxy}", "no_proxy": ""}
    result = user.crawl(yelp(), source=source, env=env, settings={"RETRY_TIMES": 0})
    assert result.outcome == (1, "interrupted")
    assert f"the proxy failed ({proxy})" in result.report["cause"]
    assert "http_proxy" in result.report["next_step"] and "proxy-secret" not in result.log


def test_s3_without_boto3_names_the_package(user, yelp):
    server = yelp()
    result = user.crawl(server, "-O", "s3://bucket/out.json")
    assert (result.code, server.visits) == (1, [])
    assert "pip install boto3" in result.log.splitlines()[-1]


@pytest.mark.parametrize("has_list", [True, False])
def test_one_unknown_category_refuses_the_search(user, yelp, has_list):
    server = yelp(30)
    if not has_list:
        server.site.intercept = lambda v: Reply(b"", 404) if "categories" in v.path else None
    result = user.crawl(server, source="api", category="coffee,gymz")
    assert (result.outcome, user.stored()) == ((1, "refused"), {})
    assert ("'gymz': did you mean 'gyms'?" if has_list else "'gymz'") in result.report["cause"]
    assert "category list" in result.report["next_step"]


def test_changes_can_be_redirected_under_cp1252(user, yelp):
    server = yelp(2)
    user.crawl(server, source="api")
    server.shops[0].name = "喫茶"
    user.crawl(server, source="api")
    result = user.scrapy("changes", env={"PYTHONIOENCODING": "cp1252"})
    assert (result.code, server.shops[0].id in result.out) == (0, True)


@pytest.mark.parametrize("name", ["all.xlsx", "all.csv"])
def test_our_own_export_is_a_list_of_businesses(user, yelp, name):
    server = yelp(4)
    server.shops[0].id = "-" + server.shops[0].id[1:]
    server.site.reindex()
    user.crawl(server, source="api")
    user.scrapy("export", user.folder / name)
    assert name != "all.csv" or "\n-" in (user.folder / name).read_text(), "ids are unchanged"
    result = user.crawl(server, source="api", businesses=user.folder / name)
    assert (result.outcome, result.by_id.keys()) == ((0, "complete"), ids(server.shops))
