"""What an attempt's components have reported. The stats extension owns it."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from yelpscrape.errors import Problem
from yelpscrape.runs.collapse import WATCHED
from yelpscrape.runs.figures import FigureCounter
from yelpscrape.runs.report import Failure
from yelpscrape.store.sighting import ValidBusiness
from yelpscrape.utils.text import counted


@dataclass
class SearchTally:
    found: int = 0
    failures: int = 0
    filled: Counter[str] = field(default_factory=Counter)
    collapse: Problem | None = None


@dataclass
class Tally:
    searches: defaultdict[str, SearchTally] = field(
        default_factory=lambda: defaultdict(SearchTally)
    )
    failures: list[Failure] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    noted_businesses: dict[str, dict[str, int]] = field(default_factory=dict)
    figures: FigureCounter = field(default_factory=FigureCounter)
    # A checksum of each record that is durably stored.
    ledger: dict[str, str] = field(default_factory=dict)
    changes: dict[str, int] | None = None
    feeds: list[str] = field(default_factory=list)

    def add_failure(self, failure: Failure, search: str | None) -> None:
        self.failures.append(failure)
        if search:
            self.searches[search].failures += 1

    def add_problem(self, problem: Problem) -> None:
        if problem not in self.problems:
            self.problems.append(problem)

    def add_note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def note_business(self, text: str, business_id: str, reviews: int) -> None:
        self.noted_businesses.setdefault(text, {})[business_id] = reviews

    @property
    def all_notes(self) -> list[str]:
        notes = list(self.notes)
        for text, reviews in sorted(self.noted_businesses.items()):
            said = text.format(reviews=counted(sum(reviews.values()), "review"))
            notes.append(f"for {counted(len(reviews), 'business')}, {said}")
        return notes

    def add_businesses(self, businesses: list[ValidBusiness]) -> None:
        for business in businesses:
            sighting = business.sighting
            for review in business.reviews:
                self.figures.add_review(review)
            if business.in_feed:
                self.figures.add(sighting.fields)
            if not (sighting.moved_to or business.is_repeat):
                search = self.searches[sighting.search["key"]]
                search.found += 1
                for name in WATCHED:
                    search.filled[name] += sighting.fields.get(name) is not None

    def add_stored(self, entries: dict[str, str]) -> None:
        self.ledger |= entries
