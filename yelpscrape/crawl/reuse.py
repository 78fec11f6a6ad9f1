"""`max_age`: taking details from the store in place of fetching them again."""

from datetime import datetime

from yelpscrape.items import FIELDS, SIGHTING_FIELDS, Business, Fields
from yelpscrape.runs.run import Run
from yelpscrape.store.merge import OUTLINE, field_times_in, filled_in, identity

NEVER_REUSED = SIGHTING_FIELDS | {"rating", "review_count"}


def reuse_details(run: Run, listings: list[Business]) -> set[str]:
    """Fill in the listings that have fresh details, and return their ids.

    Each choice is noted in the archive, as the store will have moved on when the run is replayed.
    """
    choices = {each["id"]: run.archive.recall(f"reused/{each['id']}") for each in listings}
    if not run.offline and (
        undecided := [each for each in listings if choices[each["id"]] is None]
    ):
        ids = [listing["id"] for listing in undecided]
        found = run.ask_store(lambda store: list(store.get("businesses", ids)))
        if found is None:
            return set()
        stored = {document["_id"]: document for document in found}
        for listing in undecided:
            choice = choices[listing["id"]] = _choose(run, listing, stored.get(listing["id"]))
            run.archive.note(f"reused/{listing['id']}", choice)
    for listing in listings:
        if fields := (choices[listing["id"]] or {}).get("fields"):
            listing.reused = tuple(name for name in fields if name not in listing)
            for name, value in fields.items():
                listing[name] = filled_in(name, listing.get(name, value), value)
    return {key for key, choice in choices.items() if choice}


def _choose(run: Run, listing: Business, stored: Fields | None) -> Fields:
    details = (stored or {}).get("details", {}).get(listing["source"])
    if not (stored and details) or stored["moved_to"] or details["listed_as"] != identity(listing):
        return {}
    age = datetime.fromisoformat(listing["scraped_at"]) - datetime.fromisoformat(details["at"])
    if age > run.current.search.max_age:
        return {}
    said = {name.rstrip(OUTLINE) for name in field_times_in(stored)} - NEVER_REUSED
    return {"at": details["at"], "fields": {name: stored[name] for name in FIELDS if name in said}}
