"""`max_age`: taking details from the store in place of fetching them again."""

from datetime import datetime, timedelta

from yelpscrape.items import FIELDS, SIGHTING_FIELDS, ScrapedBusiness, horizon
from yelpscrape.runs.notes import REUSED_DETAILS, ReusedDetails
from yelpscrape.runs.run import Run, SearchState
from yelpscrape.sources.outlines import filled_in
from yelpscrape.store.driver import Document
from yelpscrape.store.merge import OUTLINE, field_times_in, identity

NEVER_REUSED = SIGHTING_FIELDS | {"rating", "review_count"}


async def reuse_details(run: Run, state: SearchState, listings: list[ScrapedBusiness]) -> set[str]:
    """Fill in the listings that have fresh details, and return their ids.

    Each choice is noted in the archive, as the store will have moved on when the run is replayed.
    """
    choices = {
        listing.id: run.archive.read(REUSED_DETAILS, f"{state.key}/{listing.id}")
        for listing in listings
    }
    undecided = [listing for listing in listings if choices[listing.id] is None]
    if undecided and not run.offline:
        ids = [listing.id for listing in undecided]
        found = await run.in_store(lambda store: list(store.get("businesses", ids)))
        if found is None:
            return set()
        stored = {document["_id"]: document for document in found}
        for listing in undecided:
            choice = _choose(listing, stored.get(listing.id), state.search.max_age)
            run.archive.write(REUSED_DETAILS, choice, f"{state.key}/{listing.id}")
            choices[listing.id] = choice
    reused = set()
    for listing in listings:
        details = choices[listing.id]
        if details and details.fields:
            _fill_in(listing, details)
            reused.add(listing.id)
    return reused


def _choose(listing: ScrapedBusiness, stored: Document | None, max_age: timedelta) -> ReusedDetails:
    details = (stored or {}).get("details", {}).get(listing.fields["source"])
    if not (stored and details) or stored["moved_to"]:
        return ReusedDetails()
    age = datetime.fromisoformat(listing.scraped_at) - datetime.fromisoformat(details["at"])
    is_too_old = age > max_age or details["at"] > horizon()
    if is_too_old or details["listed_as"] != identity(listing.fields):
        return ReusedDetails()
    given = {name.rstrip(OUTLINE) for name in field_times_in(stored)} - NEVER_REUSED
    return ReusedDetails(details["at"], {name: stored[name] for name in FIELDS if name in given})


def _fill_in(listing: ScrapedBusiness, details: ReusedDetails) -> None:
    fields = listing.fields
    listing.reused = tuple(name for name in details.fields if name not in fields)
    listing.field_times |= dict.fromkeys(listing.reused, details.at)
    for name, value in details.fields.items():
        fields[name] = filled_in(name, fields.get(name, value), value)
