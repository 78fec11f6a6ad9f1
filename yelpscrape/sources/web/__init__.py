"""Yelp's web pages."""

from collections.abc import Mapping
from math import ceil, floor
from typing import Self
from urllib.parse import quote, urlencode

from yelpscrape.errors import Outcome, StopReason, Unreadable, UserError
from yelpscrape.items import RawFields
from yelpscrape.jobs.attributes import ON_THE_WEB, OPEN_NOW_ON_THE_WEB
from yelpscrape.jobs.locales import DEFAULT, HOSTS
from yelpscrape.jobs.search import Filters, Search
from yelpscrape.sources.base import Source
from yelpscrape.sources.categories import needs_the_list
from yelpscrape.sources.pages import BusinessDetails, Page, PageQuery
from yelpscrape.sources.reading import reader
from yelpscrape.sources.web import business, embedded, search
from yelpscrape.utils.shell import program

WAYS_ON = (
    "Set YELP_API_KEY to use Yelp's API, or read pages that you saved with "
    f"`{program()} crawl saved -a path=FOLDER`"
)
BLOCKED = StopReason(Outcome.REFUSED, "Yelp blocked the crawler", f"{WAYS_ON}.")
DISALLOWED = StopReason(
    Outcome.REFUSED,
    "Yelp's robots.txt does not allow this crawler",
    f"{WAYS_ON}; or, if you have Yelp's permission, add `-s ROBOTSTXT_OBEY=False`.",
)
BLOCK_ADDRESSES = ("captcha-delivery.com", "/visit_captcha", "feedback+unavailable@yelp.com")
# Block pages are under 5 KB, and a browser adds a little.
LARGEST_BLOCK_PAGE = 32_000


class WebSource(Source):
    name = "web"
    title = "Yelp's web pages"
    url_setting = "YELP_WEB_URL"
    needs_key = False
    obeys_robots = True
    works_in_browser = True
    page_size = search.PAGE_SIZE
    sorts = ("review_count", "rating", "recommended")
    max_radius = None
    ignores_unknown_category = False
    lists_whole_addresses = False
    reviews_per_page = 10
    has_whole_reviews = True
    listing_outlines, details_outlines = ("street", "categories"), ()

    @classmethod
    def for_locales(cls, base: str, locales: set[str]) -> Self:
        if len(locales) > 1:
            raise UserError("each locale has a site of its own, so a run on the web takes only one")
        # An address that the user set stands, whatever the locale.
        is_yelps = base.rstrip("/") == f"https://{HOSTS[DEFAULT]}"
        return cls(f"https://{HOSTS[min(locales)]}" if is_yelps else base)

    def check_filters(self, filters: Filters) -> None:
        for name in (name for name in filters.attributes if name not in ON_THE_WEB):
            raise UserError(f"the filter {name} is only on the API: set YELP_API_KEY")
        if filters.category and needs_the_list(filters.category):
            raise UserError(f"category={filters.category} needs the API's list: here, use aliases")

    def search_url(self, search: Search, query: PageQuery) -> str:
        parameters = {
            "find_desc": search.query,
            "cflt": query.filters.category,
            "find_loc": query.place or search.place,
            "l": query.area and _box_filter(*query.area.bounds),
            "attrs": ",".join(_filters(query.filters)),
            "sortby": query.sort != "recommended" and query.sort,
        }
        given = {name: value for name, value in parameters.items() if value}
        return f"{self.base}/search?{urlencode({**given, 'start': query.offset})}"

    def reference(self, business: RawFields) -> str:
        """By its alias, as by its id would cost a redirect."""
        alias = business.get("alias")
        return alias if isinstance(alias, str) and alias.isprintable() else str(business["id"])

    def business_url(self, reference: str, search: Search) -> str:
        return self.reviews_url(reference, search)

    def reviews_url(self, reference: str, search: Search, offset: int = 0) -> str:
        given = {"start": offset, "sort_by": search.reviews_since is not None and "date_desc"}
        query = urlencode({name: value for name, value in given.items() if value})
        return f"{self.base}/biz/{quote(reference, safe='')}{'?' * bool(query)}{query}"

    def refusal(
        self, url: str, status: int, headers: Mapping[str, str], body: bytes
    ) -> StopReason | None:
        redirected = any(address in headers.get("Location", "") for address in BLOCK_ADDRESSES)
        return BLOCKED if status in (401, 403) or redirected or is_block_page(body) else None

    def withholds(self, status: int, body: bytes) -> bool:
        return status in (404, 410)

    @reader
    def read_search(self, status: int, body: bytes) -> Page:
        return search.read(_document(status, body))

    @reader
    def read_business(self, status: int, body: bytes) -> BusinessDetails:
        return business.read(_document(status, body), with_reviews=False)

    @reader
    def read_reviews(self, status: int, body: bytes) -> BusinessDetails:
        """Reviews are on the business's page, so this has its details too."""
        return business.read(_document(status, body))

    @reader
    def read_saved(self, body: bytes) -> Page | BusinessDetails:
        """Read a page of either kind."""
        return business.read(body) if business.page_id(body) else search.read(body)


def is_block_page(body: bytes) -> bool:
    return (
        len(body) < LARGEST_BLOCK_PAGE
        and any(address.encode() in body for address in BLOCK_ADDRESSES)
        and not any(carrier in body for carrier in embedded.CARRIERS)
    )


def _document(status: int, body: bytes) -> bytes:
    if status != 200:
        raise Unreadable("")
    return body


def _filters(filters: Filters) -> list[str]:
    return [
        *(f"RestaurantsPriceRange2.{level}" for level in filters.price),
        *(ON_THE_WEB[name] for name in filters.attributes),
        *([OPEN_NOW_ON_THE_WEB] if filters.open_now else []),
    ]


def _box_filter(west: float, south: float, east: float, north: float) -> str:
    # Rounded outward, so that a business on the line between two boxes is in one at least.
    edges = floor(west * 1e6), floor(south * 1e6), ceil(east * 1e6), ceil(north * 1e6)
    return "g:" + ",".join(f"{edge / 1e6:.6f}" for edge in edges)
