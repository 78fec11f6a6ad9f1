"""Reading the store back, and comparing it with a run's ledger."""

from collections.abc import Iterator

from yelpscrape.store.checksums import is_intact, sighting_checksum
from yelpscrape.store.store import Store, batches


def mismatches(store: Store, run: str, ledger: dict[str, str]) -> Iterator[str]:
    """One line for each document that is missing or is not what was written."""
    for keys in batches(sorted(key for key in ledger if "/" in key)):
        sightings = {d["_id"]: d for d in store.get("sightings", (f"{run}/{k}" for k in keys))}
        ids = {key.partition("/")[2] for key in keys}
        businesses = {document["_id"]: document for document in store.get("businesses", ids)}
        for key in keys:
            search, _, business_id = key.partition("/")
            sighting, business = sightings.get(f"{run}/{key}"), businesses.get(business_id)
            if not business:
                yield f"business {business_id} is missing"
            elif not is_intact("businesses", business):
                yield f"business {business_id} was altered"
            elif not sighting:
                yield f"the sighting of business {business_id} is missing"
            elif sighting_checksum(sighting) != ledger[key]:
                yield f"the sighting of business {business_id} was altered"
            elif business["last_seen"] < sighting["scraped_at"] or all(
                found["key"] != search for found in business["searches"]
            ):
                yield f"business {business_id} lacks what this run saw"
    for keys in batches(key for key in ledger if "/" not in key):
        reviews = {document["_id"]: document for document in store.get("reviews", keys)}
        for key in keys:
            if key not in reviews:
                yield f"review {key} is missing"
            elif not is_intact("reviews", reviews[key]):
                yield f"review {key} was altered"
