"""What a search should take. `scrapy estimate` and a crawl's own progress both go by this."""

from math import ceil, inf

from msgspec import Struct

from yelpscrape.jobs.search import CAP, Search
from yelpscrape.sources import Source

# Requests for each page's worth of the businesses on the ground, where the map is split, and the
# requests that any such search takes besides. They were fitted on benchmarks/places.py.
FIRST_RUN, REPEAT, BOXES = (1.65, 14), (1.27, 6), (1.15, 8)
# A repeat's requests, as a share of a first run's.
REPEAT_SHARE = 0.82
CHECK = 2
# Of those requests, a fixed area is spared the search by name and the scouting.
SPARED = 0.65


class Forecast(Struct):
    businesses: int
    # For the listing alone.
    requests: int
    # Whether only a lower bound is known.
    at_least: bool = False


def requests_each(search: Search, source: Source) -> int:
    """What the details and reviews of one business take."""
    if per_page := source.reviews_per_page:
        return max(int(search.details), ceil(search.reviews / per_page))
    return search.details + bool(search.reviews)


def forecast(
    search: Search,
    source: Source,
    wanted: float,
    listed: float,
    *,
    is_split: bool,
    is_repeat: bool = False,
) -> Forecast:
    """`listed` is how many must be read, neighbours and all, to get the `wanted` ones."""
    most = min(search.limit or inf, CAP if search.is_ranked else inf)
    if wanted > most:
        wanted, listed = most, listed * most / wanted
    pages = listed / source.page_size
    if not is_split:
        checks = 0 if search.is_ranked else CHECK
        return Forecast(round(wanted), max(ceil(min(pages, CAP / source.page_size)), 1) + checks)
    each, besides = BOXES if not source.max_radius else REPEAT if is_repeat else FIRST_RUN
    share = 1 - SPARED if search.area or search.radius else 1
    return Forecast(round(wanted), ceil(each * pages + share * besides))
