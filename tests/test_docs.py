"""The manual's tables stay in step with the code."""

import ast
import json
import re

from tests.harness import ROOT, ids
from yelpscrape import settings
from yelpscrape.items import FIELDS, REVIEW_FIELDS
from yelpscrape.jobs import arguments
from yelpscrape.jobs.search import Search
from yelpscrape.sources.validation import clean_business
from yelpscrape.spiders.match import MatchSpider
from yelpscrape.store.driver import TABLES


def first_column(page, heading=""):
    """The code spans in the first column of the first table under the heading."""
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    tables = re.findall(r"(?:^\|.*\n)+", text.partition(f"{heading}\n")[2], re.MULTILINE)
    rows = "".join(tables[:1] if heading else tables).splitlines()
    return [name for row in rows for name in re.findall("`([^`]+)`", row.split("|")[1])]


def test_arguments():
    assert first_column("crawling.md", "## Arguments") == arguments.names(Search, arguments.Options)
    assert first_column("crawling.md", "## Saved pages") == arguments.names(arguments.SavedOptions)
    assert first_column("matching.md", "## Arguments") == MatchSpider.argument_names()


def test_settings():
    own = {name for name in vars(settings) if name.startswith(("YELP_", "MONGO_"))}
    assert set(first_column("crawling.md", "## Settings")) == own


def test_fields_and_collections():
    assert tuple(first_column("data.md", "## A business")) == FIELDS
    assert tuple(first_column("data.md", "## A review")) == REVIEW_FIELDS
    assert set(first_column("data.md", "## The store")) == set(TABLES)


def test_the_sample_record_is_a_valid_one():
    sample = json.loads(code_blocks("data.md", "json")[0])
    assert tuple(sample) == FIELDS
    assert clean_business(dict(sample), None) == []


def test_the_recipes_work(user, yelp):
    server = yelp(30)
    (user.folder / "mine.py").write_text("\n".join(code_blocks("recipes.md", "python")))
    env = {"PYTHONPATH": str(user.folder)}
    options = {"SPIDER_MODULES": "mine", "ITEM_PIPELINES": '{"mine.KeepPopular": 300}'}
    result = user.crawl(server, spider="cafes", query=None, popular=50, settings=options, env=env)
    wanted = [s for s in server.shops if s.review_count >= 50 and "cafes" in dict(s.categories)]
    assert (result.code, result.by_id.keys()) == (0, ids(wanted))
    assert wanted


def code_blocks(page, language):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    return re.findall(f"```{language}\n(.*?)```", text, re.DOTALL)


def message_patterns():
    """Each string in the source, with … for what is put into it."""
    for path in (ROOT / "yelpscrape").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.JoinedStr):
                yield "".join(p.value if isinstance(p, ast.Constant) else "…" for p in node.values)
            elif isinstance(node, ast.Constant) and isinstance(node.value, str):
                yield node.value


def test_every_message_in_troubleshooting_exists():
    """A message must be a whole string of the source, or enough of one to be no accident."""
    patterns = set(message_patterns())
    messages = first_column("troubleshooting.md")
    assert len(messages) > 40
    unknown = [
        message
        for message in messages
        if message not in patterns
        and not (len(message) >= 16 and any(message in pattern for pattern in patterns))
    ]
    assert unknown == []
