"""One search: where, what, and how deep."""

import hashlib
import re
from dataclasses import dataclass
from datetime import timedelta

from yelpscrape.errors import UserError
from yelpscrape.items import SearchLabel
from yelpscrape.jobs import arguments
from yelpscrape.jobs.arguments import argument, given_values, group
from yelpscrape.places.geometry import Box
from yelpscrape.utils.digests import canonical_digest


@dataclass(frozen=True)
class Filters:
    """What narrows the results. It goes, whole, to each address that a source builds."""

    category: str | None = argument(None, arguments.aliases)
    price: tuple[int, ...] = argument((), arguments.price_levels)


@dataclass(frozen=True)
class Search:
    """The arguments that may differ from one search of a run to the next."""

    place: str | None = argument(None, arguments.text)
    query: str | None = argument(None, arguments.text)
    filters: Filters = group(Filters)
    radius: int | None = argument(None, arguments.distance)
    bbox: Box | None = argument(None, arguments.box)
    limit: int | None = argument(None, arguments.count_from(1))
    split: bool = argument(True, arguments.flag)
    sort: str = argument("recommended", arguments.one_of("recommended", "rating", "review_count"))
    details: bool = argument(False, arguments.flag)
    reviews: int = argument(0, arguments.count_from(0))
    max_age: timedelta = argument(timedelta(0), arguments.duration)

    @property
    def key(self) -> str:
        """Equal for two searches that ask for the same businesses, at any depth or source.

        Stored history is filed under it. So the first six values keep their places, and any other
        filter is added only when it is set.
        """
        others = given_values(self.filters)
        values = [
            _words(self.place),
            _words(self.query),
            others.pop("category", None),
            list(self.filters.price),
            self.radius,
            list(self.bbox or ()),
        ]
        others.pop("price", None)
        if others:
            values.append(canonical_digest(others))
        return hashlib.sha256(repr(values).encode()).hexdigest()[:16]

    def label(self, key: str) -> SearchLabel:
        return SearchLabel(
            key=key, place=self.place, query=self.query, category=self.filters.category
        )

    def __str__(self) -> str:
        return f"{self.query or self.filters.category} in {self.place or 'the box'}"

    def check(self) -> None:
        if not (self.place or self.bbox):
            raise UserError('place is missing: add place="Austin, TX", or a bbox')
        if not (self.query or self.filters.category):
            raise UserError('query is missing: add query="coffee", or a category')
        if self.radius and self.bbox:
            raise UserError("radius and bbox both give the area: keep one")
        if self.max_age and not self.details:
            raise UserError("max_age reuses details: add details=true")


def _words(text: str | None) -> list[str]:
    return re.findall(r"[^\s,]+", (text or "").casefold())
