"""The API's list of categories. It has no licence, so it is fetched rather than shipped."""

import re

from msgspec import Struct

from yelpscrape.errors import UnknownPlace
from yelpscrape.places.names import plain
from yelpscrape.utils.text import did_you_mean

EVERY_CATEGORY = "all"
USE_AN_ALIAS = "Use an alias or a title from Yelp's category list, or a query."


class KnownCategory(Struct):
    alias: str
    title: str
    parent_aliases: list[str] = []


class CategoryList(Struct):
    categories: list[KnownCategory]

    def aliases_for(self, typed: str) -> str:
        """Raises UnknownPlace for a name that is not in the list, which the API would ignore."""
        names = set(typed.split(","))
        if EVERY_CATEGORY in names:
            # A parent takes in its descendants, and one search may name several.
            return ",".join(sorted(c.alias for c in self.categories if not c.parent_aliases))
        found = set()
        # A title may have a comma in it, as "Beer, Wine & Spirits" does.
        for category in (each for each in self.categories if "," in each.title):
            parts = {part.strip().lower() for part in category.title.split(",")}
            if parts <= names:
                found.add(category.alias)
                names -= parts
        aliases = {category.alias: category.alias for category in self.categories}
        titles = {_words(category.title): category.alias for category in self.categories}
        for name in sorted(names):
            if not (alias := aliases.get(name) or titles.get(_words(name))):
                hint = did_you_mean(name, aliases, cutoff=0.5).removesuffix(".")
                raise UnknownPlace(f"Yelp has no category {name!r}{hint}", USE_AN_ALIAS)
            found.add(alias)
        return ",".join(sorted(found))


def _words(title: str) -> str:
    return plain(title.replace("&", " and "))


def needs_the_list(typed: str) -> bool:
    """Whether it is more than aliases."""
    return EVERY_CATEGORY in typed.split(",") or not re.fullmatch(r"[a-z0-9_,-]+", typed)
