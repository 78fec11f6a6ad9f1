"""How old a saved file is. Copying renews its modification time, but reviews only accumulate."""

from collections import defaultdict
from collections.abc import Iterable

from yelpscrape.items import ScrapedBusiness, just_before
from yelpscrape.store.merge import field_times_in
from yelpscrape.store.store import Store

# For each business's id: when it was seen, and with how many reviews.
type ReviewCounts = dict[str, list[tuple[str, int]]]


def counts_in(files: Iterable[list[ScrapedBusiness]]) -> ReviewCounts:
    counts: ReviewCounts = defaultdict(list)
    for businesses in files:
        for business in businesses:
            if (count := _count(business)) is not None:
                counts[business.id].append((business.scraped_at, count))
    return counts


def stored_counts(own: ReviewCounts, store: Store) -> ReviewCounts:
    """The history of each business that has more reviews in the store than in some file."""
    counts: ReviewCounts = {}
    current: dict[str, int] = {}
    for business in store.get("businesses", own):
        key, now = business["_id"], business["review_count"] or 0
        if any(count < now for _, count in own[key]):
            # A resumed run may have renewed the record without a new sighting.
            given = field_times_in(business).get("review_count")
            counts[key] = [(given[0], now)] if given else []
            current[key] = now
    for _, sighting in store.history(list(current)):
        key, count = sighting.fields["id"], sighting.fields.get("review_count") or 0
        # Reviews that were removed since say nothing of a file's age.
        counts[key].append((sighting.time_of("review_count"), min(count, current[key])))
    return counts


def backdate(businesses: list[ScrapedBusiness], *known: ReviewCounts) -> None:
    """Put one file's businesses before the first time that they had more reviews."""
    latest: dict[str, str] = {}
    ahead = 0
    for business in businesses:
        if (own := _count(business)) is None:
            continue
        seen = [each for counts in known for each in counts.get(business.id, ())]
        if times := [at for at, count in seen if count > own]:
            latest[business.id] = just_before(min(times))
        else:
            ahead += any(count < own for _, count in seen)
    # A file is of one moment, unless its counts disagree on that.
    whole_file = min(latest.values()) if len(latest) > ahead else None
    for business in businesses:
        at = whole_file or latest.get(business.id)
        if at and at < business.scraped_at:
            for record in (business.fields, *business.reviews):
                record["scraped_at"] = at
            business.detailed_at = business.detailed_at and at


def _count(business: ScrapedBusiness) -> int | None:
    count = business.fields.get("review_count")
    return count if isinstance(count, int) else None
