"""One search, from its pages to its finished businesses. Several may run side by side."""

import asyncio
from collections.abc import AsyncIterator
from dataclasses import replace

from yelpscrape import signals
from yelpscrape.coverage.forecast import requests_each
from yelpscrape.coverage.results import Hit
from yelpscrape.crawl.confirm import look_up_the_unseen
from yelpscrape.crawl.details import Details
from yelpscrape.crawl.listing import Listing
from yelpscrape.crawl.reuse import reuse_details
from yelpscrape.items import RawFields, ScrapedBusiness
from yelpscrape.runs.notes import ReusedDetails
from yelpscrape.runs.run import SearchState, logger
from yelpscrape.utils.prefetch import Prefetch
from yelpscrape.utils.text import counted, printable

# How many businesses a search may be ahead of the pipelines.
LOOK_AHEAD = 500
UNPLACED = (
    "some listings do not show whether they are in the place, so they were kept with in_place "
    "null; details=true settles it"
)

NOTHING = ReusedDetails()
type Completion = asyncio.Task[list[ScrapedBusiness]]


class SearchDriver:
    """The businesses come in the order of their listing, whenever they arrive."""

    def __init__(self, details: Details, state: SearchState, listing: Listing) -> None:
        self.details, self.state, self.search = details, state, state.search
        self.fetcher, self.source = details.fetcher, details.source
        self._listing = listing
        self._results = self._listing.results
        self._requests_each = requests_each(self.search, self.source)
        self._pending: set[Completion] = set()
        self._announced = 0
        self._unplaced = 0
        self._steps = listing.steps()

    async def list_first(self) -> None:
        """Get the listing now, as far as it goes without any details."""
        async for _ in self._steps:
            self._estimate()
            if self._results.room <= 0:
                return

    def start(self) -> AsyncIterator[ScrapedBusiness]:
        """It runs ahead of whoever reads the businesses."""
        return self._businesses(Prefetch(self._produce(), LOOK_AHEAD))

    async def _businesses(
        self, queue: Prefetch[ScrapedBusiness | Completion]
    ) -> AsyncIterator[ScrapedBusiness]:
        async for entry in queue:
            if isinstance(entry, ScrapedBusiness):
                self._unplaced += entry.fields["in_place"] is None
                yield entry
            else:
                for business in await entry:
                    self._unplaced += business.fields.get("in_place") is None
                    yield business
                self._estimate()
        for hit in self._results.repeats():
            yield replace(self._business(hit), is_repeat=True)
        if self.search.confirm_closed and self._listing.is_whole:
            seen = self._results.taken | self._results.left_out | self._results.unqualified
            async for business in look_up_the_unseen(self.details, self.state, seen):
                yield business
        await self._finish()

    async def _produce(self) -> AsyncIterator[ScrapedBusiness | Completion]:
        async for entry in self._new_entries():
            yield entry
        async for _ in self._steps:
            self._estimate()
            async for entry in self._new_entries():
                yield entry
        async for entry in self._new_entries():
            yield entry

    async def _new_entries(self) -> AsyncIterator[ScrapedBusiness | Completion]:
        while hits := self._results.new_hits():
            listings = [self._business(hit) for hit in hits]
            reused = await self._reuse(listings)
            for listing in listings:
                if self._requests_each:
                    task = asyncio.create_task(
                        self._complete(listing, reused.get(listing.id, NOTHING))
                    )
                    self._pending.add(task)
                    task.add_done_callback(self._pending.discard)
                    yield task
                else:
                    yield listing
            # Details may reject a business, so the limit is not known to be reached before them.
            if self._pending and self._results.room <= 0:
                await asyncio.wait(self._pending)

    def _business(self, hit: Hit) -> ScrapedBusiness:
        sighting: RawFields = {
            "place": self.search.place,
            "query": self.search.query,
            "rank": hit.rank,
            "source": self.source.name,
            "scraped_at": hit.page.fetched_at,
            "in_place": hit.in_place,
        }
        return ScrapedBusiness(
            hit.row | sighting,
            self.state.label,
            hit.page.url,
            hit.page.country,
            locale=self.search.foreign_locale,
        )

    async def _reuse(self, listings: list[ScrapedBusiness]) -> dict[str, ReusedDetails]:
        return (
            await reuse_details(self.fetcher.run, self.state, listings)
            if self.search.max_age
            else {}
        )

    async def _complete(
        self, listing: ScrapedBusiness, reused: ReusedDetails
    ) -> list[ScrapedBusiness]:
        *moved, business = await self.details.complete(listing, self.state, reused=reused)
        return [*moved, business] if self._results.settle(listing.id, business.fields) else moved

    def _estimate(self) -> None:
        if not (expected := self._listing.forecast()):
            return
        state, each = self.state, self._requests_each
        state.requests_expected = expected.requests + expected.businesses * each
        done = len(self._results.taken) - self._results.new_count - len(self._pending)
        state.requests_left = max(state.requests_expected - self._listing.requests - done * each, 0)
        # Again whenever it has doubled, so that an early guess never stands for the cost.
        if state.requests_expected > 2 * self._announced:
            self._announced = max(state.requests_expected, 10)
            about = "probably over" if expected.at_least else "about"
            cost = counted(state.requests_expected, "request")
            found = counted(expected.businesses, "business")
            logger.info("%s: %s %s, in %s", printable(self.search), about, found, cost)

    async def _finish(self) -> None:
        state, listing = self.state, self._listing
        await listing.save()
        if unqualified := self._results.unqualified - self._results.taken:
            run = self.fetcher.run
            await run.in_store(
                lambda store: store.save_unqualified(run.name, state.key, unqualified)
            )
        state.coverage, state.listed_between = listing.coverage(), listing.between
        state.left_out, state.requests_left = len(self._results.left_out), 0
        if listing.refusal and self._results.taken:
            # In mid-search it is not the place that Yelp refuses, and what was found stands.
            state.coverage.shortfalls.append(listing.refusal)
        else:
            state.refusal = listing.refusal
        state.finished = not (state.refusal or state.key in self.fetcher.cut_short)
        scope = self._results.scope
        can_settle = not self.source.lists_whole_addresses and not self._requests_each
        if (
            self._unplaced
            and can_settle
            and (scope.areas or scope.places)
            and not self.search.is_ranked
        ):
            signals.report_note(self.fetcher.crawler, UNPLACED)
        for note in state.coverage.notes:
            signals.report_note(self.fetcher.crawler, note)
