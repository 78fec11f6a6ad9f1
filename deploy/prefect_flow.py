"""Crawl Yelp searches from Prefect 3. See docs/deploy.md.

python deploy/prefect_flow.py '[{"place": "Austin, TX", "query": "coffee"}]'
"""

import json
import os
import sys
import threading
from datetime import timedelta
from typing import Any

from prefect import flow, get_client, get_run_logger, task
from prefect.artifacts import create_table_artifact
from prefect.cache_policies import INPUTS, NO_CACHE
from prefect.concurrency.sync import concurrency
from prefect.runtime import flow_run

from yelpscrape import launch

SLOTS = int(os.environ.get("YELP_PARALLEL_CRAWLS", "2"))
LIMIT = "yelp"
# Prefect cancels only the flow's own thread, and the crawls wait in others.
CANCELLED = threading.Event()

Json = dict[str, Any]


def worth_retrying(_task: Any, _task_run: Any, state: Any) -> bool:
    return getattr(state.result(raise_on_failure=False), "retry", True)


@task(
    retries=3,
    retry_delay_seconds=float(os.environ.get("YELP_RETRY_SECONDS", "300")),
    retry_condition_fn=worth_retrying,
    cache_policy=INPUTS - "run",
    cache_expiration=timedelta(hours=1),
    persist_result=True,
)
def crawl(search: Json, run: str) -> Json:
    """The run's name is the same on every try, so a retry resumes it."""
    with concurrency(LIMIT, strict=True):
        report = launch.crawl(
            search, run, parallel=SLOTS, log=get_run_logger().info, cancel=CANCELLED
        )
    return launch.figures(report)


@flow(name="yelp-search")
def search_flow(search: Json, run: str) -> Json:
    return crawl(search, run)


@task(cache_policy=NO_CACHE)
def start(search: Json, run: str) -> Json:
    """Subflows run side by side only when tasks start them. A failure is a row, not an error."""
    try:
        return search_flow(search, run)
    except launch.CrawlFailed as failure:
        known = launch.figures(failure.report) if failure.report else {"search": str(search)}
        return {"run": run, "outcome": "refused", **known, "error": str(failure)}


@flow(name="yelp")
def yelp(searches: list[Json]) -> list[Json]:
    with get_client(sync_client=True) as client:
        client.upsert_global_concurrency_limit_by_name(LIMIT, SLOTS)
    names = [launch.run_name(flow_run.id, number, s) for number, s in enumerate(searches)]
    CANCELLED.clear()
    try:
        futures = start.map(searches, names)
        futures.wait()
    except BaseException:
        CANCELLED.set()
        raise
    rows = [future.result() for future in futures]
    create_table_artifact(rows, key="yelp-searches", description="How each search went")
    if errors := [row["error"] for row in rows if "error" in row]:
        raise launch.CrawlFailed("; ".join(errors))
    return rows


if __name__ == "__main__":
    yelp(json.loads(sys.argv[1]))
