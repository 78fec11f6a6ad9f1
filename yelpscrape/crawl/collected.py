"""The reviews of one business, as its pages come in."""

from itertools import pairwise

from yelpscrape.crawl.fetcher import Answer
from yelpscrape.items import RawFields
from yelpscrape.sources import Source
from yelpscrape.sources.pages import BusinessDetails


class Collected:
    def __init__(self, source: Source, since: str, most: int) -> None:
        """`since` is "" for reviews of any age, in Yelp's own order."""
        self.source, self.since, self.most = source, since, most
        # When the first answer was fetched.
        self.at: str | None = None
        self._all: dict[str, RawFields] = {}

    def add(self, answer: Answer[BusinessDetails], language: str | None = None) -> bool:
        """Whether the answer had any review that was new."""
        self.at = self.at or answer.at
        stamp: RawFields = {"source": self.source.name, "scraped_at": answer.at}
        stamp |= {"language": language} if language else {}
        before = len(self._all)
        self._all |= {str(review["id"]): review | stamp for review in answer.value.reviews or ()}
        return len(self._all) > before

    @property
    def count(self) -> int:
        return len(self._all)

    @property
    def reviews(self) -> list[RawFields]:
        reviews = list(self._all.values())
        if self.since:
            # One without a date may be new.
            reviews = [review for review in reviews if (_date(review) or "~") >= self.since]
            reviews.sort(key=_date, reverse=True)
        return reviews[: self.most]

    @property
    def has_enough(self) -> bool:
        """Newest first was only asked for, so it counts only while the dates bear it out."""
        if not self.since:
            return len(self._all) >= self.most
        dates = [_date(review) for review in self._all.values()]
        # Two on one day may be in either order.
        is_in_order = all(dates) and all(a[:10] >= b[:10] for a, b in pairwise(dates))
        return (
            bool(dates)
            and is_in_order
            and (dates[-1][:10] < self.since[:10] or len(dates) >= self.most)
        )


def _date(review: RawFields) -> str:
    return at if isinstance(at := review.get("created_at"), str) else ""
