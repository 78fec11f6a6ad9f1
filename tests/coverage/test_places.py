"""A place gives its own businesses, all of them and no others, through real crawls."""

import json

import pytest

from tests.harness import PLACE, business_visits, by_name, ids, pages
from tests.towns import named, scatter, zip_position
from yelpscrape.places.geometry import Point
from yelpscrape.practice import api, web
from yelpscrape.practice.city import invent_city, invent_shop
from yelpscrape.practice.http import Reply

MIDDLE = Point(30.5, -99.0)
TOWN = "Larkspur Falls"


def assert_gives(result, shops):
    assert result.outcome == (0, "complete"), result.log
    assert result.by_id.keys() == ids(shops)


@pytest.fixture
def suburb():
    """A town of 40 beside a neighbour of 30; the search by name lists both."""
    own = scatter(40, MIDDLE, 1_000, TOWN)
    return own, scatter(30, MIDDLE.shifted(2_100, 0), 1_000, "Eastmere", "78099")


def test_a_state_is_more_than_its_middle(user, yelp, source):
    macon, atlanta = zip_position("31201"), zip_position("30303")
    shops = scatter(30, macon, 3_000, "Macon", "31201", "GA")
    shops += scatter(60, atlanta, 5_000, "Atlanta", "30303", "GA")
    across = scatter(20, zip_position("37402"), 2_000, "Chattanooga", "37402", "TN")
    server = yelp(named("Georgia", macon, 20_000, shops + across))
    assert_gives(user.crawl(server, source=source, place="Georgia"), shops)


def test_a_town_is_wider_than_its_search_by_name(user, yelp, source):
    shops = scatter(400, MIDDLE, 9_000, TOWN)
    assert_gives(user.crawl(yelp(named(TOWN, MIDDLE, 6_000, shops)), source=source), shops)


def test_a_detached_part_of_a_town(user, yelp, source):
    shops = scatter(1_500, MIDDLE, 4_000, TOWN) + scatter(30, MIDDLE.shifted(15_000, 0), 400, TOWN)
    assert_gives(user.crawl(yelp(named(TOWN, MIDDLE, 5_000, shops)), source=source), shops)


def test_a_towns_name_is_looked_for_in_the_other_towns_that_may_use_it(user, yelp, source):
    flushing, ridgewood = zip_position("11354"), zip_position("11385")
    own = scatter(60, flushing, 800, "Flushing", "11354", "NY")
    named_so = scatter(4, ridgewood, 600, "Flushing", "11385", "NY")
    others = scatter(300, ridgewood, 1_200, "Ridgewood", "11385", "NY")
    for shop in others:
        shop.review_count += 10_000
    server = yelp(named("Flushing", flushing, 2_000, own + named_so + others))
    result = user.crawl(server, source=source, place="Flushing, NY")
    assert_gives(result, own + named_so)


def test_a_suburb_whose_first_page_is_all_its_neighbours(user, yelp):
    own = scatter(300, MIDDLE, 2_000, TOWN)
    big = scatter(900, MIDDLE.shifted(5_000, 0), 3_000, "Eastmere", "78099")
    for shop in big:
        shop.review_count += 10_000
    assert_gives(user.crawl(yelp(named(TOWN, MIDDLE, 6_000, own + big)), source="api"), own)


@pytest.mark.parametrize("place", ["78701", "78701,78702"])
def test_zip_codes(user, yelp, place):
    codes = ("78701", "78702", "78703", "78704")
    shops = [s for code in codes for s in scatter(150, zip_position(code), 1_100, "Austin", code)]
    result = user.crawl(
        yelp(named("78701", zip_position("78701"), 4_000, shops)), source="api", place=place
    )
    assert_gives(result, [shop for shop in shops if shop.postal_code in place])


@pytest.mark.parametrize(
    ("postcode", "other", "town", "state", "country"),
    [
        ("M5V 3L9", "M5V 2T6", "Toronto", "ON", "CA"),
        ("SW1A 1AA", "SW1H 9AJ", "London", "XGL", "GB"),
    ],
)
def test_postcodes_abroad(user, yelp, postcode, other, town, state, country):
    own = scatter(25, MIDDLE, 150, town, postcode, state, country)
    others = scatter(400, MIDDLE, 1_500, town, other, state, country)
    server = yelp(named(postcode, MIDDLE, 1_500, own + others))
    assert_gives(user.crawl(server, source="api", place=postcode), own)


def test_a_region_whose_addresses_name_its_wards(user, yelp):
    tokyo, shops = Point(35.68, 139.76), []
    for n in range(13):
        middle = tokyo.shifted(n % 4 * 3_000 - 4_500, n // 4 * 3_000 - 4_500)
        shops += scatter(
            15 if n > 6 else 90, middle, 1_500, f"Ward {n}", f"1{n:02}-0001", "13", "JP"
        )
    beside = scatter(80, tokyo.shifted(0, -9_000), 2_000, "Kawasaki", "210-0001", "14", "JP")
    server = yelp(named("Tokyo", tokyo, 4_000, shops + beside))
    result = user.crawl(server, source="api", place="Tokyo, Japan")
    assert_gives(result, shops)
    assert "JP-13" in result.report["searches"][0]["understood_as"]


@pytest.mark.parametrize("place", ["1010", "New Zealand 1010"])
def test_an_answer_from_another_country_is_refused(user, yelp, source, place):
    shops = scatter(20, MIDDLE, 900, "Corbin", "40701", "KY")
    city = named(place, MIDDLE, 1_000, shops)
    server = yelp(city)
    server.site.intercept = lambda visit: (
        Reply(web.search_page(named("Corbin", MIDDLE, 1_000, shops), shops[:10], [], 0, 10, "2022"))
        if visit.path == "/search"
        else None
    )
    result = user.crawl(server, source=source, place=place)
    assert (result.outcome, user.stored()) == ((1, "refused"), {})
    assert "Corbin, KY" in result.report["cause"]
    assert ("01010" in result.report["cause"]) == (place == "1010")


def test_the_right_ground_is_searched_though_yelp_looks_elsewhere(user, yelp):
    bay = zip_position("94103")
    oakland = scatter(70, zip_position("94612"), 1_500, "Oakland", "94612", "CA")
    across = scatter(90, bay, 1_500, "San Francisco", "94103", "CA")
    server = yelp(named("Oakland", bay, 2_000, across + oakland))
    assert_gives(user.crawl(server, source="api", place="Oakland, CA"), oakland)


def test_a_territory_is_in_the_usa(user, yelp, source):
    shops = scatter(30, zip_position("00907"), 900, "San Juan", "00907", "PR", "PR")
    server = yelp(named("San Juan", zip_position("00907"), 2_000, shops))
    assert_gives(user.crawl(server, source=source, place="San Juan, PR, USA"), shops)


def test_a_map_that_follows_its_rows_is_not_the_place(user, yelp):
    server = yelp(invent_city(900, seed=9), layout="2022")
    assert_gives(user.crawl(server), server.shops)


def test_a_position_of_0_0_is_no_position(user, yelp):
    server = yelp(20)
    lost = server.shops[0]
    lost.serves, lost.position = server.city.centre, Point(0, 0)
    server.site.reindex()
    for radius in ("2km", None):
        record = user.crawl(server, source="api", radius=radius).by_id[lost.id]
        assert (record["latitude"], record["longitude"]) == (None, None)


def test_passing_the_cap_makes_only_the_new_ones_new(user, yelp, source):
    own = scatter(181, MIDDLE, 2_000, TOWN)
    others = scatter(200, MIDDLE.shifted(5_000, 0), 3_000, "Eastmere", "78099")
    server = yelp(named(TOWN, MIDDLE, 3_000, own[:155] + others))
    before = user.crawl(server, source=source).report["searches"][0]
    server.shops.extend(own[155:] + scatter(60, MIDDLE.shifted(2_500, 0), 400, "Eastmere", "78099"))
    server.site.reindex()
    after = user.crawl(server, source=source).report["searches"][0]
    assert before["total"] < 240 <= after["total"]
    assert {change[:2] for change in user.changes()} == {("new", key) for key in ids(own[155:])}


def test_an_unknown_place_on_page_2_is_retried(user, yelp):
    errors = [api.error(400, "LOCATION_NOT_FOUND")]
    server = yelp(90)
    server.site.intercept = lambda v: errors.pop() if errors and v.query["offset"] == "50" else None
    assert_gives(user.crawl(server, source="api"), server.shops)


def test_a_page_without_paging_data_has_the_total_of_the_others(user, yelp):
    def without_paging(visit):
        if visit.query.get("start") != "20":
            return None
        body = server.site.answer(visit).body
        return Reply(body.replace(b'"pagination"', b'"other"').replace(b"searchContext", b"other"))

    server = yelp(50, intercept=without_paging)
    assert_gives(user.crawl(server), server.shops)


def test_neighbours_are_counted_and_cost_no_details(user, yelp, source, suburb):
    own, others = suburb
    server = yelp(named(TOWN, MIDDLE, 4_000, own + others))
    result = user.crawl(server, source=source, details="true")
    assert_gives(result, own)
    assert len(business_visits(server)) == 40
    assert {record["in_place"] for record in result.records} == {True}
    [search] = result.report["searches"]
    assert (search["nearby"], search["check"]["missed"]) == (30, 0)
    assert search["check"]["requests"] >= 2
    assert "30 nearby left out" in result.log
    assert f"Understood as {search['understood_as']}" in result.log


def test_nearby_keeps_neighbours_and_makes_nobody_new_or_not_seen(user, yelp, suburb):
    own, others = suburb
    server = yelp(named(TOWN, MIDDLE, 4_000, own + others))
    user.crawl(server, source="api")
    wide = user.crawl(server, source="api", nearby="true")
    assert_gives(wide, own + others)
    assert {key for key, record in wide.by_id.items() if record["in_place"]} == ids(own)
    assert user.changes() == set()
    assert_gives(user.crawl(server, source="api"), own)
    assert user.changes() == set()


def test_yelps_own_ranking_is_unfiltered(user, yelp, suburb):
    own, others = suburb
    server = yelp(named(TOWN, MIDDLE, 4_000, own + others))
    assert_gives(user.crawl(server, source="api", split="false"), own + others)
    assert pages(server) == by_name(server)


def test_a_business_without_a_storefront_is_kept_if_yelp_lists_it(user, yelp, suburb):
    own, _ = suburb
    van = invent_shop("van", MIDDLE.shifted(60_000, 0), "Farfield")
    van.street, van.serves = [], MIDDLE
    assert_gives(
        user.crawl(yelp(named(TOWN, MIDDLE, 4_000, [*own, van])), source="api"), [*own, van]
    )


def test_a_listing_without_a_postcode_is_kept_until_details_settle_it(user, yelp):
    own = scatter(15, zip_position("78701"), 300, "Austin", "78701")
    others = scatter(5, zip_position("78701").shifted(600, 0), 200, "Austin", "78702")
    server = yelp(named("78701", zip_position("78701"), 2_000, own + others))
    listed = user.crawl(server, place="78701")
    assert_gives(listed, own + others)
    assert {record["in_place"] for record in listed.records} == {None}
    assert "details=true settles it" in listed.log
    assert_gives(user.crawl(server, place="78701", details="true"), own)
    assert user.changes() == set()


def test_a_listing_that_gives_its_neighbourhood_as_its_town_is_kept(user, yelp):
    norwood, border = zip_position("10467"), zip_position("10550")
    own = scatter(20, norwood, 400, "Bronx", "10467", "NY")
    own += scatter(3, norwood, 400, "Norwood", "10467", "NY")
    others = scatter(9, border, 400, "Mount Vernon", "10550", "NY")
    server = yelp(named("Bronx", norwood, 8_000, own + others))
    result = user.crawl(server, place="Bronx, NY", run="r")
    assert_gives(result, own)
    assert [result.by_id[shop.id]["in_place"] for shop in own[20:]] == [None] * 3
    assert user.crawl(run="r", offline="true").by_id == result.by_id


def test_several_places_in_one_search(user, yelp):
    other = invent_city(20, seed=1, name="Quillmoor", centre=Point(32, -97))
    server = yelp(30, other)
    result = user.crawl(server, source="api", place=f"{PLACE}; Quillmoor, TX")
    assert_gives(result, server.shops + other.shops)


def test_a_neighbourhood_is_not_its_whole_town(user, yelp):
    city = named("Otter Hill", MIDDLE, 1_500, scatter(2_000, MIDDLE, 4_000, TOWN))
    result = user.crawl(yelp(city), source="api", place=f"Otter Hill, {PLACE}")
    meant = ids(shop for shop in city.shops if city.named_area.holds(shop.position))
    assert result.outcome == (0, "complete")
    assert result.by_id.keys() >= meant
    assert len(result.records) < 1.3 * len(meant)


def test_an_ambiguous_name_is_refused_before_any_request(user, yelp):
    server = yelp()
    result = user.crawl(server, source="api", place="Springfield")
    assert (result.outcome, server.visits) == ((1, "refused"), [])
    assert "Springfield, MO" in result.log


def test_a_place_of_unknown_extent_is_refused_with_the_ways_on(user, yelp):
    shops = scatter(20, MIDDLE, 900, "Ambert", "63600", "63", "FR")
    result = user.crawl(yelp(named("France", MIDDLE, 1_000, shops)), source="api", place="France")
    assert result.outcome == (1, "refused")
    assert "radius, bbox or within" in result.report["cause"]


def test_within_follows_the_shape_and_not_its_box(user, yelp, source):
    def square(east, north, half):
        turns = [(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)]
        return [MIDDLE.shifted(east + x * half, north + y * half)[::-1] for x, y in turns]

    parts = [
        [square(-4_000, -4_000, 1_500), square(-4_000, -4_000, 500)],
        [square(4_000, 4_000, 900)],
    ]
    file = user.folder / "area.geojson"
    file.write_text(json.dumps({"type": "MultiPolygon", "coordinates": parts}))
    server = yelp(named(TOWN, MIDDLE, 6_000, scatter(4_000, MIDDLE, 6_000, TOWN)), layout="2022")

    def is_inside(shop):
        east, north = MIDDLE.offset_to(shop.position)
        in_ring = 500 < max(abs(east + 4_000), abs(north + 4_000)) < 1_500
        return in_ring or max(abs(east - 4_000), abs(north - 4_000)) < 900

    result = user.crawl(server, source=source, place=None, within=file, run="r")
    assert_gives(result, filter(is_inside, server.shops))
    assert len(pages(server)) < {"api": 30, "web": 100}[source], "the box has 3,000 businesses"
    file.unlink()
    assert user.crawl(run="r", offline="true").by_id == result.by_id
