"""A run's report, as `report.json` and the store hold it.

A field that is added needs a default, which then stands in the reports of earlier releases.
"""

from msgspec import Struct, field

from yelpscrape.coverage.outcome import CellRecord, CheckFigures
from yelpscrape.errors import Outcome
from yelpscrape.items import SourceName
from yelpscrape.places.geometry import AreaRecord

FORMAT = 2


class Failure(Struct, omit_defaults=True):
    url: str
    cause: str
    status: int | None
    attempts: int
    # The name or id of a record that was rejected.
    record: str | None = None
    # The command that shows the response.
    body: str | None = None


class RatingBand(Struct):
    least: float = field(name="from")
    businesses: int


class PriceCount(Struct):
    price: str | None
    businesses: int


class CategoryCount(Struct):
    title: str
    businesses: int


class Figures(Struct):
    mean_rating: float | None
    ratings: list[RatingBand]
    prices: list[PriceCount]
    categories: list[CategoryCount]
    # How many businesses have each field.
    filled: dict[str, int]
    reviews: int
    answered_share: float | None
    mean_days_to_answer: float | None


class SearchReport(Struct, kw_only=True):
    key: str
    place: str | None
    query: str | None
    category: str | None
    resolved_place: str | None
    outcome: Outcome
    cause: str | None
    found: int
    total: int | None
    outside: int
    area: AreaRecord | None
    towns: list[str] | None
    square: float | None
    capped: list[AreaRecord | None]
    cells: list[CellRecord]
    # Where two searches find one business, the feed has it from the lower turn.
    turn: int
    finished: bool
    # It reached its end, and nothing failed.
    read_all: bool
    # Its `limit` and `split`.
    reach: tuple[int | None, bool]
    # How many businesses have each field that is watched for a collapse.
    filled: dict[str, int]
    understood_as: str | None = None
    # How many businesses were left out for lying outside the place or the area.
    nearby: int = 0
    keeps_nearby: bool = False
    # Equal for two runs that took the same businesses to be in the place.
    scope: str | None = None
    check: CheckFigures | None = None
    source: SourceName | None = None
    listing_requests: int | None = None
    # Whether it started from an earlier run's map.
    is_repeat: bool = False
    open_now: bool = False
    # Its other arguments that leave businesses out, as they might be typed.
    narrowed_by: str | None = None
    # When its first and last pages were fetched.
    listed_between: tuple[str, str] | None = None


class SearchRun(SearchReport, kw_only=True):
    """A search's report, as the store files it under the search's key."""

    run: str
    started_at: str


class Report(Struct, kw_only=True):
    format: int
    run: str
    outcome: Outcome
    cause: str | None
    next_step: str | None
    # How many are durably stored. Fewer than were scraped only when the store was lost.
    businesses: int
    scraped: int
    requests: int
    replayed: int
    quota_left: int | None
    failures: list[Failure]
    searches: list[SearchReport]
    notes: list[str]
    dropped_fields: dict[str, int]
    changes: dict[str, int] | None
    figures: Figures
    store: str | None
    ledger_entries: int
    feeds: list[str]
    spider: str
    source: SourceName | None
    arguments: dict[str, str]
    fingerprint: str | None
    scrapyd_job: str | None
    resume: str | None
    started_at: str
    attempted_at: str
    finished_at: str | None
    version: str
    # The fields that no response mentioned, so that their nulls mean unknown.
    never_given: list[str] = []
    # Over all attempts.
    requests_total: int | None = None
    requests_by_month: dict[str, int] = {}
    # When its first and last responses were fetched.
    data_from: str | None = None
    data_until: str | None = None
