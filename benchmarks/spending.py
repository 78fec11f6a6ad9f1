"""Estimates, repeats and the rate: `python -m benchmarks.spending FOLDER [part ...]`.

FOLDER is as for benchmarks/places.py. The parts are estimates, min_reviews and rate. The last is
of real crawls with default settings; the others are simulated on the practice site's answers.
"""

import sys
import time
from multiprocessing import Pool

from benchmarks.common import table, workspaces
from benchmarks.coverage import TITLES, WORLDS
from benchmarks.places import PLACES, a_week_later, real_place
from tests.harness import PLACE, searches_file
from tests.simulation import answerer, remembering, run_plan, surveyed
from yelpscrape.coverage.api.rehearsal import repeat_saving
from yelpscrape.coverage.plan import Plan
from yelpscrape.jobs.search import Filters, Search
from yelpscrape.practice.city import invent_city
from yelpscrape.practice.site import PracticeYelp
from yelpscrape.sources import SOURCES, ApiSource

LATENCY = 0.6
# The harness turns the pace off; this gives the API's defaults back.
DEFAULT_PACE = {"DOWNLOAD_DELAY": 0.25, "AUTOTHROTTLE_ENABLED": True}


def two_weeks(folder, name, footprint):
    search, api = Search(name, "food"), ApiSource()
    city, own = real_place(folder, name, *PLACES[name])
    answer = answerer(city, "api", footprint)
    _, estimate = surveyed(search, answer)
    first = run_plan(Plan(search, api), answer, own)
    city, own = a_week_later(city, own)
    repeat = run_plan(Plan(search, api, remembering(first)), answerer(city, "api", footprint), own)
    learned = first.plan.journals[0].learned
    expected = len(first.queries) - (repeat_saving(learned) if learned else 0)
    return [
        f"{estimate.requests / len(first.queries) - 1:+.0%}",
        f"{len(repeat.queries)} ({repeat.ratio:.2f}×), {repeat.found:.1%}",
        f"{expected / len(repeat.queries) - 1:+.0%}",
    ]


def estimates(folder):
    squares = ("square", "wide-square")
    with Pool() as pool:
        cells = iter(pool.starmap(two_weeks, [(folder, n, s) for n in PLACES for s in squares], 1))
    header = [
        f"{kind}, {side}"
        for side in ("1.0", "1.5")
        for kind in ("Estimate", "Repeat", "Its estimate")
    ]
    table(["Place", *header], ([name, *next(cells), *next(cells)] for name in PLACES))


def min_reviews(folder):
    name = "New York, NY"
    city, own = real_place(folder, name, *PLACES[name])

    def cell(least, source, footprint):
        wanted = {shop.id for shop in city.shops if shop.id in own and shop.review_count >= least}
        search = Search(name, "food", Filters(min_reviews=least))
        answer = answerer(city, source, footprint)
        run = run_plan(Plan(search, SOURCES[source]()), answer, wanted)
        figures = f"{len(run.queries):,}, {len(wanted - run.taken)} missed"
        if source == "web":
            return figures
        _, estimate = surveyed(search, answer)
        later = answerer(a_week_later(city, own)[0], source, footprint)
        repeat = run_plan(Plan(search, ApiSource(), remembering(run)), later, set())
        return f"{figures}; {estimate.requests}; {len(repeat.queries)}"

    rows = ([least, *(cell(least, *world) for world in WORLDS)] for least in (0, 50, 300, 1_000))
    table(["min_reviews", *TITLES], rows)


def rate(folder):
    def row(title, city, user, **search):
        with PracticeYelp([city], intercept=lambda _: time.sleep(LATENCY)).serve() as server:
            assert user.crawl(server, source="api", settings=DEFAULT_PACE, **search).code == 0
        times = [visit.at for visit in server.visits]
        return [title, len(times), f"{(len(times) - 1) / (times[-1] - times[0]):.2f}"]

    with workspaces() as fresh:
        user, name = fresh("SQLite"), "Brooklyn, NY"
        brooklyn, _ = real_place(folder, name, *PLACES[name])
        file = searches_file(user, *({"query": f"q{number}"} for number in range(60)))
        rows = [
            row("Brooklyn", brooklyn, user, place=name),
            row("Brooklyn again", brooklyn, user, place=name),
            row("An invented town of 1,500", invent_city(1_500, 77), user),
            row("60 searches of 40", invent_city(40), user, place=PLACE, searches=file),
        ]
    table(["Job", "Calls", "Calls a second"], rows)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (estimates, min_reviews, rate)}
    for part in sys.argv[2:] or parts:
        parts[part](sys.argv[1])
