"""`max_age`: taking details and reviews from the store in place of fetching them again."""

from datetime import datetime

from yelpscrape.crawl.reviews import wants_reviews
from yelpscrape.items import FIELDS, SIGHTING_FIELDS, Reviewed, ScrapedBusiness, horizon, timestamp
from yelpscrape.jobs.search import Search
from yelpscrape.runs.notes import REUSED_DETAILS, ReusedDetails
from yelpscrape.runs.run import Run, SearchState
from yelpscrape.sources.outlines import filled_in
from yelpscrape.store.driver import Document
from yelpscrape.store.merge import OUTLINE, field_times_in, identity

NEVER_REUSED = SIGHTING_FIELDS | {"rating", "review_count"}


async def reuse_details(
    run: Run, state: SearchState, listings: list[ScrapedBusiness]
) -> dict[str, ReusedDetails]:
    """Fill in the listings that have fresh details, and return what each reuses.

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
            return {}
        stored = {document["_id"]: document for document in found}
        for listing in undecided:
            choice = _choose(run, state.search, listing, stored.get(listing.id))
            run.archive.write(REUSED_DETAILS, choice, f"{state.key}/{listing.id}")
            choices[listing.id] = choice
    for listing in listings:
        if (details := choices[listing.id]) and details.fields:
            _fill_in(listing, details)
    return {key: choice for key, choice in choices.items() if choice}


def _choose(
    run: Run, search: Search, listing: ScrapedBusiness, stored: Document | None
) -> ReusedDetails:
    if not stored or stored["moved_to"]:
        return ReusedDetails()
    source = listing.fields["source"]
    oldest = timestamp(datetime.fromisoformat(listing.scraped_at) - search.max_age)
    reviewed: Reviewed | None = (stored.get("reviewed") or {}).get(source)
    has_reviews = bool(
        reviewed
        and oldest <= reviewed["at"] <= horizon()
        and reviewed["review_count"] == listing.fields.get("review_count", -1)
        and reviewed["most"] >= min(search.reviews, reviewed["review_count"] or 0)
        and reviewed["since"] <= run.reviews_since(search)
        and reviewed["locale"] == search.foreign_locale
    )
    has_page = bool(run.source and run.source.reviews_per_page)
    # On the web the reviews are on the business's page, so they bring its details anyway.
    needs_page = has_page and wants_reviews(listing, search) and not has_reviews
    details = stored["details"].get(source)
    if (
        needs_page
        or not (details and (search.details or has_page))
        or not oldest <= details["at"] <= horizon()
        or details["listed_as"] != identity(listing.fields, search.foreign_locale)
    ):
        return ReusedDetails(has_reviews=has_reviews)
    given = {name.rstrip(OUTLINE) for name in field_times_in(stored)} - NEVER_REUSED
    fields = {name: stored[name] for name in FIELDS if name in given}
    return ReusedDetails(details["at"], fields, has_reviews)


def _fill_in(listing: ScrapedBusiness, details: ReusedDetails) -> None:
    fields = listing.fields
    listing.reused += tuple(name for name in details.fields if name not in fields)
    listing.field_times |= dict.fromkeys(listing.reused, details.at)
    for name, value in details.fields.items():
        fields[name] = filled_in(name, fields.get(name, value), value)
