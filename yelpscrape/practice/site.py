"""The practice Yelp: which body answers which request."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from yelpscrape.jobs.attributes import ON_THE_WEB
from yelpscrape.jobs.search import CAP
from yelpscrape.places.geometry import Area, Box, Circle
from yelpscrape.practice import api, web
from yelpscrape.practice.city import PARENTS, City, Shop, invent_review
from yelpscrape.practice.directory import Directory
from yelpscrape.practice.finder import TOTALS, Finder, FootprintRule
from yelpscrape.practice.http import Reply, Server, Visit
from yelpscrape.sources.pages import MAX_RADIUS

KEY = "practice" * 16
WEB_FILTERS = {on_the_web: name for name, on_the_web in ON_THE_WEB.items()}


@dataclass
class PracticeYelp:
    cities: list[City]
    layout: str = web.LAYOUTS[-1]
    footprint: str | FootprintRule = "square"
    totals: str = "honest"
    robots: str = "User-agent: *\nAllow: /\n"
    has_reviews: bool = True
    # Filters, and `date_desc`, that it takes no notice of.
    ignored: frozenset[str] = frozenset()
    # Old ids and aliases, and the business that each now leads to.
    moved: dict[str, Shop] = field(default_factory=dict)
    # Answers a request in place of the site, or returns None.
    intercept: Callable[[Visit], Reply | None] = lambda _visit: None
    # May change what a search finds, before it is paged.
    arrange: Callable[[Visit, list[Shop]], list[Shop]] = lambda _visit, shops: shops

    def __post_init__(self) -> None:
        self.reindex()

    def reindex(self) -> None:
        """Call after changing a city."""
        self._finders = [Finder(city, self.footprint) for city in self.cities]
        shops = [shop for city in self.cities for shop in city.shops]
        self._directory = Directory(shops)
        self._shops = {name: shop for shop in shops for name in (shop.id, shop.alias)}

    def serve(self) -> Server:
        return Server(lambda visit: self.intercept(visit) or self.answer(visit))

    def answer(self, visit: Visit) -> Reply:
        match visit.path.split("/")[1:]:
            case ["robots.txt"]:
                return Reply(self.robots.encode(), headers={"Content-Type": "text/plain"})
            case ["search"]:
                return self._web_search(visit)
            case ["biz", name]:
                return self._web_business(name, visit)
            case ["v3", *_] if visit.headers.get("Authorization") != f"Bearer {KEY}":
                given = visit.headers.get("Authorization", "")
                return api.error(
                    400, "VALIDATION_ERROR", f"'{given}' does not match", field="Authorization"
                )
            case ["v3", "categories"]:
                return Reply.of_json(api.categories())
            case ["v3", "businesses", "search", "phone"]:
                shops = self._directory.with_phone(visit.query["phone"])
                return Reply.of_json(
                    {"businesses": [*map(api.business, shops)], "total": len(shops)}
                )
            case ["v3", "businesses", "search"]:
                return self._api_search(visit)
            case ["v3", "businesses", name, *reviews]:
                return self._api_business(name, visit, wants_reviews=bool(reviews))
        return Reply(b"Not found", 404)

    def _finder(self, place: str | None, area: Area | None) -> Finder | None:
        if area:
            return min(
                self._finders, key=lambda f: sum(map(abs, f.city.centre.offset_to(area.centre)))
            )
        typed = (place or "").casefold()
        return next((f for f in self._finders if typed.startswith(f.city.name.casefold())), None)

    def _find(
        self,
        visit: Visit,
        finder: Finder,
        area: Area | None,
        sort: str,
        prices: list[str],
        kinds: str,
    ) -> list[Shop]:
        shops = finder.find(area, sort, tuple(int(price[-1]) for price in prices if price))
        # Like Yelp, it ignores a category that it does not know.
        asked = set(kinds.split(","))
        if known := {alias for alias, parent in PARENTS.items() if asked & {alias, parent}}:
            shops = [shop for shop in shops if any(alias in known for alias, _ in shop.categories)]
        get = visit.query.get
        if query := (get("term") or get("find_desc") or "").casefold():
            shops = [shop for shop in shops if shop.keywords is None or query in shop.keywords]
        named = [*get("attributes", "").split(","), *get("attrs", "").split(",")]
        named += ["open_now"] * ("open_now" in visit.query)
        filters = {WEB_FILTERS.get(name, name) for name in named if name and "Price" not in name}
        if filters := filters - self.ignored:
            shops = [shop for shop in shops if filters <= set(shop.features)]
        return self.arrange(visit, shops)

    def _web_search(self, visit: Visit) -> Reply:
        get = visit.query.get
        if (near := self._directory.near(get("find_desc", ""), get("find_loc", ""))) is not None:
            return Reply(web.search_page(self.cities[0], near[:10], [], 0, len(near), self.layout))
        box = Box(*map(float, get("l", "")[2:].split(","))) if get("l") else None
        if not (finder := self._finder(get("find_loc"), box)):
            return Reply(web.exception_page("unknownLocation", self.layout))
        shops = self._find(
            visit,
            finder,
            box,
            get("sortby", "recommended"),
            [name for name in get("attrs", "").split(",") if "Price" in name],
            get("cflt", ""),
        )
        start, total = int(get("start", 0)), min(len(shops), CAP)
        if start and start >= total:
            return Reply(web.exception_page("excessivePaging", self.layout))
        ads = finder.shops[-2:]
        return Reply(
            web.search_page(finder.city, shops[start : start + 10], ads, start, total, self.layout)
        )

    def _web_business(self, name: str, visit: Visit) -> Reply:
        if name in self.moved:
            return Reply(status=301, headers={"Location": f"/biz/{self.moved[name].id}"})
        if not (shop := self._shops.get(name)):
            return Reply(b"Not found", 404)
        start = int(visit.query.get("start", 0))
        numbers: Sequence[int] = range(shop.review_count if shop.language == "en" else 0)
        if visit.query.get("sort_by") in {"date_desc"} - self.ignored:
            numbers = sorted(numbers, key=lambda n: invent_review(shop, n).written, reverse=True)
        reviews = [invent_review(shop, n) for n in numbers[start : start + 10]]
        return Reply(web.business_page(shop, reviews if self.has_reviews else None))

    def _api_search(self, visit: Visit) -> Reply:
        get = visit.query.get
        limit, offset, radius = int(get("limit", 20)), int(get("offset", 0)), int(get("radius", 0))
        if limit > 50 or limit + offset > CAP or radius > MAX_RADIUS:
            return api.error(400, "VALIDATION_ERROR")
        if (near := self._directory.near(get("term", ""), get("location", ""))) is not None:
            return Reply.of_json(
                {"businesses": [*map(api.business, near[:limit])], "total": len(near)}
            )
        circle = (
            Circle(float(get("latitude", 0)), float(get("longitude", 0)), radius)
            if get("latitude")
            else None
        )
        if not (finder := self._finder(get("location"), circle)):
            return api.error(400, "LOCATION_NOT_FOUND")
        if radius and not circle:
            circle = Circle(*finder.city.centre, radius)
        sort = get("sort_by", "best_match").replace("best_match", "recommended")
        shops = self._find(
            visit, finder, circle, sort, get("price", "").split(","), get("categories", "")
        )
        answer = {
            "businesses": [
                api.business(shop, locale=get("locale")) for shop in shops[offset : offset + limit]
            ],
            "total": TOTALS[self.totals](len(shops)),
            "region": {"center": (circle or finder.city).centre._asdict()},
        }
        return Reply.of_json(answer, RateLimit_Remaining="4969.0", RateLimit_DailyLimit="5000")

    def _api_business(self, name: str, visit: Visit, *, wants_reviews: bool) -> Reply:
        if name in self.moved:
            return api.error(301, "BUSINESS_MIGRATED", new_business_id=self.moved[name].id)
        if not (shop := self._shops.get(name)):
            return api.error(404, "BUSINESS_NOT_FOUND")
        if not wants_reviews:
            return Reply.of_json(
                api.business(shop, detailed=True, locale=visit.query.get("locale"))
            )
        if not self.has_reviews:
            return api.error(404, "NOT_FOUND")
        is_its_language = visit.query.get("locale", "en").startswith(shop.language)
        numbers = range(min(3, shop.review_count) if is_its_language else 0)
        answer = {
            "reviews": [api.excerpt(invent_review(shop, n)) for n in numbers],
            "total": shop.review_count,
            "possible_languages": [shop.language] if shop.review_count else [],
        }
        return Reply.of_json(answer)
