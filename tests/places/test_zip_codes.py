"""The quick copy of the ZIP codes."""

import pytest
import zipcodes

from yelpscrape.places import zip_codes
from yelpscrape.places.geometry import Point

AUSTIN = Point(30.27, -97.74)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    folder = tmp_path / "cache"
    monkeypatch.setattr("platformdirs.user_cache_path", lambda *_, **__: folder)
    # Each look-up reads the folder, as a new process would.
    monkeypatch.setattr(zip_codes, "_rows", zip_codes._rows.__wrapped__)
    return folder


def around_austin():
    return [each.code for each in zip_codes.zips_around(AUSTIN, 20 * zip_codes.METRES_A_MILE)]


def as_the_package_has_it():
    return [record["zip_code"] for record in zipcodes.filter_by_coordinates(*AUSTIN, 20)]


def test_the_copy_answers_as_the_package_does_and_without_it(folder, monkeypatch):
    assert around_austin() == as_the_package_has_it()
    monkeypatch.delattr(zipcodes, "similar_to")
    assert around_austin() == as_the_package_has_it()
    assert zip_codes.zip_with("78701").town == "Austin"
    assert [zip_codes.zip_with(code) for code in ("00000", "7870", "99999")] == [None] * 3


@pytest.mark.parametrize(
    "damage", [lambda copy: copy[:-9], lambda copy: copy.replace(b"78701", b"78700")]
)
def test_a_damaged_copy_is_made_again(folder, damage):
    around_austin()
    [copy] = folder.iterdir()
    whole = copy.read_bytes()
    copy.write_bytes(damage(whole))
    assert around_austin() == as_the_package_has_it()
    assert copy.read_bytes() == whole


def test_another_release_of_the_package_gets_its_own_copy(folder, monkeypatch):
    around_austin()
    monkeypatch.setattr(zipcodes, "__version__", "99")
    around_austin()
    assert len(list(folder.iterdir())) == 2


def test_a_cache_that_cannot_be_written_is_done_without(folder):
    folder.write_text("a file where the folder should be")
    assert around_austin() == as_the_package_has_it()
