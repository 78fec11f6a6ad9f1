"""The plan on real positions and addresses."""

import pytest

from benchmarks.places import PLACES, real_place, simulated


@pytest.mark.parametrize(
    "name", ["Queens, NY", "Astoria, NY", "11211,11222", "Los Angeles County, CA"]
)
def test_a_real_place_is_found_whole_and_alone(real_places, name):
    city, own = real_place(real_places, name, *PLACES[name])
    calls, found = simulated(name, city, "api", "square")
    assert len(found & own) >= 0.995 * len(own)
    assert len(found - own) <= 0.01 * len(found)
    assert calls <= 1.75 * len(own) / 50 + 30
