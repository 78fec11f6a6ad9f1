"""A search's address, copied from the browser."""

import pytest

from yelpscrape.errors import UserError
from yelpscrape.jobs.job import yelp_job
from yelpscrape.sources import WebSource

SEARCH = "https://www.yelp.com/search?find_desc=Coffee+%26+Tea&find_loc=Austin%2C+TX"
TYPED = {"query": "Coffee & Tea", "place": "Austin, TX"}


def search_of(given):
    [search] = yelp_job(given, None, has_key=False).searches.values()
    return vars(search) | {"url": None}


@pytest.mark.parametrize(
    ("url", "typed"),
    [
        (f"{SEARCH}&start=20&ns=1&utm_source=mail", TYPED),
        (SEARCH.replace("https://www.", "m."), TYPED),
        (SEARCH.replace("www.yelp.com", "fr.yelp.ca"), TYPED | {"locale": "fr_CA"}),
        (f"{SEARCH}&cflt=cafes&sortby=rating", TYPED | {"category": "cafes", "sort": "rating"}),
        (
            f"{SEARCH}&attrs=RestaurantsPriceRange2.2%2CWiFi.free,open_now",
            TYPED | {"price": "2", "attributes": "wifi_free", "open_now": "true"},
        ),
        (f"{SEARCH}&l=g%3A-97.6%2C30.4%2C-97.8%2C30.2", TYPED | {"bbox": "-97.8,30.2,-97.6,30.4"}),
        (f"{SEARCH}&l=p:TX:Austin::Otter_Hill", TYPED | {"place": "Otter Hill, Austin, TX"}),
    ],
)
def test_an_address_becomes_its_arguments(url, typed):
    assert search_of({"url": url}) == search_of(typed)


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"url": f"{SEARCH}&find_near=some-park"}, "parameter find_near"),
        ({"url": f"{SEARCH}&open_time=9575"}, "parameter open_time"),
        ({"url": f"{SEARCH}&attrs=HasTV"}, "attrs=HasTV"),
        ({"url": "https://yelp.com.example/search?find_loc=a"}, "not on a Yelp site"),
        ({"url": "https://www.yelp.com/biz/a-cafe"}, "as businesses"),
        ({"url": SEARCH, "query": "tacos"}, "url and query disagree"),
        ({"place": "Austin, TX", "query": SEARCH}, "give it as url="),
        ({"businesses": SEARCH}, "give it as url="),
        (TYPED | {"attributes": "outdor seating"}, "did you mean 'outdoor_seating'"),
        (TYPED | {"locale": "de"}, "bad locale"),
        (TYPED | {"reviews_since": "7d"}, "add reviews=N"),
    ],
)
def test_what_cannot_be_honoured_is_refused_by_name(given, words):
    with pytest.raises(UserError, match=words):
        search_of(given)


def test_a_locale_has_its_own_site_unless_one_was_set():
    assert WebSource.for_locales("https://www.yelp.com", {"de_DE"}).base == "https://www.yelp.de"
    assert WebSource.for_locales("http://127.0.0.1:1", {"de_DE"}).base == "http://127.0.0.1:1"
