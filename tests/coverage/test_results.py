from yelpscrape.coverage.results import Results, TakenPage
from yelpscrape.places.geometry import Box
from yelpscrape.places.scope import Scope
from yelpscrape.sources.pages import Page


def page(*keys, **more):
    return Page([{"id": key, **more} for key in keys], len(keys), 10)


def taken(results):
    return [(hit.row["id"], hit.rank) for hit in results.new_hits()]


def test_each_business_is_taken_once_with_its_first_rank():
    results = Results(None, Scope())
    results.take(page("a", "b", "a"), TakenPage("", 1))
    results.take(page("b", "c"), TakenPage("", 11))
    assert taken(results) == [("a", 1), ("b", 2), ("c", 12)]
    assert taken(results) == []


def test_only_a_position_puts_a_business_outside():
    results = Results(None, Scope((Box(0, 0, 2, 2),)))
    results.take(page("far", latitude=5, longitude=1), TakenPage("", None))
    results.take(page("nowhere"), TakenPage("", None))
    assert (results.taken, results.left_out) == ({"nowhere"}, {"far"})


def test_a_rejected_business_makes_room_for_the_next():
    results = Results(2, Scope((Box(0, 0, 2, 2),)))
    results.take(page("a", "b", "c"), TakenPage("", None))
    assert (taken(results), results.overflows) == ([("a", None), ("b", None)], True)
    assert not results.settle("a", {"id": "a", "latitude": 5, "longitude": 1})
    assert (taken(results), results.overflows) == ([("c", None)], False)
