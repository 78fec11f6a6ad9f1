"""The store's map of each search, from its newest run that covered it all."""

from contextlib import suppress

from msgspec import DecodeError, json

from yelpscrape.coverage.memory import SearchMap
from yelpscrape.store.store import Store


def load_map(key: str, store: Store) -> SearchMap:
    """Empty if there is none. A damaged one only costs calls, so it counts as none."""
    for document in store.get("maps", [key]):
        with suppress(DecodeError, KeyError, TypeError):
            known = json.decode(document["map"], type=SearchMap)
            if all(place.is_sound for place in known.places.values()):
                return known
    return SearchMap()


def save_map(key: str, known: SearchMap, store: Store) -> None:
    store.driver.put("maps", [{"_id": key, "at": known.at, "map": json.encode(known).decode()}])
