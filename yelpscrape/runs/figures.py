"""The figures of a run's report, counted as the records go by."""

from collections import Counter
from datetime import datetime

from yelpscrape.items import FIELDS, SIGHTING_FIELDS, Fields

TOP_CATEGORIES = 10


class Figures:
    def __init__(self) -> None:
        self.businesses = 0
        self._filled: Counter[str] = Counter()
        self._ratings: Counter[float | None] = Counter()
        self._prices: Counter[str | None] = Counter()
        self._categories: Counter[str] = Counter()
        # For each review: whether it was answered, and after how many days, where that is known.
        self._replies: dict[str, tuple[bool | None, float | None]] = {}

    def add(self, record: Fields) -> None:
        self.businesses += 1
        self._filled.update([name for name, value in record.items() if value is not None])
        self._ratings[record["rating"]] += 1
        self._prices[record["price"]] += 1
        for category in record["categories"] or ():
            self._categories[category["title"]] += 1

    def add_review(self, review: Fields) -> None:
        asked, answered = review["created_at"], review["replied_at"]
        wait = (
            asked and answered and datetime.fromisoformat(answered) - datetime.fromisoformat(asked)
        )
        # A reply from before the review was to an earlier version of it.
        days = wait.total_seconds() / 86_400 if wait and wait.days >= 0 else None
        # The API's excerpts never show replies.
        replied = bool(review["reply_text"]) if review["source"] == "web" else None
        self._replies[review["id"]] = replied, days

    def as_dict(self) -> Fields:
        rated = {rating: n for rating, n in self._ratings.items() if rating}
        halves: Counter[float] = Counter()
        for rating, n in rated.items():
            halves[int(rating * 2) / 2] += n
        replied = [flag for flag, _ in self._replies.values() if flag is not None]
        waits = [days for _, days in self._replies.values() if days is not None]
        total = sum(rating * n for rating, n in rated.items())
        categories = sorted(self._categories.items(), key=lambda pair: (-pair[1], pair[0]))
        return {
            "mean_rating": round(total / sum(rated.values()), 2) if rated else None,
            "ratings": [
                {"from": half / 2, "businesses": halves[half / 2]} for half in range(2, 11)
            ],
            "prices": [
                {"price": price, "businesses": self._prices[price]}
                for price in sorted(
                    self._prices, key=lambda price: (not price, len(price or ""), price)
                )
            ],
            "categories": [{"title": t, "businesses": n} for t, n in categories[:TOP_CATEGORIES]],
            "filled": {name: self._filled[name] for name in FIELDS if name not in SIGHTING_FIELDS},
            "reviews": len(self._replies),
            "answered_share": round(sum(replied) / len(replied), 4) if replied else None,
            "mean_days_to_answer": round(sum(waits) / len(waits), 2) if waits else None,
        }
