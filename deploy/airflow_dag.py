"""Crawl Yelp searches from Airflow 3. See docs/deploy.md."""

import os
from datetime import timedelta
from typing import Any

from airflow.sdk import Param, Variable, dag, get_current_context, task, task_group
from airflow.sdk.exceptions import AirflowFailException

from yelpscrape import launch

SLOTS = int(os.environ.get("YELP_PARALLEL_CRAWLS", "2"))
RETRY_DELAY = timedelta(seconds=float(os.environ.get("YELP_RETRY_SECONDS", "300")))
SEARCHES = Param(
    [],
    type="array",
    items={"type": "object"},
    description='Such as [{"place": "Austin, TX", "query": "coffee"}]. Empty: use the Variables.',
)

Json = dict[str, Any]


@task
def plan() -> list[Json]:
    context = get_current_context()
    searches = context["params"]["searches"] or [
        {"place": Variable.get("place"), "query": Variable.get("search_query")}
    ]
    # The name is the same on every try, so a retry resumes the run.
    return [
        {"search": search, "run": launch.run_name(context["run_id"], number, search)}
        for number, search in enumerate(searches)
    ]


@task(pool="yelp", max_active_tis_per_dag=SLOTS, retries=3, retry_delay=RETRY_DELAY)
def crawl(job: Json) -> Json:
    try:
        return launch.figures(launch.crawl(job["search"], job["run"], parallel=SLOTS))
    except launch.CrawlFailed as failure:
        if failure.retry:
            raise
        raise AirflowFailException(str(failure)) from None


@task(retries=0)
def verify(figures: Json) -> Json:
    launch.verify(figures["run"])
    return figures


@task_group
def search(job: Json) -> Any:
    return verify(crawl(job))


@task(trigger_rule="all_done", retries=0)
def summarise(jobs: list[Json] | None, verified: list[Json] | None) -> Json:
    """It runs whatever failed, and it is the last task, so it must fail the DAG itself."""
    good = {figures["run"]: figures for figures in verified or () if figures}
    for figures in good.values():
        print(figures)
    bad = [job["search"] for job in jobs or () if job["run"] not in good]
    if bad or not jobs:
        raise AirflowFailException(f"these searches are not good: {bad or 'none was planned'}")
    return {"searches": len(good), "businesses": sum(f["businesses"] for f in good.values())}


@dag(schedule=None, max_active_runs=1, params={"searches": SEARCHES})
def yelp() -> None:
    jobs = plan()
    summarise(jobs, search.expand(job=jobs))


yelp_dag = yelp()
