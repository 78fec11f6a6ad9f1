"""An estimate is a crawl that is not recorded as a run. Only its calls are counted."""

from math import ceil

from msgspec import Struct
from scrapy import signals as scrapy_signals

from yelpscrape import config, signals
from yelpscrape.crawl.estimate import EstimateTask, SearchEstimate
from yelpscrape.crawl.network import configure_network
from yelpscrape.crawl.opening import abandon_run, record_spend
from yelpscrape.crawl.tasks import Task
from yelpscrape.runs.run import Run
from yelpscrape.runs.spend import known_daily_limit
from yelpscrape.runs.tally import Tally
from yelpscrape.spiders.base import RunSpider
from yelpscrape.spiders.match import MatchSpider
from yelpscrape.spiders.yelp import YelpSpider


class Estimate(Struct):
    requests: int
    at_least: bool
    businesses: int
    days: int | None
    cost: float | None
    searches: list[SearchEstimate]


class Estimator(RunSpider):
    """When it has closed, it has an `estimate`, or else the `problems` that prevented one."""

    is_recorded = False
    estimate: Estimate | None = None
    problems: tuple[str, ...] = ()

    def make_task(self, run: Run) -> Task:
        assert run.source
        configure_network(self.settings, run, run.source)
        self._daily, self._price = (
            config.number(self.settings, name) if self.settings[name] else None
            for name in ("YELP_DAILY_CALLS", "YELP_PRICE_PER_1000")
        )
        self._tally, self._estimator = Tally(), EstimateTask(self.crawler, run, run.source)
        self.crawler.signals.connect(self._tally.add_failure, signals.url_failed)
        self.crawler.signals.connect(self._finish, scrapy_signals.spider_closed)
        return self._estimator

    async def _finish(self) -> None:
        run = self._estimator.run
        await record_spend(self.crawler)
        found = self._estimator.estimates
        if len(found) == len(run.searches):
            is_billed = self._estimator.source.needs_key
            daily = self._daily or (await run.in_store(known_daily_limit) if is_billed else None)
            searches = [found[state.key] for state in run.searches]
            self.estimate = _in_all(searches, daily, self._price if is_billed else None)
        else:
            stop = (
                [f"{run.stop.reason.cause}. {run.stop.reason.next_step}"] if run.stop.reason else []
            )
            refusals = [f"{s.search}: {s.refusal.cause}" for s in run.searches if s.refusal]
            failures = [f"{failure.cause}: {failure.url}" for failure in self._tally.failures]
            self.problems = tuple(stop or refusals + failures)
        abandon_run(run)


class SearchEstimator(Estimator, YelpSpider):
    pass


class MatchEstimator(Estimator, MatchSpider):
    pass


def _in_all(searches: list[SearchEstimate], daily: float | None, price: float | None) -> Estimate:
    def days(requests: int) -> int | None:
        return ceil(requests / daily) if daily else None

    def cost(requests: int) -> float | None:
        return None if price is None else round(requests * price / 1_000, 2)

    for search in searches:
        search.days, search.cost = days(search.requests), cost(search.requests)
    requests = sum(search.requests for search in searches)
    at_least = any(search.at_least for search in searches)
    businesses = sum(search.businesses for search in searches)
    return Estimate(requests, at_least, businesses, days(requests), cost(requests), searches)
