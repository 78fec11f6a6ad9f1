"""The verdict on a row. Every business here is invented."""

import pytest

from yelpscrape.matching.judge import Wanted, judge

PHONE, OTHER_PHONE = "+15125550100", "+15125550199"
ROW = Wanted("The Drowsy Otter Café, LLC", "120 North Third Street, Austin, Texas", PHONE)


def listing(name="Drowsy Otter", street="120 N 3rd St", phone=PHONE, city="Austin", **more):
    fields = {"name": name, "street": street, "phone": phone, "city": city, "state": "TX"}
    return {"id": repr((fields, more))} | fields | more


@pytest.mark.parametrize(
    ("candidate", "with_phone", "without"),
    [
        (listing(), "matched", "matched"),
        (listing("DrowsyOtter Cafe", "120 N 3rd St, Ste 4", OTHER_PHONE), "matched", "matched"),
        (listing("Drowsy Otter Cafe - Downtown"), "matched", "matched"),
        (listing(street="122 N 3rd St"), "matched", "unsure"),
        # Another branch, with a phone of its own or the chain's.
        (listing(street="980 Heron Ave", phone=OTHER_PHONE), "unsure", "unsure"),
        (listing(street="980 Heron Ave"), "unsure", "unsure"),
        (listing(street="120 S 3rd St", phone=OTHER_PHONE), "unsure", "unsure"),
        (listing(street="120 N 33rd St", phone=OTHER_PHONE), "unsure", "unsure"),
        (listing(city="Waco", phone=OTHER_PHONE), "unsure", "unsure"),
        # A neighbour in the building.
        (listing("Drowsy Otter Bakery", phone=OTHER_PHONE), "unsure", "unsure"),
        (listing("Copper Kettle Cafe", phone=OTHER_PHONE), "none", "none"),
        # A new tenant with the old phone.
        (listing("Copper Kettle Cafe"), "unsure", "none"),
    ],
)
def test_one_candidate(candidate, with_phone, without):
    verdicts = [judge(row, [candidate]) for row in (ROW, ROW._replace(phone=None))]
    assert [verdict.match for verdict in verdicts] == [with_phone, without]
    assert all((verdict.candidate is None) == (verdict.match == "none") for verdict in verdicts)


def test_the_right_branch_is_chosen_and_a_shared_phone_alone_is_unsure():
    branches = [listing(street="980 Heron Ave"), listing()]
    assert judge(ROW, branches).candidate is branches[1]
    assert judge(ROW._replace(address=""), branches).match == "unsure"
    assert judge(ROW._replace(address=""), branches[:1]).match == "matched"


def test_of_a_business_that_is_listed_twice_the_main_listing_is_taken():
    twins = [
        listing(review_count=2),
        listing(review_count=90),
        listing(review_count=500, is_closed=True),
    ]
    verdict = judge(ROW, twins)
    assert (verdict.match, verdict.candidate) == ("matched", twins[1])


def test_a_borough_is_in_its_city_and_a_number_may_follow_its_street():
    row = Wanted("Drowsy Otter", "12 Heron Ave, New York, NY")
    candidate = listing(street="12 Heron Ave", city="Brooklyn", state="NY", postal_code="11211")
    assert judge(row, [candidate]).match == "matched"
    row = Wanted("Café Reiher", "Otterstraße 12, 10115 Berlin")
    candidates = [
        listing("Cafe Reiher", f"Otterstr. {n}", None, "Berlin", state="BE") for n in (40, 12)
    ]
    assert judge(row, candidates)[::3] == ("matched", candidates[1])
