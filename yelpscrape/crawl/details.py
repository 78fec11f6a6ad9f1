"""Completing a listing with the business's own details."""

import re
from collections.abc import Iterator
from functools import partial
from math import ceil

from scrapy import Request

from yelpscrape.crawl.fetcher import Fetched, FetchingSpider, Outputs
from yelpscrape.crawl.reuse import reuse_details
from yelpscrape.crawl.reviews import REVIEWS_A_PAGE, Reviews
from yelpscrape.items import ID_PATTERN, SIGHTING_FIELDS, Business, Fields, position
from yelpscrape.places.geometry import Area
from yelpscrape.sources.pages import BusinessDetails, Moved
from yelpscrape.store.merge import identity, overlay

# Above search pages, so that listings do not pile up in memory.
PRIORITY = 10
MOST_MOVES = 3


class Details:
    def __init__(self, spider: FetchingSpider) -> None:
        self.spider = spider
        self.area: Area | None = None
        self.pending = 0
        self._on_api = spider.source.name == "api"
        self._reviews = Reviews(spider, self._finish)
        # For each business that was completed, the search that it was done for.
        self._claimed: dict[str, str] = {}

    def requests_each(self) -> int:
        search = self.spider.run.current.search
        if self._on_api:
            return search.details + bool(search.reviews)
        return max(int(search.details), ceil(search.reviews / REVIEWS_A_PAGE))

    def complete(self, listings: list[Business]) -> Iterator[Request | Business]:
        log = self.spider.run.current
        if not self.requests_each():
            yield from listings
            return
        fresh = []
        for listing in listings:
            if listing["id"] not in self._claimed and re.match(ID_PATTERN, listing["id"]):
                self._claimed[listing["id"]] = log.key
                fresh.append(listing)
            elif self._claimed.get(listing["id"]) != log.key:
                yield listing
        self.pending += len(fresh)
        # On the web, reviews are on the page that has the details.
        to_fetch = {b["id"] for b in fresh if not self._on_api and self._reviews.wanted_for(b)}
        if log.search.details:
            others = [listing for listing in fresh if listing["id"] not in to_fetch]
            reused = reuse_details(self.spider.run, others) if log.search.max_age else set()
            to_fetch |= {listing["id"] for listing in others} - reused
        for listing in fresh:
            if listing["id"] in to_fetch:
                yield self._ask(listing, [self.spider.source.reference(listing)])
            else:
                yield from (
                    self._reviews.from_api(listing) if self._on_api else self._finish(listing)
                )

    def fetch_by_name(self, references: list[str]) -> Iterator[Request]:
        self.pending += len(references)
        for reference in references:
            yield self._ask(Business(source=self.spider.source.name), [reference])

    def _ask(self, listing: Business, trail: list[str]) -> Request:
        """`trail` is the id or alias first asked for, then each id that the API sent us on to."""
        source = self.spider.source
        with_reviews = self.spider.run.current.search.reviews and not self._on_api
        read = source.read_reviews if with_reviews else source.read_business
        then = partial(self._got, listing, trail)
        return self.spider.fetch(source.business_url(trail[-1]), read, then, PRIORITY)

    def _got(
        self,
        listing: Business,
        trail: list[str],
        answer: BusinessDetails | Moved | None,
        fetched: Fetched,
    ) -> Outputs:
        run, hint = self.spider.run, listing.country_hint
        if isinstance(answer, Moved) and len(trail) <= MOST_MOVES:
            yield self._ask(listing, [*trail, answer.new_id])
            return
        if not isinstance(answer, BusinessDetails):
            if answer:
                run.fail(fetched.url, "the business keeps moving", 301)
            yield from self._finish(listing)
            return
        new_id = answer.fields["id"]
        old = listing if "id" in listing else self._known_as(trail, answer)
        if old and old["id"] != new_id:
            moved = Business(old, source=listing["source"], scraped_at=fetched.at)
            moved.moved_to, moved.found_at, moved.country_hint = new_id, fetched.url, hint
            yield moved
            listing = Business({name: listing[name] for name in SIGHTING_FIELDS & listing.keys()})
        if "id" not in listing:
            if self._claimed.get(new_id) == run.current.key:
                self.pending -= 1
                return
            self._claimed[new_id] = run.current.key
        # After a resume, the listing can be the newer of the two.
        at = max(fetched.at, listing.get("scraped_at", ""))
        business = Business(overlay(listing, answer.fields), scraped_at=at)
        business.found_at, business.country_hint = fetched.url, hint
        business.detailed = True
        business.listed_as = identity(listing if "id" in listing else business)
        if self._on_api:
            yield from self._reviews.from_api(business)
        else:
            yield from self._reviews.from_page(business, 0, answer, fetched)

    def _known_as(self, trail: list[str], answer: BusinessDetails) -> Fields | None:
        """The business that a typed id or alias stood for, if it now leads to another."""
        run, typed = self.spider.run, trail[0]
        if typed in (answer.fields["id"], answer.fields.get("alias")):
            return None
        known: Fields | None = run.archive.recall(f"known/{typed}")
        if not known:
            stored = run.ask_store(lambda store: store.business(typed))
            # An alias has no capitals.
            is_id = re.match(ID_PATTERN, typed) and (trail[1:] or typed != typed.lower())
            first = stored or {"id": typed, "name": answer.fields["name"]}
            known = {"id": first["id"], "name": first["name"]} if stored or is_id else None
            run.archive.note(f"known/{typed}", known)
        return known

    def _finish(self, business: Business) -> Outputs:
        self.pending -= 1
        if "id" not in business:
            return ()
        if self.area and (point := position(business)) and not self.area.holds(point):
            self.spider.run.current.outside += 1
            return ()
        return [business]
