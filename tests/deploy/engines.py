"""What the Airflow and Prefect tests share."""

import json

from tests.deploy.conftest import NO_TELEMETRY
from tests.harness import FAST, PLACE, by_name
from yelpscrape.practice.http import Reply
from yelpscrape.practice.site import KEY

HEALTHY, FLAKY = ({"place": PLACE, "query": query} for query in ("healthy", "flaky"))
REFUSED = {"place": "Nowhere", "query": "refused"}


def environment(user, server):
    return (
        user.env
        | NO_TELEMETRY
        | {
            "YELP_API_URL": server.url,
            "YELP_API_KEY": KEY,
            "YELP_RETRY_SECONDS": "0.1",
            "YELP_SETTINGS": json.dumps(FAST | {"RETRY_TIMES": 0}),
        }
    )


def fail_once():
    """The second page of the flaky search fails the first time."""
    failures = [Reply(b"", 500)]

    def intercept(visit):
        wanted = (visit.query["term"], visit.query["offset"]) == ("flaky", "50")
        return failures.pop() if wanted and failures else None

    return intercept


def offsets(server, query):
    return sorted(int(v.query["offset"]) for v in by_name(server) if v.query["term"] == query)
