"""Stores hold these digests, so a change to one is a change of format."""

from yelpscrape.store import checksums
from yelpscrape.store.checksums import checksum, is_intact, sighting_checksum
from yelpscrape.store.merge import identity

BUSINESS = {"id": "a", "name": "Café", "rating": 4.0, "attributes": {"wifi": True, "dogs": False}}


def test_the_digests_are_pinned():
    assert checksum("businesses", BUSINESS) == "2:2028cea6bdc93bac"
    assert checksum("reviews", {"id": "r", "text": "Good"}) == "2:aefc6a5f6725325e"
    assert sighting_checksum({"run": "r", "rating": 4.5, "seen": "{}"}) == "f8a2f55435e92aba"
    assert identity(BUSINESS) == "022f6f75491046d8"


def test_a_new_field_alters_no_stored_business(monkeypatch):
    stored = BUSINESS | {"digest": checksum("businesses", BUSINESS)}
    keys = ("trial", *checksums.OWN_KEYS["businesses"])
    monkeypatch.setitem(checksums.OWN_KEYS, "businesses", keys)
    assert is_intact("businesses", stored)
    assert not is_intact("businesses", stored | {"trial": 1})


def test_only_the_values_of_our_own_keys_count():
    stored = BUSINESS | {"digest": checksum("businesses", BUSINESS)}
    assert is_intact("businesses", stored | {"attributes": {"dogs": False, "wifi": True}})
    assert is_intact("businesses", stored | {"my_note": "visited"})
    assert not is_intact("businesses", stored | {"rating": None})
