"""The merge, as seeded properties, and both drivers under it."""

import random
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import reduce

import pytest

from yelpscrape.errors import StoreError, UserError
from yelpscrape.practice.city import invent_id
from yelpscrape.runs.archive import Archive
from yelpscrape.store.merge import merge
from yelpscrape.store.sighting import Sighting
from yelpscrape.store.store import open_store
from yelpscrape.store.verify import mismatches

VALUES = {
    "rating": [3.5, 4.0, None],
    "phone": ["+15125550100", "+15125550101", None],
    "street": ["1 A St", "1 A St, Suite 2", "9 B St"],
    "categories": [[{"alias": a, "title": t}] for a in ("x", None) for t in ("X", "Y")],
    "attributes": [{"wifi": True}, {"wifi": False, "patio": True}],
    "latitude": [30.5, None],
    "longitude": [-99.0],
}


def sightings(seed, business="one", count=7):
    rng = random.Random(seed)
    for minute in rng.sample(range(60), count):
        fields = {name: rng.choice(v) for name, v in VALUES.items() if rng.random() < 0.6}
        fields |= {
            "id": invent_id(business),
            "name": business,
            "source": rng.choice(["web", "api"]),
        }
        fields["scraped_at"] = f"2027-01-01T00:{minute:02}:00.000Z"
        yield Sighting(fields, {"key": rng.choice("abc")}, detailed=rng.random() < 0.5)


@pytest.mark.parametrize("seed", range(0, 300, 100))
def test_order_and_repeats_make_no_difference(seed):
    for each in range(seed, seed + 100):
        seen = list(sightings(each))
        shuffled = random.Random(each).sample(seen * 2, 2 * len(seen))
        assert reduce(merge, seen, None) == reduce(merge, shuffled, None)


def test_the_newest_value_of_each_field_stands():
    for seed in range(200):
        seen = sorted(sightings(seed), key=lambda sighting: sighting.fields["scraped_at"])
        merged = reduce(merge, reversed(seen), None)
        for name in ("rating", "phone"):
            assert merged[name] == [None, *(s.fields[name] for s in seen if name in s.fields)][-1]
        streets = [s.fields["street"] for s in seen if "street" in s.fields]
        assert not streets or merged["street"].startswith(streets[-1])
        assert merged["first_seen"] == seen[0].fields["scraped_at"]
        assert merged["last_seen"] == seen[-1].fields["scraped_at"]


def test_writers_that_overlap_lose_nothing(any_user):
    by_business = {invent_id(str(n)): list(sightings(n, str(n), 6)) for n in range(150)}

    def write(turn):
        store = open_store(any_user.mongo_uri, None, any_user.data)
        store.prepare()
        with closing(store.driver):
            return store.write(f"run{turn}", [seen[turn] for seen in by_business.values()], [])

    with ThreadPoolExecutor(6) as pool:
        ledgers = list(pool.map(write, range(6)))
    assert any_user.stored() == {
        key: reduce(merge, seen, None) for key, seen in by_business.items()
    }
    for turn, ledger in enumerate(ledgers):
        assert not list(mismatches(any_user.store, f"run{turn}", ledger))


def test_a_store_from_a_newer_release_is_left_alone(any_user):
    any_user.store.prepare()
    assert any_user.stored("yelpscrape")["format"]["version"] == 2
    any_user.store.driver.put("yelpscrape", [{"_id": "format", "version": 3}])
    with pytest.raises(StoreError, match="newer yelpscrape"):
        open_store(any_user.mongo_uri, None, any_user.data)


def test_an_archive_from_a_newer_release_is_left_alone(tmp_path):
    with closing(sqlite3.connect(tmp_path / "archive")) as database:
        database.execute("PRAGMA user_version = 3")
    with pytest.raises(UserError, match="newer yelpscrape"):
        Archive(tmp_path / "archive")
