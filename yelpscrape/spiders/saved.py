"""Reads saved pages and API bodies, with no network."""

from collections.abc import Mapping

from yelpscrape.crawl.saved import SavedTask
from yelpscrape.crawl.tasks import Task
from yelpscrape.jobs.arguments import SavedOptions
from yelpscrape.jobs.job import AnyJob, SavedJob, saved_job
from yelpscrape.runs.run import Run
from yelpscrape.spiders.base import RunSpider


class SavedSpider(RunSpider):
    name = "saved"
    argument_models = (SavedOptions,)

    def read_job(self, given: Mapping[str, str], earlier: AnyJob | None) -> AnyJob:
        return saved_job(given, earlier)

    def make_task(self, run: Run) -> Task:
        assert isinstance(run.job, SavedJob)
        return SavedTask(self.crawler, run, run.job.path)
