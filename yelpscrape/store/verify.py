"""Reading the store back, and comparing it with a run's ledger."""

from collections.abc import Iterable, Iterator

from yelpscrape.store.checksums import is_intact, sighting_checksum
from yelpscrape.store.driver import Document
from yelpscrape.store.store import Store, batches


def mismatches(store: Store, run: str, ledger: dict[str, str]) -> Iterator[str]:
    """One line for each document that is missing or is not what was written."""
    by_business: dict[str, list[str]] = {}
    for key in sorted(key for key in ledger if "/" in key):
        by_business.setdefault(key.partition("/")[2], []).append(key)
    for ids in batches(sorted(by_business)):
        businesses = _found(store, "businesses", ids)
        sightings = _found(store, "sightings", (f"{run}/{k}" for i in ids for k in by_business[i]))
        for business_id in ids:
            business = businesses.get(business_id)
            if not business:
                yield f"business {business_id} is missing"
                continue
            if not is_intact("businesses", business):
                yield f"business {business_id} was altered"
                continue
            searches = {search["key"] for search in business["searches"]}
            last_seen = max(business["last_seen"], business.get("ahead_until") or "")
            for key in by_business[business_id]:
                sighting = sightings.get(f"{run}/{key}")
                if not sighting:
                    yield f"the sighting of business {business_id} is missing"
                elif sighting_checksum(sighting) != ledger[key]:
                    yield f"the sighting of business {business_id} was altered"
                elif last_seen < sighting["scraped_at"] or key.partition("/")[0] not in searches:
                    yield f"business {business_id} lacks what this run saw"
    for keys in batches(key for key in ledger if "/" not in key):
        reviews = _found(store, "reviews", keys)
        for key in keys:
            if key not in reviews:
                yield f"review {key} is missing"
            elif not is_intact("reviews", reviews[key]):
                yield f"review {key} was altered"


def _found(store: Store, table: str, ids: Iterable[str]) -> dict[str, Document]:
    """Damaged ones too."""
    found = (store.driver.find(table, "_id", batch) for batch in batches(ids))
    return {document["_id"]: document for documents in found for document in documents}
