"""`min_reviews`: in order of review count, a search ends where the rest can't qualify."""

from math import log
from statistics import median

from yelpscrape.jobs.search import CAP
from yelpscrape.sources.pages import Page, PageQuery, review_count

# A page's last rows, which must all fall short.
TAIL = 8
# The order is only nearly exact. Those rows must fall short by this ratio, or by the worst that
# any row was seen out of place. Counts are compared with this many added, as small ones jump.
LEAST_SLACK, CUSHION = 1.2, 10
# On a sorted page, this share of the rows have as many reviews as the row half a page below.
IN_ORDER = 0.8
# Further down, counts fall off faster than a power law says. This share of its power fits.
FALL_OFF = 0.65
# Short pages lean to too high a total: one that is too low costs two dozen of them.
SHORT_PAGE, SHORT_FALL_OFF = 10, 0.8
# The rows that are read for each that qualifies, since paging goes on until they fall well short.
ROWS_EACH = 1.3


class Cutoff:
    def __init__(self, least: int) -> None:
        self.least = least
        self._slack = LEAST_SLACK

    def apply(self, query: PageQuery, page: Page) -> None:
        """Make the page's total count only the rows that must be read."""
        is_full = len(page.rows) >= min(page.size, CAP - query.offset)
        if query.sort != "review_count" or not is_full:
            return
        counts = [review_count(row) for row in page.rows]
        for at in range(3, len(counts)):
            before = median(counts[max(at - 5, 0) : at])
            self._slack = max(self._slack, 1.1 * (counts[at] + CUSHION) / (before + CUSHION))
        pairs = list(zip(counts, counts[len(counts) // 2 :], strict=False))
        if sum(a >= b for a, b in pairs) < IN_ORDER * len(pairs):
            return
        tail, read = counts[-TAIL:], query.offset + len(counts)
        enough = (self.least + CUSHION) / self._slack - CUSHION
        page.claimed_total = page.total
        if max(tail) < self.least and median(tail) < enough:
            page.total, page.is_cut_off = read, True
        elif query.offset:
            page.total = min(page.total, read + 1)
        else:
            expected = _rank_of(enough, counts)
            is_lower_bound = page.total == CAP
            page.total = max(expected if is_lower_bound else min(expected, page.total), read)


def _rank_of(reviews: float, counts: list[int]) -> int:
    """Where the count falls to this, if it goes on falling as it does on the first page."""
    high, low = counts[len(counts) // 4] + 1, counts[-1] + 1
    fall_off = SHORT_FALL_OFF if len(counts) <= SHORT_PAGE else FALL_OFF
    power = fall_off * log(4) / max(log(high / low), 0.1) if high > low else 10
    return int(min(len(counts) * max(low / max(reviews, 1), 1) ** power + 1, 100 * CAP))
