"""Bringing an archive of an earlier format to today's."""

from math import inf
from urllib.parse import parse_qsl, urlsplit

from msgspec import Struct

from yelpscrape.coverage.outcome import Coverage
from yelpscrape.coverage.results import TakenPage
from yelpscrape.items import SourceName
from yelpscrape.jobs.job import AnyJob, LookupJob, SavedJob, SearchJob
from yelpscrape.jobs.search import Search
from yelpscrape.places.geometry import Area, AreaRecord, Box, Circle
from yelpscrape.runs import notes
from yelpscrape.runs.archive import Archive, Note
from yelpscrape.runs.folder import RunFolder
from yelpscrape.runs.report import Report, SearchReport


class JobOfFormat1(Struct):
    spider: str
    arguments: dict[str, str]
    source: SourceName
    rows: dict[str, dict[str, str]]
    businesses: list[str]


JOB_OF_FORMAT_1: Note[JobOfFormat1] = Note("job", JobOfFormat1)
CIRCLE_OF_FORMAT_1: Note[Circle] = Note("circle/", Circle)
# Addresses round a box outward to a millionth of a degree.
ROUNDING = 3e-6


def upgrade(archive: Archive, folder: RunFolder) -> None:
    """Needs the run's lock. Each step happens whole or not at all."""
    if archive.format == 1:
        with archive.upgrading(to=2):
            _from_format_1(archive, folder.read_report())


def _from_format_1(archive: Archive, report: Report | None) -> None:
    """Format 1 left it to its planner to know which pages belong to which search."""
    old = archive.read(JOB_OF_FORMAT_1)
    if not old:
        return
    job = _job(old)
    archive.write(notes.JOB, job)
    if not isinstance(job, SearchJob):
        return
    queries = [SearchAddress(address) for address in archive.addresses() if "search?" in address]
    reused = archive.read_all(notes.REUSED_DETAILS)
    archive.delete_all(notes.REUSED_DETAILS)
    ended = _ended_searches(report) if report else {}
    for key, search in job.searches.items():
        for business_id, details in reused.items() if search.max_age else ():
            archive.write(notes.REUSED_DETAILS, details, f"{key}/{business_id}")
        circles = list(archive.read_all(CIRCLE_OF_FORMAT_1, f"{key}/").values())
        areas: list[Area] = [*circles, *_boxes(search, queries, report)]
        for number, area in enumerate(areas):
            archive.write(notes.CHOSEN_AREA, AreaRecord.of(area), f"{key}/0/{number:08}")
        if key in ended:
            own = [query for query in queries if query.belongs_to(search, ended[key], circles)]
            if finished := _finished(search, ended[key], own):
                archive.write(notes.FINISHED_SEARCH, finished, key)
    archive.delete_all(CIRCLE_OF_FORMAT_1)


def _job(old: JobOfFormat1) -> AnyJob:
    if old.spider == "saved":
        return SavedJob(arguments=old.arguments)
    if old.businesses:
        return LookupJob(arguments=old.arguments, source=old.source, businesses=old.businesses)
    return SearchJob(arguments=old.arguments, source=old.source, rows=old.rows)


def _boxes(search: Search, queries: list[SearchAddress], report: Report | None) -> list[Box]:
    known = {each.key: each.area for each in report.searches} if report else {}
    whole = known.get(search.key)
    boxes = {
        query.area: None
        for query in queries
        if isinstance(query.area, Box)
        and (query.place, query.query) == (search.place, search.query)
        and (query.category, query.prices) == (search.filters.category, search.filters.price)
        and (
            _lies_in(query.area, whole.area.bounds) if whole else not (search.bbox or search.radius)
        )
    }
    # A box's address is rounded outward, so one that is just inside it gives the same address.
    nudge = 4e-7
    return [Box(b.west + nudge, b.south + nudge, b.east - nudge, b.north - nudge) for b in boxes]


def _ended_searches(report: Report) -> dict[str, SearchReport]:
    """Those whose listings are whole, though their details may have failed."""
    only_details_failed = not any("search?" in failure.url for failure in report.failures)
    return {
        search.key: search
        for search in report.searches
        if search.finished and not search.cause and (search.read_all or only_details_failed)
    }


class SearchAddress:
    """The address of a page of a search, as format 1 built it for either source."""

    def __init__(self, address: str) -> None:
        self.address = address
        get = dict(parse_qsl(urlsplit(address).query)).get
        self.query = get("term") or get("find_desc")
        self.place = get("location") or get("find_loc")
        self.category = get("categories") or get("cflt")
        prices = (get("price") or get("attrs") or "").split(",")
        self.prices = tuple(int(price[-1]) for price in prices if price)
        self.sort = (get("sort_by") or get("sortby") or "best_match").replace(
            "best_match", "recommended"
        )
        self.offset = int(get("offset") or get("start") or 0)
        self.radius = int(get("radius", 0))
        self.on_web = get("start") is not None
        self.area: Area | None = None
        if box := get("l"):
            self.area = Box(*map(float, box.removeprefix("g:").split(",")))
        elif get("latitude"):
            self.area = Circle(float(get("latitude", 0)), float(get("longitude", 0)), self.radius)

    @property
    def size(self) -> float:
        return max(self.area.bounds.size) if self.area else inf

    def belongs_to(self, search: Search, report: SearchReport, circles: list[Circle]) -> bool:
        filters = search.filters
        # An area that could not be split was also read one price at a time.
        one_price = len(self.prices) == 1 and self.prices[0] in (filters.price or self.prices)
        if (self.query, self.category) != (search.query, filters.category):
            return False
        if self.prices != filters.price and not one_price:
            return False
        if isinstance(self.area, Circle):
            centres = [circle.centre for circle in circles]
            centres += [search.bbox.centre] if search.bbox else []
            return any(max(map(abs, self.area.centre.offset_to(each))) < 0.1 for each in centres)
        if self.place != search.place:
            return False
        if self.area:
            return bool(report.area and _lies_in(self.area, report.area.area.bounds))
        if self.on_web:
            # With a radius, the search by name only gave the centre.
            return not (search.bbox or search.radius)
        return not search.bbox and self.radius == min(search.radius or 0, 40_000)


def _lies_in(box: Box, whole: Box) -> bool:
    margins = (
        box.west - whole.west,
        box.south - whole.south,
        whole.east - box.east,
        whole.north - box.north,
    )
    return min(margins) > -ROUNDING


def _finished(
    search: Search, report: SearchReport, queries: list[SearchAddress]
) -> notes.FinishedSearch | None:
    if not queries:
        return None
    keeps_ranking = not search.split or (search.limit or inf) <= 240
    opening = min(queries, key=lambda query: (-query.size, query.prices != search.filters.price))
    first_sort = search.sort if keeps_ranking else "review_count"

    def is_first_pass(query: SearchAddress) -> bool:
        return (query.area, query.prices, query.sort) == (opening.area, opening.prices, first_sort)

    first_pass = sorted(filter(is_first_pass, queries), key=lambda query: query.offset)
    pages = [TakenPage(q.address, q.offset + 1 if keeps_ranking else None) for q in first_pass]
    pages += [TakenPage(query.address, None) for query in queries if not is_first_pass(query)]
    coverage = Coverage(
        resolved_place=report.resolved_place,
        total=report.total,
        area=report.area,
        cells=report.cells,
        towns=report.towns,
        square=report.square,
        limited=report.found == search.limit or not search.split,
    )
    if report.outcome.is_good:
        coverage.limited = report.outcome == "limited"
    area = AreaRecord.of(search.bbox) if search.bbox else report.area if search.radius else None
    return notes.FinishedSearch(pages, report.found, coverage, areas=[area] if area else [])
