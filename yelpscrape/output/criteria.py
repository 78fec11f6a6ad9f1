"""The selections of an export. One that the data can't answer matches nobody, and is refused."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, get_args

from yelpscrape.jobs import arguments
from yelpscrape.jobs.arguments import argument
from yelpscrape.output.status import Status
from yelpscrape.places.names import plain, plain_postcode

DETAILS = "crawl with details=true"


def _listed(read: Callable[[str], str]) -> Callable[[str], frozenset[str]]:
    return lambda value: frozenset(read(part.strip()) for part in re.split("[,;]", value))


def _status(value: str) -> str:
    return arguments.one_of(*map(str, get_args(Status)))(re.sub("[ -]", "_", value))


class Test(NamedTuple):
    option: str
    field: str
    passes: Callable[[Any], object]
    # How to get the field.
    advice: str = DETAILS


@dataclass(frozen=True)
class Criteria:
    place: str | None = argument(None, str)
    query: str | None = argument(None, str)
    run: str | None = argument(None, arguments.run_name)
    category: str | None = argument(None, str)
    postcode: frozenset[str] = argument(frozenset(), _listed(plain_postcode))
    min_rating: float = argument(0.0, arguments.rating)
    min_reviews: int = argument(0, arguments.count_from(0))
    status: frozenset[str] = argument(frozenset(), _listed(_status))
    no_website: bool = argument(False, arguments.flag)
    unclaimed: bool = argument(False, arguments.flag)

    @classmethod
    def of(cls, given: Mapping[str, object]) -> Criteria:
        arguments.check_names(given, arguments.names(cls), "selection")
        return arguments.parse(
            cls, {k: arguments.as_text(v) for k, v in given.items() if v is not None}
        )

    def tests(self) -> list[Test]:
        # A title may itself have a comma in it.
        kinds = {
            plain(name) for name in (self.category or "", *re.split("[,;]", self.category or ""))
        } - {""}

        def has_kind(categories: list[Mapping[str, str | None]] | None) -> bool:
            return any(
                plain(name or "") in kinds for each in categories or () for name in each.values()
            )

        tests = [
            Test("category", "categories", has_kind),
            Test(
                "postcode", "postal_code", lambda code: plain_postcode(code or "") in self.postcode
            ),
            Test("min_rating", "rating", lambda rating: (rating or 0) >= self.min_rating),
            Test("min_reviews", "review_count", lambda count: (count or 0) >= self.min_reviews),
            Test("status", "status", self.status.__contains__),
            Test(
                "no_website",
                "website",
                lambda link: not link,
                f"{DETAILS} on the web, or on the API's Premium plan",
            ),
            Test("unclaimed", "is_claimed", lambda is_claimed: is_claimed is False),
        ]
        return [test for test in tests if getattr(self, test.option)]
