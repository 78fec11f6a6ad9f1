"""Completing a listing with the business's own details and reviews."""

import asyncio
import re
from dataclasses import replace

from yelpscrape import signals
from yelpscrape.crawl.combine import combine
from yelpscrape.crawl.fetcher import Answer, Fetcher
from yelpscrape.crawl.reviews import Reviews, wants_reviews
from yelpscrape.errors import Problem
from yelpscrape.items import ID_PATTERN, SIGHTING_FIELDS, RawFields, ScrapedBusiness
from yelpscrape.runs import notes
from yelpscrape.runs.report import Failure
from yelpscrape.runs.run import SearchState
from yelpscrape.sources import Source
from yelpscrape.sources.pages import BusinessDetails, Moved, Withheld
from yelpscrape.store.merge import identity

MOST_MOVES = 3
WITHHELD = "Yelp has no page or details (404, or unavailable), so the listing was kept"
# So many withheld, and no other answer, is a fault rather than Yelp's word on each.
ALL_WITHHELD = 10


class Details:
    """Both ways in return the business last. Before it comes the one that moved to it, if any."""

    def __init__(self, fetcher: Fetcher, source: Source) -> None:
        self.fetcher, self.run, self.source = fetcher, fetcher.run, source
        self._reviews = Reviews(fetcher, source)
        self._answered = False
        self._withheld: set[str] = set()
        # So that a business that is begun is soon done.
        self._slots = asyncio.Semaphore(
            max(fetcher.crawler.settings.getint("CONCURRENT_REQUESTS"), 16)
        )

    async def complete(
        self, listing: ScrapedBusiness, state: SearchState, *, reused: notes.ReusedDetails
    ) -> list[ScrapedBusiness]:
        """If the details fail, the listing is returned as it is."""
        search = state.search
        if not re.match(ID_PATTERN, listing.id):
            return [listing]
        needs_reviews = wants_reviews(listing, search) and not reused.has_reviews
        needs_page = needs_reviews and self.source.reviews_per_page
        async with self._slots:
            if not (needs_page or (search.details and not reused.fields)):
                if needs_reviews:
                    await self._reviews.add(listing, state, None)
                return [listing]
            answer, _ = await self._fetch(self.source.reference(listing.fields), state, listing)
            if not answer:
                return [listing]
            return await self._with_details(listing, answer, state, has_reviews=reused.has_reviews)

    async def look_up(self, reference: str, state: SearchState) -> list[ScrapedBusiness]:
        async with self._slots:
            answer, redirected = await self._fetch(reference, state)
            if not answer:
                return []
            listing = None
            known = await self._known_as(reference, answer.value, redirected=redirected)
            if known and known.id != answer.value.fields["id"]:
                fields: RawFields = {"id": known.id, "name": known.name, "scraped_at": answer.at}
                listing = ScrapedBusiness(fields, state.label, answer.url)
            return await self._with_details(listing, answer, state)

    def finish(self) -> None:
        """Called when the run has asked for all its details."""
        self._reviews.excerpts.finish()
        if len(self._withheld) >= ALL_WITHHELD and not self._answered:
            cause = f"Yelp gave the details of none of {len(self._withheld):,} businesses"
            signals.report_problem(self.fetcher.crawler, Problem(cause))
            for url in self._withheld:
                self.fetcher.doubt(url)

    async def _fetch(
        self, reference: str, state: SearchState, listing: ScrapedBusiness | None = None
    ) -> tuple[Answer[BusinessDetails] | None, bool]:
        """The details, and whether the API sent us on to another id for them."""
        source = self.source
        with_reviews = state.search.reviews and source.reviews_per_page

        def read(status: int, body: bytes) -> BusinessDetails | Moved | Withheld:
            # Without a listing there is nothing to keep, so that is a failure.
            if listing and status != 200 and source.withholds(status, body):
                return Withheld(status)
            return (source.read_reviews if with_reviews else source.read_business)(status, body)

        for moves in range(MOST_MOVES + 1):
            url = source.business_url(reference, state.search)
            answer = await self.fetcher.fetch(url, read, state.key)
            if not answer:
                return None, False
            if isinstance(answer.value, BusinessDetails):
                self._answered = True
                return Answer(answer.value, url, answer.at), bool(moves)
            if isinstance(answer.value, Withheld):
                self._withheld.add(url)
                signals.note_business(self.fetcher.crawler, reference, WITHHELD)
                return None, False
            reference = answer.value.new_id
        failure = Failure(url, "the business keeps moving", 301, 1)
        signals.report_failure(self.fetcher.crawler, failure, state.key)
        return None, True

    async def _with_details(
        self,
        listing: ScrapedBusiness | None,
        answer: Answer[BusinessDetails],
        state: SearchState,
        *,
        has_reviews: bool = False,
    ) -> list[ScrapedBusiness]:
        stamp: RawFields = {"source": self.source.name, "scraped_at": answer.at}
        business = ScrapedBusiness(answer.value.fields | stamp, state.label, answer.url)
        business.detailed_at = answer.at if answer.value.is_whole else None
        moved = []
        listed = business.fields
        if listing and listing.id != business.id:
            old = listing.fields | {"source": self.source.name}
            moved.append(replace(listing, fields=old, url=answer.url, moved_to=business.id))
            kept = {name: listing.fields[name] for name in SIGHTING_FIELDS & listing.fields.keys()}
            listing = replace(listing, fields=kept)
        elif listing:
            listed = listing.fields
        if listing:
            business = combine(listing, business)
            business.reused = tuple(n for n in listing.reused if n not in answer.value.fields)
        business.locale = state.search.foreign_locale
        business.listed_as = identity(listed, business.locale)
        if moved or not has_reviews:
            await self._reviews.add(business, state, answer)
        return [*moved, business]

    async def _known_as(
        self, typed: str, details: BusinessDetails, *, redirected: bool
    ) -> notes.KnownBusiness | None:
        """The business that a typed id or alias stood for, if it now leads to another."""
        if typed in (details.fields["id"], details.fields.get("alias")):
            return None
        if known := self.run.archive.read(notes.KNOWN_AS, typed):
            return known
        if stored := await self.run.in_store(lambda store: store.business(typed)):
            known = notes.KnownBusiness(stored["id"], stored["name"])
        # An alias has no capitals.
        elif re.match(ID_PATTERN, typed) and (redirected or typed != typed.lower()):
            known = notes.KnownBusiness(typed, str(details.fields["name"]))
        self.run.archive.write(notes.KNOWN_AS, known, typed)
        return known
