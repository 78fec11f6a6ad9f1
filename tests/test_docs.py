"""The manual's tables stay in step with the code."""

import re

from tests.harness import ROOT
from yelpscrape import settings
from yelpscrape.items import FIELDS, REVIEW_FIELDS
from yelpscrape.jobs import arguments
from yelpscrape.jobs.search import Search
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


def test_settings():
    own = {name for name in vars(settings) if name.startswith(("YELP_", "MONGO_"))}
    assert set(first_column("crawling.md", "## Settings")) == own


def test_fields_and_collections():
    assert tuple(first_column("data.md", "## A business")) == FIELDS
    assert tuple(first_column("data.md", "## A review")) == REVIEW_FIELDS
    assert set(first_column("data.md", "## The store")) == set(TABLES)


def test_every_message_in_troubleshooting_exists():
    source = "".join(
        path.read_text(encoding="utf-8") for path in (ROOT / "yelpscrape").rglob("*.py")
    )
    messages = [message.rstrip("…") for message in first_column("troubleshooting.md")]
    assert len(messages) > 40
    assert [message for message in messages if message not in source] == []
