from yelpscrape.crawl.combine import combine
from yelpscrape.items import ScrapedBusiness
from yelpscrape.store.merge import merge
from yelpscrape.store.sighting import Sighting

MONDAY, WEDNESDAY, FRIDAY = (f"2027-01-0{day}T00:00:00.000Z" for day in (4, 6, 8))


def response(at, detailed=False, **fields):
    fields |= {"id": "a", "source": "web", "scraped_at": at}
    return ScrapedBusiness(fields, {"key": "k"}, "", detailed_at=at if detailed else None)


def test_each_value_keeps_the_time_of_its_own_response():
    listing = response(MONDAY, rating=4.0, phone="old")
    details = response(FRIDAY, detailed=True, rating=4.5)
    for both in (combine(listing, details), combine(details, listing)):
        assert (both.fields["rating"], both.scraped_at) == (4.5, FRIDAY)
        assert (both.field_times, both.detailed_at) == ({"phone": MONDAY}, FRIDAY)


def test_a_newer_listing_wins_and_keeps_the_full_street():
    details = response(MONDAY, detailed=True, rating=4.0, street="1 A St, Suite 2")
    both = combine(response(FRIDAY, rating=4.5, street="1 A St"), details)
    assert (both.fields["rating"], both.fields["street"]) == (4.5, "1 A St, Suite 2")
    assert both.detailed_at == MONDAY


def test_an_old_value_in_a_new_sighting_does_not_replace_a_newer_one():
    both = combine(response(MONDAY, phone="old"), response(FRIDAY, detailed=True, rating=4.5))
    stored = merge(None, Sighting(response(WEDNESDAY, phone="new", rating=4.0).fields, both.search))
    merged = merge(stored, Sighting(both.fields, both.search, True, field_times=both.field_times))
    assert (merged["phone"], merged["rating"]) == ("new", 4.5)
