"""Rows of another directory, which people labelled as the same business as a listing or not."""

import pytest

from benchmarks.matching import score
from tests.conftest import real_data


@pytest.mark.parametrize(
    ("columns", "least"), [(["name", "address", "phone"], 0.9), (["name", "address"], 0.85)]
)
def test_most_true_pairs_are_matched_and_hardly_any_other(user, columns, least):
    _, matched, wrong, requests = score(user, real_data("YELP_MATCHING"), "api", columns)
    assert (matched >= least, wrong <= 2, requests < 1.5) == (True, True, True)
