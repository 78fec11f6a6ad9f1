"""Stores and archives hold keys and fingerprints, so a change to one is a change of format."""

from dataclasses import dataclass

import pytest

from yelpscrape.jobs.arguments import argument, flag, given_values
from yelpscrape.jobs.job import yelp_job
from yelpscrape.jobs.search import Filters, Search

SEARCH = {"place": "Larkspur Falls, TX", "query": "rolls"}
NARROWED = SEARCH | {"radius": "3km", "price": "1,2,3"}


@dataclass(frozen=True)
class MoreFilters(Filters):
    trial: bool = argument(False, flag)


def job(given, earlier=None):
    return yelp_job(given, earlier, has_key=True)


def test_the_digests_are_pinned():
    assert list(job(NARROWED).searches) == ["579e8ddf8b957c60"]
    assert job(NARROWED | {"details": "true", "max_age": "1d"}).fingerprint == "2971d13ecccba76d"
    assert job({"businesses": "a,b"}).fingerprint == "f1b7a5c5a6be2723"


def test_a_new_filter_counts_only_when_it_is_set():
    old, unset, chosen = (
        Search("Austin", "tea", filters)
        for filters in (Filters(), MoreFilters(), MoreFilters(trial=True))
    )
    assert (unset.key, given_values(unset)) == (old.key, given_values(old))
    assert chosen.key != old.key


@pytest.mark.parametrize("change", [{"max_requests": "5"}, {"split": "yes"}, {"browser": "false"}])
def test_what_an_attempt_may_change(change):
    assert job(change, job(SEARCH)).fingerprint == job(SEARCH).fingerprint


@pytest.mark.parametrize("change", [{"price": "1"}, {"source": "web"}, {"reviews": "1"}])
def test_what_makes_another_job(change):
    assert job(change, job(SEARCH)).fingerprint != job(SEARCH).fingerprint
