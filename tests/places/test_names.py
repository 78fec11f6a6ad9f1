"""Reading a typed place, and holding Yelp's answer against it."""

import pytest

from yelpscrape.errors import UnknownPlace
from yelpscrape.places import answers
from yelpscrape.places.answers import Place
from yelpscrape.places.names import plain, read_place, split_places


@pytest.mark.parametrize(
    ("text", "names", "codes", "postcodes"),
    [
        ("Austin, TX", ("austin",), ("TX",), ()),
        ("Portland Maine", ("portland",), ("ME",), ()),
        ("Austin, Texas 78701-1234, USA", ("austin",), ("TX", "US"), ("78701",)),
        ("78701, 78702", (), (), ("78701", "78702")),
        ("m5v 3l9", (), (), ("M5V3L9",)),
        ("London SW1A 1AA, UK", ("london",), ("GB",), ("SW1A1AA",)),
        ("New Zealand 1010", (), ("NZ",), ("1010",)),
        ("Port Washington", ("port washington",), (), ()),
        ("Highway 101", ("highway 101",), (), ()),
    ],
)
def test_the_parts_of_a_typed_place(text, names, codes, postcodes):
    assert read_place(text)[1:] == (names, codes, postcodes)


def test_several_places_are_split_at_semicolons():
    places = split_places("Austin, TX; Waco, TX;; Austin, TX")
    assert [place.text for place in places] == ["Austin, TX", "Waco, TX"]


@pytest.mark.parametrize(
    "spellings",
    [
        ("Saint Louis", "St. Louis", "St Louis", "st.louis,"),
        ("Montréal", "MONTREAL"),
        ("N. Hollywood", "North Hollywood"),
        ("The Bronx", "Bronx"),
    ],
)
def test_the_usual_spellings_of_a_town_are_one(spellings):
    assert len(set(map(plain, spellings))) == 1


@pytest.mark.parametrize(
    ("typed", "chosen", "right"),
    [
        ("Portland Maine", ("Portland", "OR", "US"), False),
        ("Paris, France", ("Paris", "TX", "US"), False),
        ("Austin, TX 78701", ("Austin", "MN", "US"), False),
        ("Austin, TX", ("Houston", "TX", "US"), False),
        ("saint louis, Missouri, USA", ("St. Louis", "MO", "US"), True),
        ("Montreal, QC", ("Montréal", "QC", "CA"), True),
        ("New York", ("New York", "NY", "US"), True),
        ("NYC, NY", ("New York", "NY", "US"), True),
        ("Georgetown, Washington, DC", ("Washington", "DC", "US"), True),
        ("Berlin, DE", ("Berlin", "BE", "DE"), True),
        ("Munich, Germany", ("München", "BY", "DE"), True),
        ("Port Washington", ("Port Washington", "NY", "US"), True),
        ("West New York", ("West New York", "NJ", "US"), True),
        ("78701", ("Austin", "TX", "US"), True),
    ],
)
def test_whether_yelp_chose_the_typed_place(typed, chosen, right):
    try:
        for check in (answers.check_region, answers.check_town):
            check(read_place(typed), Place(*chosen), [])
        accepted = True
    except UnknownPlace:
        accepted = False
    assert accepted == right
