"""The pages that were read of one area."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from yelpscrape.coverage.outcome import CellState
from yelpscrape.sources.pages import Page

# The address and time of each response that an answer rests on.
type Receipts = dict[str, str]


@dataclass
class Reading:
    """The pages of one area, in one order or in several."""

    pages: list[Page]
    total: int
    ids: set[str] = field(default_factory=set)
    state: CellState = CellState.READ
    # Its pages ran on to the cap, whatever its total said.
    hit_cap: bool = False

    @property
    def failed(self) -> bool:
        return self.state is CellState.FAILED

    @property
    def is_steady(self) -> bool:
        """No sign that ranks moved between pages: no repeat, no gap, and one total."""
        sizes = [len(page.rows) for page in self.pages]
        while sizes and not sizes[-1]:
            sizes.pop()
        return (
            sum(sizes) == len(self.ids)
            and all(size == self.pages[0].size for size in sizes[:-1])
            and self.has_one_total
        )

    @property
    def has_one_total(self) -> bool:
        totals = {page.total for page in self.pages if page.has_total and not page.past_the_end}
        return len(totals) <= 1

    @property
    def is_of_one_moment(self) -> bool:
        return all(page.is_as_fresh_as(self.pages[0]) for page in self.pages[1:])

    @property
    def receipts(self) -> Receipts:
        return receipts_of(self.pages)

    def add(self, other: Reading) -> None:
        self.pages += other.pages
        self.ids |= other.ids
        self.hit_cap |= other.hit_cap
        if other.failed:
            self.state = CellState.FAILED


def receipts_of(pages: Iterable[Page]) -> Receipts:
    return {page.url: page.fetched_at for page in pages}
