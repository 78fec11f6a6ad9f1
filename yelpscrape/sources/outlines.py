"""Fields that some responses give only in outline.

A web listing has a street's first line and no category aliases, and the API has few attributes.
A newer outline must not wipe the full value.
"""

from collections.abc import Callable
from typing import Any

from yelpscrape.items import Category


def _full_street(outline: str, full: str) -> str:
    return full if full.startswith(outline + ", ") else outline


def _full_categories(outline: list[Category], full: list[Category]) -> list[Category]:
    aliases = {category["title"]: category["alias"] for category in full}
    return [{**c, "alias": c["alias"] or aliases.get(c["title"])} for c in outline]


FILL_IN: dict[str, Callable[[Any, Any], object]] = {
    "street": _full_street,
    "categories": _full_categories,
    "attributes": lambda outline, full: full | outline,
}


def filled_in(name: str, newer: object, older: object) -> object:
    both = name in FILL_IN and isinstance(newer, str | list | dict) and type(older) is type(newer)
    return FILL_IN[name](newer, older) if both else newer
