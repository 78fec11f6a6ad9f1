"""The work of the `match` spider: a verdict on each row of the user's list, in its order."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Iterator
from contextlib import suppress
from dataclasses import replace

from scrapy.crawler import Crawler

from yelpscrape import signals
from yelpscrape.crawl.details import Details
from yelpscrape.crawl.fetcher import Fetcher
from yelpscrape.crawl.reuse import reuse_details
from yelpscrape.crawl.stored_matches import StoredMatches
from yelpscrape.errors import UnknownPlace, Unreadable
from yelpscrape.items import FIELDS, SIGHTING_FIELDS, RawFields, ScrapedBusiness
from yelpscrape.jobs.arguments import MatchOptions, parse
from yelpscrape.jobs.job import MatchJob
from yelpscrape.matching.judge import Match, Verdict, Wanted, judge
from yelpscrape.runs.notes import ReusedDetails
from yelpscrape.runs.run import Run
from yelpscrape.sources import Source
from yelpscrape.sources.pages import Page
from yelpscrape.sources.validation import Rejected, clean_business, e164
from yelpscrape.utils.prefetch import Prefetch

ROWS_AT_ONCE = 64
# The look-ups that a row usually takes, for estimates.
USUAL_LOOK_UPS = 1.2
VERDICT_COLUMNS = ("match", "match_score", "match_reason")
YELP_FIELDS = tuple(
    name for name in FIELDS if name not in SIGHTING_FIELDS - {"source", "scraped_at"}
)
NOT_ANSWERED = Verdict(Match.UNSURE, "the look-up failed or was not made: resume the run")

# The verdict, and what is to be stored.
type Outcome = tuple[Verdict, list[ScrapedBusiness]]


def feed_columns(job: MatchJob) -> dict[str, str]:
    """Each key of a row, and its heading. The user's may be empty, or repeat, or be ours."""
    ours = {name: name for name in VERDICT_COLUMNS} | {name: f"yelp_{name}" for name in YELP_FIELDS}
    own, taken = {}, set(ours.values())
    for number, heading in enumerate(job.own.headings, 1):
        if heading in taken or not heading.strip():
            heading = f"{heading} (column {number})".strip()
        own[f"column_{number}"] = heading
        taken.add(heading)
    return own | ours


def wanted_rows(job: MatchJob) -> Iterator[Wanted]:
    options, own = parse(MatchOptions, job.arguments), job.own
    [search] = job.searches.values()
    for row in own.rows:
        country = own.country(row, options.country or search.locale[-2:])
        phone = own.cell(row, "phone")
        yield Wanted(
            own.cell(row, "name"),
            own.address(row, country, options.place),
            # A phone that was stored as a number has lost its plus.
            (e164(phone, country) or e164(f"+{phone}", country)) if phone else None,
        )


class MatchTask:
    def __init__(self, crawler: Crawler, run: Run, source: Source, job: MatchJob) -> None:
        self.crawler, self.run, self.source, self.job = crawler, run, source, job
        [self._state] = run.searches
        self._search = self._state.search
        self._fetcher = Fetcher(crawler, run)
        self._details = Details(self._fetcher, source)
        self.stored = StoredMatches(run, self._search.max_age)

    async def businesses(self) -> AsyncIterator[ScrapedBusiness | RawFields]:
        """The businesses go to the store, and the rows to the feed."""
        state, rows, counts = self._state, iter(self.job.own.rows), Counter[Match]()
        async for outcome in Prefetch(self._outcomes(), ROWS_AT_ONCE):
            verdict, businesses = await outcome
            for business in businesses:
                yield business
            yield _feed_row(next(rows), verdict)
            counts[verdict.match] += 1
            state.requests_left = round((len(self.job.own.rows) - counts.total()) * USUAL_LOOK_UPS)
        self._details.finish()
        signals.report_note(
            self.crawler, ", ".join(f"{counts[match]:,} {match}" for match in Match)
        )
        state.finished = not (self._fetcher.cut_short or self.run.stop)

    def look_ups(self, wanted: Wanted) -> list[str]:
        """The cheapest to get right comes first."""
        source, search = self.source, self._search
        by_phone = wanted.phone and source.phone_url(wanted.phone, search)
        by_name = wanted.address and source.name_url(wanted.name, wanted.address, search)
        return [url for url in (by_phone, by_name) if url and wanted.name]

    async def _outcomes(self) -> AsyncIterator[asyncio.Task[Outcome]]:
        for wanted in wanted_rows(self.job):
            yield asyncio.create_task(self._match(wanted))

    async def _match(self, wanted: Wanted) -> Outcome:
        found: dict[object, ScrapedBusiness] = {}
        if wanted.name and (fields := await self.stored.find(wanted)):
            reused = tuple(fields.keys() - {"id", "name", "source", "scraped_at"})
            found[fields["id"]] = ScrapedBusiness(fields, self._state.label, "", reused=reused)
            verdict = judge(wanted, [fields])
            if verdict.match is Match.MATCHED:
                return await self._completed(verdict, found[fields["id"]])
        verdict = await self._ask(wanted, found)
        if not verdict.candidate:
            return verdict, []
        best = found[verdict.candidate["id"]]
        is_open_question = (
            verdict.match is Match.UNSURE and wanted.phone and "phone" not in best.fields
        )
        if is_open_question and not self.source.lists_whole_addresses:
            # A web listing has no phone, so the second look-up is the business's own page.
            state = replace(self._state, search=replace(self._search, details=True, reviews=0))
            *_, detailed = await self._details.complete(best, state, reused=ReusedDetails())
            if detailed is not best and (cleaned := _cleaned(detailed)):
                del found[best.id]
                found[detailed.id] = detailed
                others = (
                    fields
                    for each in found.values()
                    if each is not detailed and (fields := _cleaned(each))
                )
                verdict = judge(wanted, [cleaned, *others])
        if verdict.match is Match.MATCHED and verdict.candidate:
            return await self._completed(verdict, found[verdict.candidate["id"]])
        return verdict, []

    async def _ask(self, wanted: Wanted, found: dict[object, ScrapedBusiness]) -> Verdict:
        """Adds Yelp's candidates to `found`."""
        lacks = "no address or phone that this source can look up" if wanted.name else "no name"
        verdict, has_failed = Verdict(Match.UNSURE, f"the row has {lacks}"), False
        candidates: list[RawFields] = []
        for url in self.look_ups(wanted):
            try:
                answer = await self._fetcher.fetch(url, self._read, self._state.key)
            except UnknownPlace:
                if not verdict.candidate:
                    verdict = Verdict(Match.UNSURE, "Yelp does not know the address")
                continue
            has_failed |= not answer
            if answer:
                stamp: RawFields = {"source": self.source.name, "scraped_at": answer.at}
                for row in answer.value.rows:
                    listing = ScrapedBusiness(
                        row | stamp,
                        self._state.label,
                        url,
                        answer.value.country,
                        locale=self._search.foreign_locale,
                    )
                    if cleaned := _cleaned(listing):
                        found[listing.id] = listing
                        candidates.append(cleaned)
                verdict = judge(wanted, candidates)
            if verdict.match is Match.MATCHED:
                return verdict
        return NOT_ANSWERED if has_failed and not verdict.candidate else verdict

    def _read(self, status: int, body: bytes) -> Page:
        # The API refuses a number that it takes for none.
        if status == 400 and b'"phone"' in body:
            return Page([], 0, self.source.page_size)
        page = self.source.read_search(status, body)
        if page.total and not page.rows:
            raise Unreadable("it lists no result, and does not say that there are none")
        return page

    async def _completed(self, verdict: Verdict, listing: ScrapedBusiness) -> Outcome:
        search, state, businesses = self._search, self._state, [listing]
        if search.reviews or (search.details and not listing.detailed_at):
            reused = await reuse_details(self.run, state, [listing]) if search.max_age else {}
            businesses = await self._details.complete(
                listing, state, reused=reused.get(listing.id, ReusedDetails())
            )
        return verdict._replace(candidate=_cleaned(businesses[-1]) or verdict.candidate), businesses


def _cleaned(business: ScrapedBusiness) -> RawFields | None:
    with suppress(Rejected):
        clean_business(fields := dict(business.fields), business.country)
        return fields
    return None


def _feed_row(cells: list[str], verdict: Verdict) -> RawFields:
    row: RawFields = {f"column_{number}": cell for number, cell in enumerate(cells, 1)}
    row |= zip(VERDICT_COLUMNS, (str(verdict.match), verdict.score, verdict.reason), strict=True)
    return row | {name: (verdict.candidate or {}).get(name) for name in YELP_FIELDS}
