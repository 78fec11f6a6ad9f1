"""What an archive holds besides responses: the choices that they alone do not fix."""

from msgspec import Struct

from yelpscrape.coverage.memory import SearchMap
from yelpscrape.coverage.outcome import Coverage
from yelpscrape.coverage.reading import Receipts
from yelpscrape.coverage.results import TakenPage
from yelpscrape.items import RawFields
from yelpscrape.jobs.job import AnyJob
from yelpscrape.places.geometry import AreaRecord
from yelpscrape.places.membership import Membership
from yelpscrape.runs.archive import Note


class FinishedSearch(Struct):
    """A search that reached its end. It is replayed from its pages, and not planned again.

    So a later release's planner can't want pages that the run never fetched.
    """

    # Their `url` is an address in the archive.
    pages: list[TakenPage]
    found: int
    coverage: Coverage
    # Its scope, but for a shape, which the job holds.
    areas: list[AreaRecord] = []
    places: list[Membership] = []
    keeps_all: bool = False


class JournalStart(Struct):
    plan_version: int
    # How many of the chosen areas were there when that version took the search over.
    inherited: int


class ReusedDetails(Struct, omit_defaults=True):
    """Without fields, it records that the store had none to reuse."""

    at: str = ""
    fields: RawFields = {}
    # Whether the store has its reviews already.
    has_reviews: bool = False


class KnownBusiness(Struct):
    id: str
    name: str


JOB: Note[AnyJob] = Note("job", AnyJob)
STARTED_AT: Note[str] = Note("started_at", str)
# When each attempt that could fetch began.
ATTEMPTS: Note[list[str]] = Note("attempts", list[str])
# When the run first ended well.
FINISHED_AT: Note[str] = Note("finished_at", str)
# Whether prune has deleted any of its pages.
PRUNED: Note[bool] = Note("pruned", bool)
REQUESTS_BY_MONTH: Note[dict[str, int]] = Note("requests", dict[str, int])
# The site that the responses came from.
HOST: Note[str] = Note("host", str)
SAVED_FILES: Note[list[str]] = Note("files", list[str])
# What the store showed of the saved files' businesses; see crawl/dating.py.
STORED_COUNTS: Note[dict[str, list[tuple[str, int]]]] = Note(
    "stored_counts", dict[str, list[tuple[str, int]]]
)
PLAN_LACKS_REVIEWS: Note[bool] = Note("plan_lacks_reviews", bool)
# Whether the last attempt ended for the day's quota, and when each attempt after such a one began.
QUOTA_SPENT: Note[bool] = Note("quota_spent", bool)
NEW_DAYS: Note[list[str]] = Note("new_days", list[str])
# By a feed's path: the offsets between which this run added to it.
FEED_EXTENT: Note[tuple[int, int]] = Note("feed/", tuple[int, int])
# By search key.
FINISHED_SEARCH: Note[FinishedSearch] = Note("finished/", FinishedSearch)
# By search key: the aliases that its categories stand for.
CATEGORIES: Note[str] = Note("categories/", str)
# By search key: the earlier run's map that it started from.
KNOWN_MAP: Note[SearchMap] = Note("map/", SearchMap)
# By search key: those that earlier runs listed and this one does not.
UNSEEN: Note[list[KnownBusiness]] = Note("unseen/", list[KnownBusiness])
# By search key: the responses that a resume must fetch again.
DOUBTED: Note[Receipts] = Note("doubted/", Receipts)
# By search key and place number.
JOURNAL_START: Note[JournalStart] = Note("journal/", JournalStart)
# By search key, place number and its own number: each area that the plan chose.
CHOSEN_AREA: Note[AreaRecord] = Note("area/", AreaRecord)
# By search key and business id.
REUSED_DETAILS: Note[ReusedDetails] = Note("reused/", ReusedDetails)
# By a digest of a row of the user's list: the stored record that it matched. Without fields, none.
STORED_MATCH: Note[ReusedDetails] = Note("reused/match/", ReusedDetails)
# By a typed id or alias: the business that it stood for before it moved.
KNOWN_AS: Note[KnownBusiness | None] = Note("known/", KnownBusiness | None)
