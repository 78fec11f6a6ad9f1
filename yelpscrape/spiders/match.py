"""Finds each business of the user's own list on Yelp."""

from collections.abc import Mapping

from yelpscrape.crawl.network import configure_network
from yelpscrape.crawl.tasks import Task
from yelpscrape.jobs.arguments import MATCH_ALSO_TAKES, MatchOptions, Options, names
from yelpscrape.jobs.job import AnyJob, MatchJob, match_job
from yelpscrape.jobs.search import Search
from yelpscrape.runs.run import Run
from yelpscrape.spiders.base import RunSpider


class MatchSpider(RunSpider):
    name = "match"
    argument_models = (MatchOptions, Search, Options)

    @classmethod
    def argument_names(cls) -> list[str]:
        return [*names(MatchOptions), *MATCH_ALSO_TAKES]

    def read_job(self, given: Mapping[str, str], earlier: AnyJob | None) -> AnyJob:
        return match_job(given, earlier, has_key=bool(self.settings["YELP_API_KEY"]))

    def make_task(self, run: Run) -> Task:
        # Imported here, so that the other spiders do not wait for the address parser.
        from yelpscrape.crawl.match import MatchTask, feed_columns

        assert run.source and isinstance(run.job, MatchJob)
        configure_network(self.settings, run, run.source)
        self.settings.set("FEED_EXPORT_FIELDS", feed_columns(run.job), "cmdline")
        return MatchTask(self.crawler, run, run.source, run.job)
