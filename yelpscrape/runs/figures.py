"""The figures of a run's report, counted as the records go by."""

from collections import Counter
from datetime import datetime

from yelpscrape.items import FIELDS, SIGHTING_FIELDS, BusinessRecord, StoredReview
from yelpscrape.runs.report import CategoryCount, Figures, PriceCount, RatingBand
from yelpscrape.sources import SOURCES

TOP_CATEGORIES = 10


class FigureCounter:
    def __init__(self) -> None:
        self.businesses = 0
        self.mentioned: set[str] = set()
        self._filled: Counter[str] = Counter()
        self._ratings: Counter[float | None] = Counter()
        self._prices: Counter[str | None] = Counter()
        self._categories: Counter[str] = Counter()
        # For each review: whether it was answered, and after how many days, where that is known.
        self._replies: dict[str, tuple[bool | None, float | None]] = {}

    def add(self, record: BusinessRecord) -> None:
        self.businesses += 1
        self.mentioned.update(record)
        self._filled.update([name for name, value in record.items() if value is not None])
        self._ratings[record.get("rating")] += 1
        self._prices[record.get("price")] += 1
        for category in record.get("categories") or ():
            self._categories[category["title"]] += 1

    def add_review(self, review: StoredReview) -> None:
        written, answered = review["created_at"], review["replied_at"]
        days = None
        # A reply from before the review was to an earlier version of it.
        if written and answered and answered >= written:
            wait = datetime.fromisoformat(answered) - datetime.fromisoformat(written)
            days = wait.total_seconds() / 86_400
        shows_replies = SOURCES[review["source"]].has_whole_reviews
        self._replies[review["id"]] = bool(review["reply_text"]) if shows_replies else None, days

    def figures(self) -> Figures:
        rated = {rating: count for rating, count in self._ratings.items() if rating}
        bands: Counter[float] = Counter()
        for rating, count in rated.items():
            bands[int(rating * 2) / 2] += count
        stars = sum(rating * count for rating, count in rated.items())
        prices = sorted(self._prices, key=lambda price: (not price, len(price or ""), price))
        categories = sorted(self._categories.items(), key=lambda pair: (-pair[1], pair[0]))
        replied = [flag for flag, _ in self._replies.values() if flag is not None]
        waits = [days for _, days in self._replies.values() if days is not None]
        return Figures(
            mean_rating=round(stars / sum(rated.values()), 2) if rated else None,
            ratings=[RatingBand(half / 2, bands[half / 2]) for half in range(2, 11)],
            prices=[PriceCount(price, self._prices[price]) for price in prices],
            categories=[CategoryCount(*pair) for pair in categories[:TOP_CATEGORIES]],
            filled={name: self._filled[name] for name in FIELDS if name not in SIGHTING_FIELDS},
            reviews=len(self._replies),
            answered_share=round(sum(replied) / len(replied), 4) if replied else None,
            mean_days_to_answer=round(sum(waits) / len(waits), 2) if waits else None,
        )
