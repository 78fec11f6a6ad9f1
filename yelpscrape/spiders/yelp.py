"""The main spider: searches, or businesses by their names."""

from collections.abc import Mapping

from yelpscrape.crawl.network import configure_network
from yelpscrape.crawl.tasks import LookupTask, SearchTask, Task
from yelpscrape.jobs.arguments import Options
from yelpscrape.jobs.job import AnyJob, LookupJob, yelp_job
from yelpscrape.jobs.search import Search
from yelpscrape.runs.run import Run
from yelpscrape.spiders.base import RunSpider


class YelpSpider(RunSpider):
    name = "yelp"
    argument_models = (Search, Options)

    def read_job(self, given: Mapping[str, str], earlier: AnyJob | None) -> AnyJob:
        return yelp_job(given, earlier, has_key=bool(self.settings["YELP_API_KEY"]))

    def make_task(self, run: Run) -> Task:
        assert run.source
        configure_network(self.settings, run, run.source)
        if isinstance(run.job, LookupJob):
            return LookupTask(self.crawler, run, run.source, run.job.businesses)
        return SearchTask(self.crawler, run, run.source)
