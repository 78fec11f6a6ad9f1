"""What one run learned of a search's ground. The next starts from it, but trusts none of it."""

from msgspec import Struct

from yelpscrape.places.geometry import Circle
from yelpscrape.places.membership import Kind

# Keeps a document within MongoDB's 16 MB.
MOST_REMEMBERED = 200_000


class PlaceMap(Struct, kw_only=True):
    """Of one of the search's places. The arrays have an entry for each id, in numpy's own form."""

    # Neighbours too, as they count towards the cap.
    ids: list[str]
    # Latitude and longitude, as float32.
    positions: bytes
    reviews: bytes
    members: bytes
    # The ground that was wanted in the end, as WKB in degrees.
    wanted: bytes
    # The footprint, and the least and greatest radius at which it was shown.
    square: bool
    scale: float
    shown_between: tuple[float, float] | None
    cells: list[Circle]
    # Whether any business had no storefront. Only the search by name is sure to list those.
    has_roaming: bool
    # Yelp's total for the first search, by which growth is judged.
    total: int
    # Of the run's Target, so that an estimate can rebuild it.
    kind: Kind | None = None
    is_mapped: bool = True
    # What the cover and its check took, plus the pages by name that a repeat skips.
    requests: int = 0

    @property
    def is_sound(self) -> bool:
        sizes = len(self.positions) / 8, len(self.reviews) / 4, len(self.members)
        return set(sizes) == {len(self.ids)}


class SearchMap(Struct, omit_defaults=True):
    at: str = ""
    # By the place's number.
    places: dict[int, PlaceMap] = {}
