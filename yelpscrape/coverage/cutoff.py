"""`min_reviews`: in order of review count, a search ends where the rest can't qualify."""

from math import ceil, log
from statistics import NormalDist, median

from yelpscrape.jobs.search import CAP
from yelpscrape.sources.pages import Page, PageQuery, review_count

# A page's last rows, which must all fall short.
TAIL = 8
# The order is only nearly exact. Those rows must fall short by this ratio, or by the worst that
# any row was seen out of place. Counts are compared with this many added, as small ones jump.
LEAST_SLACK, CUSHION = 1.2, 10
# On a sorted page, this share of the rows have as many reviews as the row half a page below.
IN_ORDER = 0.8
# Review counts are about log-normal. This is their usual spread, as a standard deviation.
USUAL_SPREAD = 1.3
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
        elif page.total == CAP:
            page.total = max(_rank_without_a_total(enough, counts), read)
        elif page.total > read:
            page.total = max(_rank_among(page.total, enough, counts), read)


def _rank_among(total: int, reviews: float, counts: list[int]) -> int:
    """How many of the total should have this many reviews, given the first page's counts."""
    normal, quarter = NormalDist(), len(counts) // 4
    # The z-scores of two rows, from their ranks among the total.
    z_quarter, z_last = (-normal.inv_cdf((at + 0.5) / total) for at in (quarter, len(counts) - 1))
    last = counts[-1] + 1
    page_spread = max(log((counts[quarter] + 1) / last), 0) / (z_quarter - z_last)
    # One page shows the spread only roughly.
    spread = (USUAL_SPREAD + page_spread) / 2
    return ceil(total * normal.cdf(log(last / max(reviews, 1)) / spread - z_last))


def _rank_without_a_total(reviews: float, counts: list[int]) -> int:
    """Where the count falls to this, if it goes on falling as it does on the first page."""
    high, low = counts[len(counts) // 4] + 1, counts[-1] + 1
    # Further down, counts fall off faster than a power law says.
    power = 0.8 * log(4) / max(log(high / low), 0.1) if high > low else 10
    return int(min(len(counts) * max(low / max(reviews, 1), 1) ** power + 1, 100 * CAP))
