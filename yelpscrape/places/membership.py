"""Whether a business is in a place, by its address."""

from collections.abc import Mapping
from enum import StrEnum

from msgspec import Struct

from yelpscrape.places.names import US_COUNTRIES, plain, plain_postcode


class Kind(StrEnum):
    TOWN = "town"
    # A county, a borough, or a list of postcodes.
    POSTCODES = "postcodes"
    # A state, or a region abroad.
    REGION = "region"


class Membership(Struct, frozen=True, omit_defaults=True):
    """Names and postcodes are in plain form."""

    kind: Kind
    country: str | None = None
    states: frozenset[str] = frozenset()
    postcodes: frozenset[str] = frozenset()
    # An address that names one of these is in the place, whatever its postcode.
    names: frozenset[str] = frozenset()
    # For an address without a postcode: the towns that lie wholly inside, and wholly outside.
    towns_inside: frozenset[str] = frozenset()
    # None where every other town is outside.
    towns_outside: frozenset[str] | None = None

    def judge(self, fields: Mapping[str, object]) -> bool | None:
        """None where the address does not tell."""
        country, state = fields.get("country"), fields.get("state")
        if self.country and isinstance(country, str):
            same_country = country == self.country or {country, self.country} <= US_COUNTRIES
            if not same_country:
                return False
        postcode = plain_postcode(str(fields.get("postal_code") or ""))
        if postcode and self._has_postcode(postcode):
            return True
        if self.states and isinstance(state, str):
            if state not in self.states:
                return False
            if self.kind is Kind.REGION:
                return True
        town = plain(str(fields.get("city") or ""))
        if town in self.names:
            return True
        if postcode and self.postcodes:
            return False
        if town in self.towns_inside:
            return True
        if town and (self.towns_outside is None or town in self.towns_outside):
            return False
        return None

    def _has_postcode(self, postcode: str) -> bool:
        # In Britain and Canada, a postcode without its last three characters is a district.
        district = postcode[:-3] if not postcode.isdigit() else None
        return postcode in self.postcodes or district in self.postcodes
