"""What a run is asked to do. A job holds its files' content, so a resume does not need them."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from msgspec import Struct

from yelpscrape.errors import UserError
from yelpscrape.items import SourceName
from yelpscrape.jobs import inputs
from yelpscrape.jobs.arguments import MatchOptions, Options, given_values, names, parse
from yelpscrape.jobs.own_list import OwnList, read_own_list
from yelpscrape.jobs.search import Search
from yelpscrape.jobs.search_url import with_url_expanded
from yelpscrape.places.shape import Shape
from yelpscrape.utils.digests import canonical_digest

# These may change from one attempt at a run to the next.
PER_ATTEMPT = ("run", "offline", "max_requests")
LOOKUP_ARGUMENTS = {
    "businesses",
    "details",
    "reviews",
    "reviews_since",
    "locale",
    "source",
    "browser",
}
# Stand in for a search's key, in the jobs that are not searches.
LOOKUP_KEY, SAVED_KEY, MATCH_KEY = NOT_SEARCHES = "businesses", "saved", "match"


class Job(Struct, tag_field="kind", kw_only=True, dict=True):
    arguments: dict[str, str]
    source: SourceName | None = None

    @cached_property
    def searches(self) -> dict[str, Search]:
        """Each under its key."""
        raise NotImplementedError

    def identity(self) -> dict[str, object]:
        """What every attempt at a run must agree on."""
        searches = [given_values(search) for search in self.searches.values()]
        return {"kind": self.__struct_config__.tag, "source": self.source, "searches": searches}

    @property
    def fingerprint(self) -> str:
        return canonical_digest(self.identity())

    @property
    def browser(self) -> bool:
        return bool(parse(Options, self.arguments).browser)


class SearchJob(Job, tag="search"):
    # The rows of a `searches` file, each under words that name it.
    rows: dict[str, dict[str, str]] = {}
    # The content of each `within` file, under its name as it was given.
    shapes: dict[str, Shape] = {}

    @cached_property
    def searches(self) -> dict[str, Search]:
        searches: dict[str, Search] = {}
        first_rows: dict[str, str] = {}
        for where, row in (self.rows if "searches" in self.arguments else {"": {}}).items():
            try:
                search = parse(Search, with_url_expanded(self.arguments | row))
                search = replace(search, shape=self.shapes.get(search.within or ""))
                search.check()
                key = search.key
                same, first_row = (
                    searches.setdefault(key, search),
                    first_rows.setdefault(key, where),
                )
                if replace(same, place=search.place, query=search.query, url=search.url) != search:
                    raise UserError(f"it repeats the search of {first_row} with other options")
            except UserError as error:
                raise UserError(f"{where}: {error}" if where else str(error)) from None
        return searches


class LookupJob(Job, tag="lookup"):
    """Businesses by their aliases or ids."""

    businesses: list[str]

    @cached_property
    def searches(self) -> dict[str, Search]:
        search = replace(parse(Search, self.arguments), details=True)
        search.check_depth()
        return {LOOKUP_KEY: search}

    def identity(self) -> dict[str, object]:
        return super().identity() | {"businesses": self.businesses}


class SavedJob(Job, tag="saved"):
    @property
    def path(self) -> Path:
        return Path(self.arguments["path"])

    @cached_property
    def searches(self) -> dict[str, Search]:
        return {SAVED_KEY: Search()}

    def identity(self) -> dict[str, object]:
        return super().identity() | {"path": self.arguments["path"]}


class MatchJob(Job, tag="match"):
    own: OwnList

    @cached_property
    def searches(self) -> dict[str, Search]:
        search = replace(parse(Search, self.arguments), place=None)
        search.check_depth()
        return {MATCH_KEY: search}

    def identity(self) -> dict[str, object]:
        options = parse(MatchOptions, self.arguments)
        return super().identity() | {
            "own": self.own,
            "place": options.place,
            "country": options.country,
        }


AnyJob = SearchJob | LookupJob | SavedJob | MatchJob


def _carried_over(
    given: Mapping[str, str], earlier: Job | None, has_key: bool
) -> tuple[dict[str, str], SourceName]:
    """What is not given is taken from the run's earlier attempt."""
    arguments = {name: value for name, value in given.items() if name not in PER_ATTEMPT}
    source: SourceName = "api" if has_key else "web"
    if earlier and earlier.source:
        arguments, source = earlier.arguments | arguments, earlier.source
    return arguments, parse(Options, given).source or source


def match_job(given: Mapping[str, str], earlier: Job | None, has_key: bool) -> MatchJob:
    arguments, source = _carried_over(given, earlier, has_key)
    options = parse(MatchOptions, arguments)
    if not options.file:
        raise UserError("file is missing: add file=LIST.csv, or an .xlsx")
    if isinstance(earlier, MatchJob) and not given.keys() & set(names(MatchOptions)):
        return MatchJob(arguments=arguments, source=source, own=earlier.own)
    own = read_own_list(options.file, options.columns, options.place)
    return MatchJob(arguments=arguments, source=source, own=own)


def yelp_job(given: Mapping[str, str], earlier: Job | None, has_key: bool) -> SearchJob | LookupJob:
    options = parse(Options, given)
    arguments, source = _carried_over(given, earlier, has_key)

    if "businesses" in arguments:
        if extra := sorted(set(arguments) - LOOKUP_ARGUMENTS):
            raise UserError(f"businesses takes the place of a search: leave out {extra[0]}")
        if isinstance(earlier, LookupJob) and not options.businesses:
            businesses = earlier.businesses
        else:
            businesses = inputs.read_businesses(arguments["businesses"])
        return LookupJob(arguments=arguments, source=source, businesses=businesses)

    rows, shapes = (earlier.rows, earlier.shapes) if isinstance(earlier, SearchJob) else ({}, {})
    if "within" in given:
        shapes = shapes | _read_shapes([given["within"]], Path())
    if options.searches:
        rows = inputs.read_searches(options.searches)
        files = [row["within"] for row in rows.values() if "within" in row]
        shapes = shapes | _read_shapes(files, Path(options.searches).expanduser().parent)
    job = SearchJob(arguments=arguments, source=source, rows=rows, shapes=shapes)
    if not job.searches:
        raise UserError(f"{options.searches} has no search")
    return job


def _read_shapes(files: list[str], folder: Path) -> dict[str, Shape]:
    """A relative name is looked for in the folder first."""
    shapes = {}
    for name in dict.fromkeys(files):
        # Imported here, so that a search without a shape does not wait for shapely.
        from yelpscrape.jobs.geojson import read_shape

        path = Path(name).expanduser()
        shapes[name] = read_shape(folder / path if (folder / path).exists() else path)
    return shapes


def saved_job(given: Mapping[str, str], earlier: Job | None) -> SavedJob:
    if "path" in given:
        return SavedJob(arguments={"path": str(Path(given["path"]).expanduser().resolve())})
    if not isinstance(earlier, SavedJob):
        raise UserError("path is missing: add path=FILE, or path=FOLDER")
    return earlier
