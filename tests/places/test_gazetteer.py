"""Places in the US, known before the first request."""

import pytest

from yelpscrape.errors import UnknownPlace
from yelpscrape.places.gazetteer import look_up
from yelpscrape.places.names import read_place


def known(text):
    return look_up(read_place(text))


@pytest.mark.parametrize(
    ("place", "city", "postcode", "verdict"),
    [
        ("New York, NY", "Brooklyn", "11211", True),
        ("NYC", "Flushing", None, True),
        ("New York, NY", "Yonkers", "10701", False),
        ("Queens, NY", "Astoria", "11103", True),
        ("Queens, NY", "Brooklyn", "11211", False),
        ("Brooklyn, NY", "New York", "11211", True),
        ("Brooklyn, NY", "New York", None, None),
        ("Los Angeles, CA", "Van Nuys", None, True),
        ("Los Angeles, CA", "Burbank", "91502", False),
        ("Los Angeles County, CA", "Burbank", "91502", True),
        ("Boston, MA", "Dorchester", "02124", True),
        ("St. Louis, MO", "Saint Louis", None, True),
        ("78701,78702", "Austin", "78702-1234", True),
        ("78701,78702", "Austin", "78703", False),
        ("78701", "Austin", None, None),
        ("Georgia", "Savannah", "31401", True),
    ],
)
def test_membership(place, city, postcode, verdict):
    assert known(place).membership.judge({"city": city, "postal_code": postcode}) is verdict


@pytest.mark.parametrize("name", ["Springfield", "Portland", "Washington", "Orange County"])
def test_a_name_that_fits_several_places_is_refused_with_the_choices(name):
    with pytest.raises(UnknownPlace, match=f"fits several places: .*{name}.*; .*{name}"):
        known(name)


@pytest.mark.parametrize(
    ("name", "title"), [("Chicago", "Chicago, IL"), ("SF", "San Francisco, CA")]
)
def test_a_place_that_is_clearly_meant_needs_no_state(name, title):
    assert known(name).title == title


@pytest.mark.parametrize(
    "text", ["SoHo, New York, NY", "Paris, France", "10115, DE", "12 Otter St, Austin, TX"]
)
def test_what_it_does_not_know_is_left_to_yelps_answer(text):
    assert known(text) is None
