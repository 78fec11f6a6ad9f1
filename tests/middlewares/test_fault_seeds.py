import pytest

from benchmarks.faults import JOBS, survive
from tests.harness import Mongod


@pytest.mark.parametrize("seed", range(len(JOBS)))
def test_a_crawl_under_random_faults_ends_as_an_unbroken_one(has_mongod, tmp_path, seed):
    with Mongod(tmp_path / "mongod") as mongod:
        assert survive(seed, tmp_path, mongod)["attempts"] > 1
