"""`confirm_closed`: looking up each business that a complete search no longer lists."""

import asyncio
from collections.abc import AsyncIterator, Set
from dataclasses import replace
from functools import partial

from yelpscrape.crawl.details import Details
from yelpscrape.items import RawFields, ScrapedBusiness
from yelpscrape.jobs.job import LOOKUP_KEY
from yelpscrape.jobs.search import Search
from yelpscrape.runs import notes
from yelpscrape.runs.changes import unseen
from yelpscrape.runs.history import runs_before
from yelpscrape.runs.run import SearchState
from yelpscrape.store.store import Store, batches

AT_ONCE = 50


async def look_up_the_unseen(
    details: Details, state: SearchState, seen: Set[str]
) -> AsyncIterator[ScrapedBusiness]:
    """They are stored as look-ups, so that they count as neither listed nor in the feed."""
    run = details.run
    missing = run.archive.read(notes.UNSEEN, state.key)
    if missing is None and not run.offline:
        missing = await run.in_store(partial(_unseen, run.name, run.started_at, state.key, seen))
        if missing is not None:
            run.archive.write(notes.UNSEEN, missing, state.key)
    search, label = Search(details=True, locale=state.search.locale), Search().label(LOOKUP_KEY)
    as_look_up = replace(state, search=search)

    async def look_up(known: notes.KnownBusiness) -> list[ScrapedBusiness]:
        # By its id, as its alias may have passed to another business.
        fields: RawFields = {"id": known.id, "name": known.name, "scraped_at": run.started_at}
        stub = ScrapedBusiness(fields, state.label, "")
        found = await details.complete(stub, as_look_up, reused=notes.ReusedDetails())
        return [each for each in found if each is not stub]

    for batch in batches(missing or (), AT_ONCE):
        for found in await asyncio.gather(*map(look_up, batch)):
            for business in found:
                yield replace(business, search=label, is_for_feed=False)


def _unseen(
    run: str, started_at: str, key: str, seen: Set[str], store: Store
) -> list[notes.KnownBusiness]:
    last = unseen(store, runs_before(store, key, run, started_at), seen)
    return [notes.KnownBusiness(s.fields["id"], s.fields["name"]) for _, s in last]
