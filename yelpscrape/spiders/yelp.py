"""The main spider. It runs each search's plan, one search after another."""

from collections.abc import Iterator
from functools import partial

from scrapy import Request, signals
from scrapy.exceptions import DontCloseSpider

from yelpscrape.coverage.pager import Hit
from yelpscrape.coverage.plan import Plan
from yelpscrape.crawl.details import Details
from yelpscrape.crawl.fetcher import Fetched, FetchingSpider, Outputs
from yelpscrape.errors import UnknownPlace, Unreadable
from yelpscrape.items import Business
from yelpscrape.jobs import arguments as params
from yelpscrape.jobs.job import Job, yelp_job
from yelpscrape.places.geometry import Circle
from yelpscrape.runs.run import BY_NAME, SearchLog, logger
from yelpscrape.sources.pages import CAP, Page, PageQuery
from yelpscrape.utils.text import counted, printable

SHORTFALLS = {
    "capped": ("still capped at 240 results", "Narrow the search with a category, query or price."),
    "unmapped": ("with results that no map cell returned", "Give the area as a bbox."),
    "short": (
        "short of its total in every order",
        "Yelp's ranking was shifting: start a fresh run.",
    ),
}


class YelpSpider(FetchingSpider):
    name = "yelp"
    models = (params.Search, params.Options)

    def make_job(self, given: dict[str, str], earlier: Job | None) -> Job:
        return yelp_job(given, earlier, has_key=bool(self.settings["YELP_API_KEY"]))

    def prepare(self, job: Job, given: dict[str, str]) -> list[SearchLog]:
        options = params.parse(params.Options, given)
        self.connect(job, options.max_requests, options.offline)
        self._references = job.businesses
        self._details = Details(self)
        logs = [
            SearchLog(search, BY_NAME if job.businesses else search.key) for search in job.searches
        ]
        # A business is fetched for the first search that finds it, so the deepest go first.
        self._waiting = sorted(logs, key=lambda log: (-log.search.reviews, not log.search.details))
        for turn, log in enumerate(self._waiting):
            log.turn = turn
        self._walk: SearchDriver | None = None
        self.crawler.signals.connect(self._on_idle, signals.spider_idle)
        return logs

    def begin(self) -> Outputs:
        log = self.run.current = self._waiting.pop(0)
        if self._references:
            self.run.estimate = len(self._references)
            return self._details.fetch_by_name(self._references)
        self._walk = SearchDriver(self, log, self._details)
        return self._walk.advance(None)

    def _on_idle(self) -> None:
        log = self.run.current
        started = bool(self._walk or self._references)
        walked = not self._walk or self._walk.ended
        log.finished = started and walked and not (self._details.pending or log.cut_short)
        if self._waiting and not self.run.stop:
            for request in self.begin():
                assert isinstance(request, Request)
                self.crawler.engine.crawl(request)
            raise DontCloseSpider


class SearchDriver:
    """One search: it fetches the pages that the plan asks for, and hands them over together."""

    def __init__(self, spider: YelpSpider, log: SearchLog, details: Details) -> None:
        self.spider, self.run, self.log, self.details = spider, spider.run, log, details
        self.ended = False
        # The circles of earlier attempts are followed even if a healed page would now suggest
        # others: they are paid for.
        circles = [Circle(*circle) for circle in self.run.archive.recall_all(f"circle/{log.key}/")]
        self._circles_noted = len(circles)
        self._plan = Plan(log.search, spider.source, circles)
        self._steps = self._plan.steps()
        self._answers: dict[int, Page | None] = {}
        self._asked = 0
        self._announced = False

    def advance(self, pages: list[Page | None] | None) -> Iterator[Request | Business]:
        queries: list[PageQuery] = []
        try:
            queries = next(self._steps) if pages is None else self._steps.send(pages)
        except StopIteration:
            self.ended = True
        except UnknownPlace as refusal:
            self.log.refusal = str(refusal)
        if self.log.refusal and self._plan.pager.taken:
            # In mid-search it is not the place that Yelp refuses, and what was found stands.
            self.log.shortfalls.append(
                (self.log.refusal, f"Resume later with: {self.run.about['resume']}")
            )
            self.log.refusal, self.ended, queries = None, True, []
        if self.log.refusal or self.log.cut_short:
            queries = []
        if not queries:
            self._steps.close()
        elif not self.run.offline:
            self._note_circles()
        self._update_log(final=not queries)
        self._answers, self._asked = {}, len(queries)
        for number, ask in enumerate(queries):
            url = self.spider.source.search_url(self.log.search, ask)
            yield self.spider.fetch(url, partial(self._read, ask), partial(self._on_page, number))
        hits, self._plan.pager.hits = self._plan.pager.hits, []
        yield from self.details.complete([self._business(find) for find in hits])

    def _read(self, ask: PageQuery, status: int, body: bytes) -> Page:
        page = self.spider.source.read_search(status, body)
        if page.offset not in (None, ask.offset):
            raise Unreadable("it is another page of the search than the one asked for")
        # A small cell may be empty under an overstated total; a whole search may not.
        promised = page.past_the_end or page.total > (0 if ask.opening else page.size)
        if promised and not (page.rows or ask.offset):
            raise Unreadable("it lists no result, and does not say that there are none")
        return page

    def _on_page(self, number: int, page: Page | None, fetched: Fetched) -> Outputs:
        if page:
            page.url, page.fetched_at = fetched
        self._answers[number] = page
        if len(self._answers) < self._asked:
            return ()
        return list(self.advance([self._answers[n] for n in range(self._asked)]))

    def _business(self, find: Hit) -> Business:
        search, page = self.log.search, find.page
        business = Business(
            find.row,
            place=search.place,
            query=search.query,
            rank=find.rank,
            source=self.spider.source.name,
            scraped_at=page.fetched_at,
        )
        business.found_at, business.country_hint = page.url, page.country
        return business

    def _note_circles(self) -> None:
        circles = self._plan.circles
        for number in range(self._circles_noted, len(circles)):
            self.run.archive.note(f"circle/{self.log.key}/{number:08}", list(circles[number]))
        self._circles_noted = len(circles)

    def _update_log(self, *, final: bool) -> None:
        plan, log, run = self._plan, self.log, self.run
        log.resolved_place, log.total, log.area = plan.resolved_place, plan.total, plan.area
        log.cells, log.towns, log.square = plan.pager.cells, plan.towns, plan.square
        self.details.area = plan.pager.area
        each = self.details.requests_each()
        left = plan.requests_left(each) + (self.details.pending + len(plan.pager.hits)) * each
        run.estimate = run.requests + run.replayed + left
        if plan.total is not None and not self._announced:
            self._announced = True
            self._announce(plan.total, left)
        if final:
            log.outside += len(plan.pager.outside)
            log.limited = plan.stopped_at_cap or plan.pager.cut_by_limit
            for state, (words, next_step) in SHORTFALLS.items():
                if areas := sum(cell.state == state for cell in plan.pager.cells):
                    log.shortfalls.append((f"{counted(areas, 'area')} {words}", next_step))
            if plan.pager.totals_overstated:
                run.note("Yelp's totals promised more results than it lists in any order")

    def _announce(self, total: int, left: int) -> None:
        search = self.log.search
        hidden = total == CAP and search.split and not search.limit
        results = f"{CAP} results or more" if total == CAP else counted(total, "result")
        cost = f"{'probably over' if hidden else 'about'} {counted(left + 1, 'request')}"
        logger.info("%s: Yelp lists %s; %s", printable(search), results, cost)
        if search.sort != "recommended" and not self._plan.ranked:
            self.run.note("sort was not applied: it needs split=false, or a limit of up to 240")
