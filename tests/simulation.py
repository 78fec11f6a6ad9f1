"""Runs a plan against a practice city with no HTTP in between."""

from collections import defaultdict, deque
from dataclasses import dataclass
from math import ceil

from yelpscrape.coverage.journal import Journal
from yelpscrape.coverage.plan import Plan
from yelpscrape.coverage.steps import Ahead
from yelpscrape.coverage.survey import Survey
from yelpscrape.jobs.search import CAP, Search
from yelpscrape.practice.finder import TOTALS, Finder
from yelpscrape.sources import SOURCES, ApiSource
from yelpscrape.sources.pages import MAX_RADIUS, Page

MOST_QUERIES = 30_000
SPACING, LATENCY = 0.25, 0.6


@dataclass
class Simulated:
    plan: Plan
    queries: list
    seconds: float
    wanted: set

    @property
    def taken(self):
        return self.plan.results.taken

    @property
    def found(self):
        return len(self.wanted & self.taken) / len(self.wanted)

    @property
    def floor(self):
        """The fewest requests that could list the businesses."""
        return ceil(len(self.wanted) / self.plan.source.page_size)

    @property
    def ratio(self):
        return len(self.queries) / self.floor

    @property
    def calls_a_second(self):
        return (len(self.queries) - 1) / self.seconds

    @property
    def states(self):
        return {cell.state for cell in self.plan.pager.cells}

    @property
    def is_complete(self):
        return not (self.plan.coverage().shortfalls or self.plan.pager.has_failed)


def answerer(
    city, source, footprint="square", totals="honest", arrange=lambda _query, shops: shops
):
    """`totals` is a name in TOTALS, or such a function."""
    finder, size = Finder(city, footprint), SOURCES[source].page_size
    claimed = TOTALS.get(totals, totals) if source == "api" else TOTALS["stuck"]

    def row(shop):
        fields = {"id": shop.id, "review_count": shop.review_count, "city": shop.city}
        fields["rating"] = shop.rating
        fields["street"] = shop.street and shop.street[0]
        if source == "api":
            fields |= {"state": shop.state, "postal_code": shop.postal_code}
            fields |= {"country": shop.country, **shop.position._asdict()}
        return fields

    def answer(query):
        assert query.offset < CAP
        assert getattr(query.area, "radius", 0) <= MAX_RADIUS
        shops = arrange(query, finder.find(query.area, query.sort, query.filters.price))
        rows = [row(shop) for shop in shops[query.offset : min(query.offset + size, CAP)]]
        bounds = (city.named_area or city.bounds) if source == "web" else None
        return Page(rows, claimed(len(shops)), size, centre=city.centre, bounds=bounds)

    return answer


def in_box(city):
    return {shop.id for shop in city.shops if city.bounds.holds(shop.position)}


def simulate(city, source="api", *, given_box=True, answer=None, journals=None, **world):
    answer = answer or answerer(city, source, **world)
    search = Search(city.place, "coffee", bbox=city.bounds if given_box else None)
    wanted = in_box(city) if given_box else {s.id for s in city.shops if s.city == city.name}
    return run_plan(Plan(search, SOURCES[source](), journals), answer, wanted)


def remembering(run):
    """The journals that the next run of the same search starts with."""
    known = {number: Journal(known=each.learned) for number, each in run.plan.journals.items()}
    return defaultdict(Journal, known)


def run_plan(plan, answer, wanted):
    return Simulated(plan, *run_steps(plan.steps(), answer), wanted)


def surveyed(search, answer):
    """The queries that an estimate on the API takes, and its forecast."""
    forecasts = []

    def survey():
        forecasts.append((yield from Survey(search, ApiSource()).steps()))

    queries, _ = run_steps(survey(), answer)
    return queries, forecasts[0]


def run_steps(steps, answer):
    """The queries, and the seconds from the first to the last at the API's pace."""
    queries, started, pages = [], deque(), None
    now, sent_at = 0, -SPACING
    while True:
        try:
            wave = steps.send(pages)
        except StopIteration:
            return queries, sent_at
        if isinstance(wave, Ahead) or not started:
            queries += wave
            assert len(queries) < MOST_QUERIES, "the plan does not end"
            for _ in wave:
                sent_at = max(now, sent_at + SPACING)
            started.append(([*map(answer, wave)], sent_at + LATENCY if wave else now))
        pages, due = ([], now) if isinstance(wave, Ahead) else started.popleft()
        now = max(now, due)
