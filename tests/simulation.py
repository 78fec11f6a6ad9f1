"""Runs a plan against a practice city with no HTTP in between."""

from dataclasses import dataclass
from math import ceil

from yelpscrape.coverage.plan import Plan
from yelpscrape.coverage.results import Results
from yelpscrape.jobs.search import Search
from yelpscrape.practice.finder import TOTALS, Finder
from yelpscrape.sources import SOURCES
from yelpscrape.sources.pages import CAP, MAX_RADIUS, Page

PAGE_SIZES = {"api": 50, "web": 10}


@dataclass
class Simulated:
    plan: Plan
    queries: list
    wanted: set
    size: int

    @property
    def found(self):
        return len(self.wanted & self.plan.results.taken) / len(self.wanted)

    @property
    def ratio(self):
        """Requests, as a multiple of the fewest that could list the businesses."""
        return len(self.queries) / ceil(len(self.wanted) / self.size)

    @property
    def states(self):
        return {cell.state for cell in self.plan.pager.cells}


def answerer(city, source, footprint="square", totals="honest"):
    finder, size = Finder(city, footprint), PAGE_SIZES[source]

    def row(shop):
        fields = {"id": shop.id, "review_count": shop.review_count, "city": shop.city}
        return fields | shop.position._asdict() if source == "api" else fields

    def answer(query):
        assert query.offset < CAP
        assert getattr(query.area, "radius", 0) <= MAX_RADIUS
        shops = finder.find(query.area, query.sort, query.filters.price)
        rows = [row(shop) for shop in shops[query.offset : min(query.offset + size, CAP)]]
        total = TOTALS[totals if source == "api" else "stuck"](len(shops))
        bounds = city.bounds if source == "web" else None
        return Page(rows, total, size, centre=city.centre, bounds=bounds)

    return answer


def in_box(city):
    return {shop.id for shop in city.shops if city.bounds.holds(shop.position)}


def simulate(city, source="api", *, given_box=True, answer=None, circles=None, **world):
    answer = answer or answerer(city, source, **world)
    search = Search(city.place, "coffee", bbox=city.bounds if given_box else None)
    plan = Plan(search, SOURCES[source](), Results(None, search.bbox), circles or [])
    steps, queries, pages = plan.steps(), [], None
    try:
        while True:
            wave = steps.send(pages)
            queries += wave
            assert len(queries) < 20_000, "the plan does not end"
            pages = [answer(query) for query in wave]
    except StopIteration:
        wanted = in_box(city) if given_box else {s.id for s in city.shops if s.city == city.name}
        return Simulated(plan, queries, wanted, PAGE_SIZES[source])
