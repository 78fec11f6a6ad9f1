"""Completing a listing with the business's own details and reviews."""

import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

from scrapy import Request

from yelpscrape.errors import StoreError
from yelpscrape.geo import Area
from yelpscrape.items import ID_PATTERN, SIGHTING_FIELDS, Business, Fields, position
from yelpscrape.sources.pages import Moved, Profile
from yelpscrape.spiders.fetching import Fetched, FetchingSpider, Outputs
from yelpscrape.spiders.reuse import reuse_details
from yelpscrape.store.merge import identity, overlay

# Above search pages, so that listings do not pile up in memory.
PRIORITY = 10
REVIEWS_A_PAGE = 10
MOST_MOVES = 3
NO_PLAN = "this API plan gives no reviews, so no more were asked for"
LIGHT_PAGES = "Yelp sent some business pages without review text; their reviews are missing"


@dataclass
class Order:
    """A business that is waiting for something."""

    business: Business
    reference: str
    moves: int = 0
    offset: int = 0
    reviews: dict[str, Fields] = field(default_factory=dict)


class Details:
    def __init__(self, spider: FetchingSpider) -> None:
        self.spider = spider
        self.area: Area | None = None
        self.pending = 0
        self._on_api = spider.source.name == "api"
        # For each business that was completed, the search that it was done for.
        self._claimed: dict[str, str] = {}
        # Until one answer shows that the API plan has reviews, they are asked for one at a time.
        self._plan_has_reviews: bool | None = None
        self._in_line: deque[Order] = deque()

    def requests_each(self) -> int:
        search = self.spider.run.current.search
        if self._on_api:
            return search.details + bool(search.reviews)
        return max(int(search.details), -(-search.reviews // REVIEWS_A_PAGE))

    def complete(self, listings: list[Business]) -> Iterator[Request | Business]:
        log = self.spider.run.current
        if not self.requests_each():
            yield from listings
            return
        orders = []
        for listing in listings:
            if listing["id"] not in self._claimed and re.match(ID_PATTERN, listing["id"]):
                self._claimed[listing["id"]] = log.key
                alias = None if self._on_api else listing.get("alias")
                usable = isinstance(alias, str) and alias.isprintable()
                orders.append(Order(listing, str(alias) if usable else listing["id"]))
            elif self._claimed.get(listing["id"]) != log.key:
                yield listing
        # On the web, reviews are on the page that has the details.
        by_page = log.search.reviews and not self._on_api
        reusable = [o.business for o in orders if not (by_page and _has_reviews(o.business))]
        reused = reuse_details(self.spider.run, reusable) if log.search.max_age else set()
        self.pending += len(orders)
        for order in orders:
            needs_details = log.search.details and order.business["id"] not in reused
            if needs_details or (by_page and _has_reviews(order.business)):
                yield self._ask_details(order)
            else:
                yield from self._on_to_reviews(order)

    def fetch_by_name(self, references: list[str]) -> Iterator[Request]:
        self.pending += len(references)
        for reference in references:
            yield self._ask_details(Order(Business(source=self.spider.source.name), reference))

    def _ask_details(self, order: Order, reference: str | None = None) -> Request:
        source = self.spider.source
        url = source.business_url(reference or order.reference)
        return self.spider.fetch(
            url, source.read_business, partial(self._got_details, order), PRIORITY
        )

    def _got_details(
        self, order: Order, answer: Profile | Moved | None, fetched: Fetched
    ) -> Outputs:
        run, listing = self.spider.run, order.business
        if isinstance(answer, Moved) and order.moves < MOST_MOVES:
            order.moves += 1
            yield self._ask_details(order, answer.new_id)
            return
        if not isinstance(answer, Profile):
            if answer:
                run.fail(fetched.url, "the business keeps moving", 301)
            yield from self._finish(order)
            return
        new_id, old = (
            answer.fields["id"],
            listing if "id" in listing else self._known_as(order, answer),
        )
        if old and old["id"] != new_id:
            moved = Business(old, source=listing["source"], scraped_at=fetched.at)
            moved.moved_to, moved.found_at, moved.country_hint = (
                new_id,
                fetched.url,
                listing.country_hint,
            )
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
        business.found_at, business.country_hint = fetched.url, order.business.country_hint
        business.detailed, business.listed_as = True, identity(listing)
        order.business = business
        if self._on_api:
            yield from self._on_to_reviews(order)
        else:
            order.reference = str(business.get("alias") or new_id)
            yield from self._got_reviews(order, answer, fetched)

    def _known_as(self, order: Order, answer: Profile) -> Fields | None:
        """The business that a typed id or alias stood for, if it now leads to another."""
        typed = order.reference
        if typed in (answer.fields["id"], answer.fields.get("alias")):
            return None
        run, note = self.spider.run, f"known/{typed}"
        if not (known := run.archive.recall(note)):
            try:
                stored = run.store.submit(lambda store: store.business(typed)).result()
            except StoreError as error:
                run.lose_store(error)
                return None
            # An alias has no capitals.
            is_id = re.match(ID_PATTERN, typed) and (order.moves or typed != typed.lower())
            first = stored or {"id": typed, "name": answer.fields["name"]}
            known = {"id": first["id"], "name": first["name"]} if stored or is_id else None
            run.archive.note(note, known)
        return known  # type: ignore[no-any-return]

    def _on_to_reviews(self, order: Order) -> Outputs:
        run = self.spider.run
        if run.offline and run.archive.recall("plan_lacks_reviews"):
            self._plan_has_reviews = False
            run.note(NO_PLAN)
        wanted = self._on_api and run.current.search.reviews and _has_reviews(order.business)
        if not wanted or self._plan_has_reviews is False:
            return self._finish(order)
        if not self._plan_has_reviews:
            self._in_line.append(order)
            if len(self._in_line) > 1:
                return ()
        return [self._ask_reviews(order)]

    def _ask_reviews(self, order: Order) -> Request:
        source, business_id = self.spider.source, order.business["id"]
        url = source.reviews_url(business_id if self._on_api else order.reference, order.offset)
        read = partial(source.read_reviews, business_id)
        return self.spider.fetch(url, read, partial(self._got_reviews, order), PRIORITY + 1)

    def _got_reviews(self, order: Order, answer: Profile | None, fetched: Fetched) -> Outputs:
        run = self.spider.run
        wanted = run.current.search.reviews
        before = len(order.reviews)
        for review in (answer and answer.reviews) or ():
            if len(order.reviews) < wanted:
                stamp = {"source": self.spider.source.name, "scraped_at": fetched.at}
                order.reviews.setdefault(str(review["id"]), review | stamp)
        if self._on_api:
            yield from self._learn_of_plan(answer, fetched)
        elif answer and answer.reviews is None and wanted and _has_reviews(order.business):
            run.note(LIGHT_PAGES)
        order.offset += REVIEWS_A_PAGE
        more = answer and not self._on_api and order.offset < answer.review_total
        if more and before < len(order.reviews) < wanted:
            yield self._ask_reviews(order)
        else:
            yield from self._finish(order)

    def _learn_of_plan(self, answer: Profile | None, fetched: Fetched) -> Outputs:
        run = self.spider.run
        if self._plan_has_reviews:
            if answer and answer.reviews is None and not answer.review_total:
                run.fail(fetched.url, "HTTP 404 NOT_FOUND", 404)
            return
        self._in_line.popleft()
        if not answer:
            if self._in_line:
                yield self._ask_reviews(self._in_line[0])
            return
        self._plan_has_reviews = answer.reviews is not None
        run.archive.note("plan_lacks_reviews", not self._plan_has_reviews)
        if not self._plan_has_reviews:
            run.note(NO_PLAN)
        while self._in_line:
            yield from self._on_to_reviews(self._in_line.popleft())

    def _finish(self, order: Order) -> Outputs:
        self.pending -= 1
        business = order.business
        if "id" not in business:
            return ()
        if self.area and (point := position(business)) and not self.area.holds(point):
            self.spider.run.current.outside += 1
            return ()
        business.reviews = tuple(order.reviews.values())
        return [business]


def _has_reviews(business: Business) -> bool:
    return bool(business.get("review_count") != 0)
