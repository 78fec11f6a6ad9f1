"""The work of `scrapy estimate`: from a search's last run if that tells, and else from a survey."""

import asyncio
from collections.abc import AsyncIterator
from datetime import UTC, datetime
from functools import partial

from msgspec import Struct
from scrapy.crawler import Crawler

from yelpscrape.coverage.forecast import REPEAT_SHARE, Forecast, requests_each
from yelpscrape.crawl.categories import Categories
from yelpscrape.crawl.fetcher import Fetcher
from yelpscrape.crawl.listing import Listing
from yelpscrape.crawl.tasks import SEARCHES_AT_ONCE, check_searches
from yelpscrape.errors import Problem, UnknownPlace
from yelpscrape.items import ScrapedBusiness, timestamp
from yelpscrape.jobs.job import LookupJob, MatchJob
from yelpscrape.runs.history import runs_of
from yelpscrape.runs.maps import load_map
from yelpscrape.runs.run import Run, SearchState
from yelpscrape.sources import ApiSource, Source
from yelpscrape.store.store import Store

# The share of businesses that are new or renamed by the next run, and so need their details.
TURNOVER = 0.03


class SearchEstimate(Struct):
    place: str | None
    query: str | None
    category: str | None
    requests: int
    at_least: bool
    businesses: int
    # The run that it goes by, if it took no request.
    from_run: str | None = None
    days: int | None = None
    cost: float | None = None


class EstimateTask:
    def __init__(self, crawler: Crawler, run: Run, source: Source) -> None:
        check_searches(run, source)
        self.run, self.source, self._fetcher = run, source, Fetcher(crawler, run)
        self._categories = (
            Categories(self._fetcher, source) if isinstance(source, ApiSource) else None
        )
        self.estimates: dict[str, SearchEstimate] = {}

    async def businesses(self) -> AsyncIterator[ScrapedBusiness]:
        states = iter(self.run.searches)

        async def in_turn() -> None:
            for state in states:
                if not self.run.stop and (estimate := await self._estimate(state)):
                    self.estimates[state.key] = estimate

        await asyncio.gather(*(in_turn() for _ in range(SEARCHES_AT_ONCE)))
        # It stores no business.
        none: list[ScrapedBusiness] = []
        for business in none:
            yield business

    async def _estimate(self, state: SearchState) -> SearchEstimate | None:
        if isinstance(job := self.run.job, LookupJob):
            return _estimate_of(state, self.source, Forecast(len(job.businesses), 0))
        if isinstance(job, MatchJob):
            return _estimate_of(state, self.source, await self._of_a_list(job))
        if known := await self.run.in_store(partial(_from_last_run, state, self.source)):
            return known
        try:
            surveyed = await self._survey(state)
        except UnknownPlace as refusal:
            state.refusal = Problem(str(refusal), refusal.next_step)
            return None
        return _estimate_of(state, self.source, surveyed) if surveyed else None

    async def _of_a_list(self, job: MatchJob) -> Forecast:
        from yelpscrape.crawl.match import USUAL_LOOK_UPS, MatchTask, wanted_rows

        task = MatchTask(self._fetcher.crawler, self.run, self.source, job)
        rows = {wanted: len(task.look_ups(wanted)) for wanted in wanted_rows(job)}
        asked = [
            min(n, USUAL_LOOK_UPS) for row, n in rows.items() if not await task.stored.find(row)
        ]
        return Forecast(sum(map(bool, rows.values())), round(sum(asked)))

    async def _survey(self, state: SearchState) -> Forecast | None:
        # Imported here, as it loads numpy and shapely.
        from yelpscrape.coverage.survey import Survey

        aliases = await self._categories.aliases(state) if self._categories else None
        spent = int(bool(self._categories and self._categories.was_fetched))
        steps = Survey(state.search, self.source, aliases, spent).steps()
        listing = Listing(self._fetcher, self.source, state)
        try:
            queries = next(steps)
            while True:
                pages = await asyncio.gather(*map(listing.fetch_page, queries))
                if listing.refusal:
                    raise UnknownPlace(*listing.refusal)
                queries = steps.send(list(pages))
        except StopIteration as end:
            surveyed: Forecast | None = end.value
            return surveyed


def _estimate_of(
    state: SearchState, source: Source, listing: Forecast, reused: float = 0
) -> SearchEstimate:
    search = state.search
    further = listing.businesses * requests_each(search, source) - reused
    return SearchEstimate(
        search.place,
        search.query,
        search.filters.category,
        listing.requests + round(further),
        listing.at_least,
        listing.businesses,
    )


def _from_last_run(state: SearchState, source: Source, store: Store) -> SearchEstimate | None:
    search = state.search
    alike = (source.name, (search.limit, search.split), search.nearby)
    runs = (run for run in runs_of(store, state.key) if run.outcome.is_good)
    last = next((run for run in runs if (run.source, run.reach, run.keeps_nearby) == alike), None)
    if not (last and last.listing_requests):
        return None
    listing = Forecast(last.found, last.listing_requests)
    is_mapped = source.max_radius and not search.is_ranked
    maps = load_map(state.key, store).places.values() if is_mapped else ()
    if maps and not last.is_repeat:
        # Imported here, as it loads numpy and shapely.
        from yelpscrape.coverage.api.rehearsal import repeat_saving

        listing.requests -= sum(repeat_saving(each, search.filters.min_reviews) for each in maps)
    elif last.is_repeat and not maps:
        # The map was pruned.
        listing.requests = round(listing.requests / REPEAT_SHARE)
    estimate = _estimate_of(state, source, listing, _reused(state, source, store, last.run))
    estimate.from_run = last.run
    return estimate


def _reused(state: SearchState, source: Source, store: Store, run: str) -> float:
    """The requests that `max_age` should save."""
    if not state.search.max_age:
        return 0
    since = timestamp(datetime.now(UTC) - state.search.max_age)
    stored = store.get("businesses", store.seen_ids(run, state.key))
    fresh = sum(b["details"].get(source.name, {}).get("at", "") > since for b in stored)
    return fresh * (1 - TURNOVER) * requests_each(state.search, source)
