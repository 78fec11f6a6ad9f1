"""The plan on real positions and addresses."""

import pytest

from benchmarks.places import PLACES, a_week_later, real_place, simulated
from tests.simulation import answerer, remembering, run_plan
from yelpscrape.coverage.plan import Plan
from yelpscrape.jobs.search import Filters, Search
from yelpscrape.sources import ApiSource


@pytest.mark.parametrize(
    "name",
    ["Queens, NY", "Astoria, NY", "11211,11222", "Los Angeles, CA", "Los Angeles County, CA"],
)
def test_a_real_place_is_found_whole_and_alone(real_places, name):
    city, own = real_place(real_places, name, *PLACES[name])
    calls, found = simulated(name, city, "api", "square")
    assert len(found & own) >= 0.995 * len(own)
    assert len(found - own) <= 0.01 * len(found)
    assert calls <= 1.75 * len(own) / 50 + 30


@pytest.mark.parametrize("name", ["Queens, NY", "Los Angeles, CA", "10003"])
def test_a_repeat_is_cheaper_and_loses_nobody(real_places, name):
    search = Search(name, "food")
    city, own = real_place(real_places, name, *PLACES[name])
    first = run_plan(Plan(search, ApiSource()), answerer(city, "api"), own)
    city, own = a_week_later(city, own)
    repeat = run_plan(Plan(search, ApiSource(), remembering(first)), answerer(city, "api"), own)
    assert repeat.taken >= first.taken & own
    assert len(repeat.queries) <= 1.4 * repeat.floor + 25


@pytest.mark.parametrize("name", ["10003", "90012"])
def test_listings_without_postcodes_cover_a_zip_code_as_the_api_does(real_places, name):
    city, own = real_place(real_places, name, *PLACES[name])
    on_api, on_web = (simulated(name, city, source, "square")[1] & own for source in ("api", "web"))
    assert on_web >= on_api


def test_a_search_that_few_qualify_for_takes_few_calls(real_places):
    name = "New York, NY"
    city, own = real_place(real_places, name, *PLACES[name])
    wanted = {shop.id for shop in city.shops if shop.id in own and shop.review_count >= 1_000}
    plan = Plan(Search(name, "food", Filters(min_reviews=1_000)), ApiSource())
    run = run_plan(plan, answerer(city, "api"), wanted)
    assert run.found == 1
    assert len(run.queries) <= 3 * run.floor + 25
