"""One search: where, what, and how deep."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta

from yelpscrape.errors import UserError
from yelpscrape.items import SearchLabel
from yelpscrape.jobs import arguments, locales
from yelpscrape.jobs.arguments import argument, given_values, group
from yelpscrape.jobs.attributes import attributes
from yelpscrape.places.geometry import Box
from yelpscrape.places.names import split_places
from yelpscrape.places.shape import Shape
from yelpscrape.utils.digests import canonical_digest

# The most results that Yelp lists for one search.
CAP = 240


@dataclass(frozen=True)
class Filters:
    """What narrows the results. It goes, whole, to each address that a source builds."""

    category: str | None = argument(None, arguments.categories)
    price: tuple[int, ...] = argument((), arguments.price_levels)
    attributes: tuple[str, ...] = argument((), attributes)
    open_now: bool = argument(False, arguments.flag)
    min_reviews: int = argument(0, arguments.count_from(0))
    min_rating: float = argument(0.0, arguments.rating)

    def admits(self, fields: Mapping[str, object]) -> bool:
        """The part that Yelp has no filter for."""
        if not (self.min_reviews or self.min_rating):
            return True
        reviews, rating = (fields.get(name) for name in ("review_count", "rating"))
        return _number(reviews) >= self.min_reviews and _number(rating) >= self.min_rating


def _number(value: object) -> float:
    return value if isinstance(value, int | float) else 0


@dataclass(frozen=True)
class Search:
    """The arguments that may differ from one search of a run to the next."""

    place: str | None = argument(None, arguments.place)
    query: str | None = argument(None, arguments.text)
    filters: Filters = group(Filters)
    radius: int | None = argument(None, arguments.distance)
    bbox: Box | None = argument(None, arguments.box)
    within: str | None = argument(None, str)
    nearby: bool = argument(False, arguments.flag)
    limit: int | None = argument(None, arguments.count_from(1))
    split: bool = argument(True, arguments.flag)
    sort: str = argument("recommended", arguments.one_of("recommended", "rating", "review_count"))
    details: bool = argument(False, arguments.flag)
    reviews: int = argument(0, arguments.count_from(0))
    reviews_since: timedelta | datetime | None = argument(None, arguments.since)
    max_age: timedelta = argument(timedelta(0), arguments.duration)
    confirm_closed: bool = argument(False, arguments.flag)
    locale: str = argument(locales.DEFAULT, locales.locale)
    url: str | None = argument(None, str)
    # What the `within` file holds.
    shape: Shape | None = None

    @property
    def area(self) -> Box | Shape | None:
        """The area, where it is known before any request."""
        return self.bbox or self.shape

    @property
    def is_ranked(self) -> bool:
        """Whether it is for Yelp's own ranking, rather than for everything in a place."""
        return not self.split or (self.limit or CAP + 1) <= CAP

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
        if self.shape:
            others["within"] = self.shape
        if others:
            values.append(canonical_digest(others))
        return hashlib.sha256(repr(values).encode()).hexdigest()[:16]

    @property
    def narrowed_by(self) -> str | None:
        values = {
            "radius": self.radius and f"{self.radius / 1_000:g}km",
            "bbox": self.bbox,
            "within": self.within,
            **given_values(self.filters),
            "limit": self.limit,
            "split": None if self.split else "false",
        }
        # Without a query, the category is in the search's title.
        values["category"] = self.query and self.filters.category
        given = (f"{name}={arguments.as_text(value)}" for name, value in values.items() if value)
        return " ".join(given) or None

    def label(self, key: str) -> SearchLabel:
        return SearchLabel(
            key=key, place=self.place, query=self.query, category=self.filters.category
        )

    def __str__(self) -> str:
        return f"{self.query or self.filters.category} in {self.place or self.within or 'the box'}"

    def check(self) -> None:
        if not (self.place or self.area):
            raise UserError('place is missing: add place="Austin, TX", a bbox or within')
        if not (self.query or self.filters.category):
            raise UserError('query is missing: add query="coffee", or a category')
        areas = [name for name in ("radius", "bbox", "within") if getattr(self, name)]
        if len(areas) > 1:
            raise UserError(f"{areas[0]} and {areas[1]} both give the area: keep one")
        if self.place and not self.area and (self.radius or self.is_ranked):
            places = split_places(self.place)
            if len(places) > 1 or len(places[0].postcodes) > 1:
                reason = "a radius" if self.radius else "Yelp's own ranking"
                raise UserError(f"{reason} is for one place: put each on a row of a searches file")
        if self.max_age and not (self.details or self.reviews):
            raise UserError("max_age reuses details or reviews: add details=true")
        self.check_depth()

    def check_depth(self) -> None:
        if self.reviews_since is not None and not self.reviews:
            raise UserError("reviews_since narrows reviews: add reviews=N, the most for a business")

    @property
    def foreign_locale(self) -> str | None:
        """None for the default, which addresses and stored data leave unsaid."""
        return None if self.locale == locales.DEFAULT else self.locale


def title_of(label: SearchLabel) -> str | None:
    """None for a look-up or for saved pages."""
    return " in ".join(filter(None, (label["query"] or label["category"], label["place"]))) or None


def _words(text: str | None) -> list[str]:
    return re.findall(r"[^\s,]+", (text or "").casefold())
