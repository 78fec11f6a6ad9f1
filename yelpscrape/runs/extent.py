"""Which businesses a run of a search would have listed, had they been there."""

from functools import cached_property
from typing import NamedTuple

from yelpscrape.items import horizon, is_earlier
from yelpscrape.places.geometry import position
from yelpscrape.places.names import plain, plain_postcode
from yelpscrape.runs.report import SearchReport
from yelpscrape.store.sighting import Sighting
from yelpscrape.store.store import Store


class Listed(NamedTuple):
    """What the run's own businesses show of its place."""

    towns: set[str]
    postcodes: set[str]
    # The source and depth of those whose `in_place` could not be told.
    unplaced: set[tuple[str, bool]]


class Extent:
    """Two runs may understand one place differently. That must not pass for a change in it."""

    def __init__(self, store: Store, run: str, search: SearchReport) -> None:
        self.store, self.run, self.search = store, run, search
        self._horizon, self._damaged = horizon(), store.damaged["sightings"]

    def was_absent(self, later: Sighting, scope: str | None) -> bool:
        """Whether this run shows that a business which it lacks was not there yet."""
        _, end = self.search.listed_between or ("", "")
        is_damaged = f"{self.run}/{self.search.key}/{later.fields['id']}" in self._damaged
        is_later = is_earlier(end, later.fields["scraped_at"], self._horizon)
        return is_later and not is_damaged and self._holds(later, scope)

    def has_gone(self, earlier: Sighting, scope: str | None) -> bool:
        """Whether this run shows that a business which it lacks was there no more."""
        start, _ = self.search.listed_between or (self._horizon, "")
        is_before = is_earlier(earlier.fields["scraped_at"], start, self._horizon)
        return is_before and self._holds(earlier, scope)

    def _holds(self, sighting: Sighting, scope: str | None) -> bool:
        """The sighting is from another run of the search, which had this scope."""
        fields, search = sighting.fields, self.search
        point = position(fields)
        if fields.get("in_place") is False or fields["id"] in self._unqualified:
            return False
        if point and search.area and not search.area.area.holds(point):
            return False
        if "in_place" in fields and fields["in_place"] is None and search.scope:
            # It may be a neighbour, which this run could tell and so left out.
            return (fields["source"], sighting.detailed) in self._listed.unplaced
        if scope and scope == search.scope:
            return True
        town, postcode = _address(sighting)
        towns = search.towns or self._listed.towns
        if town and towns and town not in towns:
            return False
        return not (postcode and self._listed.postcodes) or postcode in self._listed.postcodes

    @cached_property
    def _unqualified(self) -> set[str]:
        """A business that crosses `min_reviews` or `min_rating` has neither opened nor gone."""
        return self.store.unqualified(self.run, self.search.key)

    @cached_property
    def _listed(self) -> Listed:
        listed = Listed(set(), set(), set())
        for sighting in self.store.sightings(self.run, self.search.key):
            in_place = sighting.fields.get("in_place")
            if in_place is None:
                listed.unplaced.add((sighting.fields["source"], sighting.detailed))
            if in_place is not False:
                town, postcode = _address(sighting)
                listed.towns.update([town] if town else ())
                listed.postcodes.update([postcode] if postcode else ())
        return listed


def _address(sighting: Sighting) -> tuple[str, str]:
    fields = sighting.fields
    return plain(fields.get("city") or ""), plain_postcode(fields.get("postal_code") or "")
