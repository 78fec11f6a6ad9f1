"""What an archive holds besides responses: the choices that they alone do not fix."""

from msgspec import Struct

from yelpscrape.coverage.outcome import Coverage
from yelpscrape.coverage.results import TakenPage
from yelpscrape.items import RawFields
from yelpscrape.jobs.job import AnyJob
from yelpscrape.places.geometry import AreaRecord
from yelpscrape.runs.archive import Note


class FinishedSearch(Struct):
    """A search that reached its end. It is replayed from its pages, and not planned again.

    So a later release's planner can't want pages that the run never fetched.
    """

    # Their `url` is an address in the archive.
    pages: list[TakenPage]
    # Results outside it were left out.
    area: AreaRecord | None
    found: int
    coverage: Coverage


class ReusedDetails(Struct, omit_defaults=True):
    """Without fields, it records that the store had none to reuse."""

    at: str = ""
    fields: RawFields = {}


class KnownBusiness(Struct):
    id: str
    name: str


JOB: Note[AnyJob] = Note("job", AnyJob)
STARTED_AT: Note[str] = Note("started_at", str)
# The site that the responses came from.
HOST: Note[str] = Note("host", str)
SAVED_FILES: Note[list[str]] = Note("files", list[str])
PLAN_LACKS_REVIEWS: Note[bool] = Note("plan_lacks_reviews", bool)
# By a feed's path: the offsets between which this run added to it.
FEED_EXTENT: Note[tuple[int, int]] = Note("feed/", tuple[int, int])
# By search key.
FINISHED_SEARCH: Note[FinishedSearch] = Note("finished/", FinishedSearch)
# By search key and number: each area that the plan chose.
CHOSEN_AREA: Note[AreaRecord] = Note("area/", AreaRecord)
# By search key and business id.
REUSED_DETAILS: Note[ReusedDetails] = Note("reused/", ReusedDetails)
# By a typed id or alias: the business that it stood for before it moved.
KNOWN_AS: Note[KnownBusiness | None] = Note("known/", KnownBusiness | None)
