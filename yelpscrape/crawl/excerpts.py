"""The API's reviews: a few excerpts of each business, on the plans that have any."""

import asyncio
from dataclasses import replace

from yelpscrape import signals
from yelpscrape.crawl.collected import Collected
from yelpscrape.crawl.fetcher import Answer, Fetcher
from yelpscrape.jobs.locales import for_language, language_of
from yelpscrape.jobs.search import Search
from yelpscrape.runs import notes
from yelpscrape.runs.run import SearchState
from yelpscrape.sources import Source
from yelpscrape.sources.api import read_error
from yelpscrape.sources.pages import BusinessDetails, Withheld

NO_PLAN = "this API plan gives no reviews, so no more were asked for"
UNORDERED = "the API gives a few reviews in its own order, so reviews_since may miss new ones"
WITHHELD = "the API withheld the reviews"
OTHER_LANGUAGE = "the API gave none of the reviews, which may be in another language"
# The plan has no reviews once this many businesses were denied theirs, and none got any.
TELLING_DENIALS = 3


class Excerpts:
    def __init__(self, fetcher: Fetcher, source: Source) -> None:
        self.fetcher, self.source = fetcher, source
        self.crawler, self.archive = fetcher.crawler, fetcher.run.archive
        self._plan_has_reviews = False if self.archive.read(notes.PLAN_LACKS_REVIEWS) else None
        # Until the plan is known, they are asked for one at a time.
        self._one_at_a_time = asyncio.Lock()
        # The address of each.
        self._denied: dict[str, str] = {}

    async def read(self, business_id: str, state: SearchState, found: Collected) -> bool:
        """Returns whether it got all that the API gives."""
        if found.since:
            signals.report_note(self.crawler, UNORDERED)
        search, own = state.search, language_of(state.search.locale)
        if not (first := await self._of(business_id, search, state)):
            return False
        found.add(first, own)
        # The API gives only those in the language of the locale.
        for language in (language for language in first.value.languages if language != own):
            if len(found.reviews) >= found.most or found.count >= first.value.review_total:
                break
            if locale := for_language(language):
                if not (
                    answer := await self._of(business_id, replace(search, locale=locale), state)
                ):
                    return False
                found.add(answer, language)
        if first.value.review_total and not found.count and business_id not in self._denied:
            signals.note_business(self.crawler, business_id, OTHER_LANGUAGE)
        return business_id not in self._denied

    async def _of(
        self, business_id: str, search: Search, state: SearchState
    ) -> Answer[BusinessDetails] | None:
        if self._plan_has_reviews is None:
            async with self._one_at_a_time:
                if self._plan_has_reviews is None:
                    return await self._ask(business_id, search, state)
        return await self._ask(business_id, search, state)

    async def _ask(
        self, business_id: str, search: Search, state: SearchState
    ) -> Answer[BusinessDetails] | None:
        if self._plan_has_reviews is False:
            signals.report_note(self.crawler, NO_PLAN)
            return None
        url = self.source.reviews_url(business_id, search)
        answer = await self.fetcher.fetch(url, self._read, state.key)
        if not answer:
            return None
        given = answer.value
        if isinstance(given, Withheld) and given.is_about_the_business:
            signals.note_business(self.crawler, business_id, WITHHELD)
        elif isinstance(given, Withheld):
            await self._on_denial(business_id, url, given.status, state)
        elif not given.reviews and language_of(search.locale) in given.languages:
            # It has reviews in the language that was asked for, and gave none.
            await self._on_denial(business_id, url, 200, state)
        else:
            self._plan_has_reviews = bool(given.reviews) or self._plan_has_reviews
            return Answer(given, url, answer.at)
        return None

    def _read(self, status: int, body: bytes) -> BusinessDetails | Withheld:
        # Once the plan is known to have reviews, a refusal is a failure, and a resume asks again.
        may_be_the_plan = status in (401, 403) and not self._plan_has_reviews
        if may_be_the_plan or (status != 200 and self.source.withholds(status, body)):
            return Withheld(status, str(read_error(body).get("code")).startswith("BUSINESS_"))
        return self.source.read_reviews(status, body)

    async def _on_denial(self, business_id: str, url: str, status: int, state: SearchState) -> None:
        self._denied[business_id] = url
        if self._plan_has_reviews is None and len(self._denied) >= TELLING_DENIALS:
            if status in (401, 403) and not await self._key_works(business_id, state):
                return
            self._plan_has_reviews = False
            self.archive.write(notes.PLAN_LACKS_REVIEWS, True)
            signals.report_note(self.crawler, NO_PLAN)

    async def _key_works(self, business_id: str, state: SearchState) -> bool:
        """A key that was revoked in mid-run is refused in the same way. That stops the run."""
        url = self.source.business_url(business_id, state.search)
        if await self.fetcher.fetch(url, lambda status, _body: status, state.key, fresh=True):
            return True
        for denied in self._denied.values():
            self.fetcher.doubt(denied)
        return False

    def finish(self) -> None:
        for business_id in self._denied if self._plan_has_reviews is not False else ():
            signals.note_business(self.crawler, business_id, WITHHELD)
