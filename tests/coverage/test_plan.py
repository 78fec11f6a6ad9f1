"""Seeded property tests of the map splitting."""

import random
from statistics import median

import pytest

from tests.simulation import answerer, remembering, run_plan, simulate, surveyed
from tests.towns import named, scatter, zip_position
from yelpscrape.coverage.api.rehearsal import repeat_saving
from yelpscrape.coverage.plan import Plan
from yelpscrape.jobs.search import Filters, Search
from yelpscrape.places.geometry import Point
from yelpscrape.practice.city import city_at, invent_city
from yelpscrape.practice.finder import FOOTPRINTS, TOTALS, Covered
from yelpscrape.sources import SOURCES, ApiSource


def odd_city(seed):
    """Knots and streets of any size, anywhere on Earth, up to 300 km across."""
    rng = random.Random(seed)
    centre = Point(rng.uniform(-60, 68), rng.uniform(-170, 170))
    reach = 10 ** rng.uniform(2.7, 5.2)
    positions = []
    for _ in range(rng.randint(1, 6)):
        east, north = rng.uniform(-reach, reach), rng.uniform(-reach, reach)
        across, along = (max(reach * 10 ** rng.uniform(-2.5, -0.3), 60) for _ in range(2))
        positions += [
            centre.shifted(rng.gauss(east, across), rng.gauss(north, along))
            for _ in range(rng.randint(100, 500))
        ]
    return city_at(positions, seed=seed)


@pytest.mark.parametrize("seed", range(24))
def test_every_business_in_the_box_is_found(seed):
    world = {"footprint": list(FOOTPRINTS)[seed % 3], "totals": list(TOTALS)[seed % 4]}
    city = odd_city(seed)
    for result in (simulate(city, **world), simulate(city, "web")):
        assert (result.found, result.states) == (1, {"read"})
        assert result.taken == result.wanted


@pytest.mark.parametrize(
    ("footprint", "most"), [("circle", 2.3), ("square", 1.8), ("wide-square", 1.8)]
)
@pytest.mark.parametrize("seed", range(3))
def test_a_box_takes_few_calls(seed, footprint, most):
    result = simulate(invent_city(3000, seed, far_off=0.03), footprint=footprint)
    assert result.found == 1
    assert result.ratio <= most


@pytest.mark.parametrize("seed", range(3))
def test_a_box_takes_few_pages(seed):
    result = simulate(invent_city(3000, seed, far_off=0.03), "web")
    assert result.found == 1
    assert result.ratio <= 1.25


@pytest.mark.parametrize(("totals", "most"), [("honest", 2.6), ("stuck", 3)])
@pytest.mark.parametrize("footprint", FOOTPRINTS)
def test_a_place_is_covered_without_its_neighbours(footprint, totals, most):
    city = invent_city(2500, 11, suburbs=4000, far_off=0.03)
    result = simulate(city, given_box=False, footprint=footprint, totals=totals)
    assert result.found >= 0.995
    assert result.ratio <= most


@pytest.mark.parametrize("seed", range(4))
def test_strays_from_across_town_do_not_pass_for_a_wider_footprint(seed):
    city = invent_city(2000, seed)
    honest = answerer(city, "api", "circle")

    def answer(query):
        page, rng = honest(query), random.Random(repr(query))
        strays = [shop for shop in rng.sample(city.shops, 2) if shop.id not in page.ids]
        page.rows += [{"id": shop.id, **shop.position._asdict()} for shop in strays]
        return page

    assert simulate(city, answer=answer).found == 1


def test_a_footprint_that_shrinks_is_noticed():
    city = invent_city(4000, 3)
    wide, round_ = answerer(city, "api", "wide-square"), answerer(city, "api", "circle")
    result = simulate(
        city, answer=lambda query: (wide if query.area.radius > 2500 else round_)(query)
    )
    assert result.found == 1


@pytest.mark.parametrize("footprint", FOOTPRINTS)
def test_several_fronts_keep_the_rate_full(footprint):
    result = simulate(invent_city(4000, 21), given_box=False, footprint=footprint)
    assert (result.found, result.calls_a_second > 3.5) == (1, True)


@pytest.mark.parametrize("footprint", FOOTPRINTS)
@pytest.mark.parametrize("size", [2040, 4000, 600])
def test_a_repeat_finds_everyone_however_the_town_has_changed(footprint, size):
    first = simulate(invent_city(2000, 22), given_box=False, footprint=footprint)
    town = invent_city(2000, 22)
    town.shops = (town.shops + invent_city(2000, 23).shops)[:size]
    repeat = simulate(town, given_box=False, footprint=footprint, journals=remembering(first))
    assert (repeat.found, repeat.is_complete) == (1, True)
    assert size != 2040 or len(repeat.queries) < len(first.queries)


def test_a_repeat_of_few_cells_does_not_search_their_rims_again():
    city = invent_city(260, 261)
    first = simulate(city, footprint="wide-square")
    repeat = simulate(city, footprint="wide-square", journals=remembering(first))
    assert repeat.found == 1
    assert len(repeat.queries) <= 2 * repeat.floor


@pytest.mark.parametrize("footprint", FOOTPRINTS)
@pytest.mark.parametrize("size", [300, 900, 3_000])
@pytest.mark.parametrize("given_box", [True, False])
def test_a_first_runs_map_tells_what_a_repeat_takes(size, footprint, given_box):
    city = invent_city(size, size + 1, suburbs=0 if given_box else size)
    world = {"given_box": given_box, "footprint": footprint}
    first = simulate(city, **world)
    repeat = simulate(city, journals=remembering(first), **world)
    expected = len(first.queries) - repeat_saving(first.plan.journals[0].learned)
    assert expected == pytest.approx(len(repeat.queries), rel=0.2)


def test_a_repeat_does_not_trust_the_footprint_that_it_remembers():
    city = invent_city(2000, 24)
    first = simulate(city, footprint="wide-square")
    repeat = simulate(city, footprint="circle", journals=remembering(first))
    assert (repeat.found, repeat.is_complete) == (1, True)


def test_a_repeat_still_finds_a_member_that_lies_off_the_towns_ground():
    middle = zip_position("78701")
    shops = scatter(600, middle, 500, "Austin", "78701")
    shops += scatter(900, middle.shifted(0, 3_000), 1_500, "Austin", "78705")
    [stray] = scatter(1, middle.shifted(0, 4_000), 1, "Austin", "78701")
    stray.review_count = 10**5
    city, search = named("78701", middle, 5_000, [*shops, stray]), Search("78701", "coffee")
    first = run_plan(Plan(search, ApiSource()), answerer(city, "api"), set())
    stray.review_count = 0
    repeat = run_plan(Plan(search, ApiSource(), remembering(first)), answerer(city, "api"), set())
    assert stray.id in first.taken & repeat.taken


def test_a_lone_town_with_a_sharp_edge_takes_its_pages_and_the_check():
    name, middle = "Larkspur Falls", Point(30.5, -99.0)
    run = simulate(named(name, middle, 9_000, scatter(227, middle, 8_000, name)), given_box=False)
    assert (run.found, run.is_complete) == (1, True)
    assert len(run.queries) == run.floor + 2


@pytest.mark.parametrize("size", [40, 147, 230])
def test_a_box_that_its_town_fills_takes_few_calls(size):
    run = simulate(invent_city(size, size + 1, far_off=0.03))
    assert (run.found, run.is_complete) == (1, True)
    assert len(run.queries) <= run.floor + 3


@pytest.mark.parametrize("seed", range(8))
def test_searches_that_reach_no_farther_than_the_name_do_not_hide_a_town(seed):
    name, middle = "Larkspur Falls", Point(30.5 + seed, -99.0)
    city = named(name, middle, 6_000, scatter(400, middle, 9_000, name))
    run = simulate(
        city, given_box=False, footprint=lambda radius, _: Covered(True, min(1, 6_000 / radius))
    )
    assert run.found == 1 or not run.is_complete


def test_the_same_answers_give_the_same_plan():
    first, second = (simulate(invent_city(1500, 5)) for _ in range(2))
    assert first.queries == second.queries


def test_a_resumed_plan_follows_the_searches_that_are_paid_for():
    city = invent_city(3000, 2)
    healthy = answerer(city, "api")
    lost = next(query for query in simulate(city).queries[10:] if query.offset)
    first = simulate(city, answer=lambda query: None if query == lost else healthy(query))
    resumed = simulate(city, journals=first.plan.journals)
    assert "failed" in first.states
    assert resumed.found == 1
    unpaid = set(resumed.queries) - set(first.queries)
    assert len(unpaid) == resumed.plan.pager.check.requests, "only the check is left"


@pytest.mark.parametrize("source", ["api", "web"])
@pytest.mark.parametrize(("everywhere", "whole"), [(100, True), (300, False)])
def test_businesses_that_turn_up_in_every_cell(source, everywhere, whole):
    city = invent_city(1200, 4)
    for shop in city.shops[:everywhere]:
        shop.serves_everywhere, shop.review_count = True, shop.review_count + 10_000
    result = simulate(city, source, totals="stuck")
    assert len(result.queries) < 1500
    assert (result.found == 1 and result.states == {"read"}) if whole else "capped" in result.states


@pytest.mark.parametrize("source", ["api", "web"])
def test_a_crowd_at_one_point_costs_nothing_around_it(source):
    city = invent_city(1600, 6)
    crowd, others = city.shops[:900], city.shops[900:]
    for shop in crowd:
        shop.position = city.centre.shifted(321, 123)
    result = simulate(city, source)
    assert "capped" in result.states
    assert result.taken >= {shop.id for shop in others}
    assert len(result.queries) < {"api": 150, "web": 450}[source]


@pytest.mark.parametrize("seed", range(6))
def test_service_businesses_do_not_pass_for_a_wider_footprint(seed):
    city = invent_city(900, seed)
    for shop in city.shops[: 20 + 15 * seed]:
        shop.serves_everywhere, shop.review_count = True, shop.review_count + 10_000
    assert simulate(city, footprint=list(FOOTPRINTS)[seed % 2]).found == 1


@pytest.mark.parametrize("size", [40, 150, 700, 4_000])
@pytest.mark.parametrize(("given_box", "suburbs"), [(True, 0), (False, 0), (False, 2)])
def test_an_estimate_is_near_the_requests_made(size, given_box, suburbs):
    city = invent_city(size, size + 2, suburbs=suburbs * size, far_off=0.03)
    run = simulate(city, given_box=given_box)
    asked, estimate = surveyed(run.plan.search, answerer(city, "api"))
    assert len(asked) <= 5
    assert estimate.requests == pytest.approx(len(run.queries), rel=0.35)


@pytest.mark.parametrize("least", [20, 100])
def test_with_min_reviews_the_estimate_is_near_and_a_repeat_is_cheaper(least):
    errors = []
    for seed in range(5):
        city = invent_city(4_000, seed)
        wanted = {shop.id for shop in city.shops if shop.review_count >= least}
        search = Search(city.place, "coffee", Filters(min_reviews=least))
        answer = answerer(city, "api")
        first = run_plan(Plan(search, ApiSource()), answer, wanted)
        repeat = run_plan(Plan(search, ApiSource(), remembering(first)), answer, wanted)
        assert first.taken == repeat.taken == wanted
        assert len(repeat.queries) < len(first.queries)
        errors.append(abs(surveyed(search, answer)[1].requests / len(first.queries) - 1))
    assert median(errors) <= 0.35


def test_a_forecast_leaves_out_what_min_reviews_will_spare():
    city = invent_city(6_000, 1)
    plan = Plan(Search(city.place, "coffee", Filters(min_reviews=300)), ApiSource())
    steps, answer = plan.steps(), answerer(city, "api")
    steps.send([*map(answer, next(steps))])
    qualifying = sum(shop.review_count >= 300 for shop in city.shops)
    assert plan.total == 6_000
    assert plan.forecast().businesses < 2 * qualifying


def test_with_min_reviews_a_stuck_total_still_gives_a_lower_bound():
    city = invent_city(6_000, 1)
    search = Search(city.place, "coffee", Filters(min_reviews=20))
    _, estimate = surveyed(search, answerer(city, "api", totals="stuck"))
    assert estimate.at_least
    assert estimate.businesses <= sum(shop.review_count >= 20 for shop in city.shops)


@pytest.mark.parametrize("source", ["api", "web"])
def test_min_reviews_that_more_pass_than_the_first_page_suggests(source):
    city = invent_city(2_579, 228)
    wanted = {shop.id for shop in city.shops if shop.review_count >= 150}
    plan = Plan(Search(city.place, "coffee", Filters(min_reviews=150)), SOURCES[source]())
    assert run_plan(plan, answerer(city, source), wanted).taken == wanted


def test_a_small_town_whose_total_hides_that_it_is_capped():
    run = simulate(invent_city(248, 4), given_box=False, totals=lambda total: total // 50 * 50)
    assert (run.found, run.is_complete) == (1, True)
