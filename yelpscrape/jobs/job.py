"""What a run is asked to do: its arguments, checked against those that it was started with."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from yelpscrape.coverage.plan import check_reach
from yelpscrape.errors import UserError
from yelpscrape.jobs import arguments as params
from yelpscrape.jobs import inputs
from yelpscrape.jobs.arguments import Options, Search

# These may change from one attempt at a run to the next.
PER_ATTEMPT = ("run", "offline", "max_requests")
FOR_BUSINESSES = {"businesses", "details", "reviews", "source", "browser"}


@dataclass(frozen=True)
class Job:
    """Holds the files' content too, so that a resumed run does not need them."""

    spider: str
    arguments: dict[str, str]
    source: str = "web"
    rows: dict[str, dict[str, str]] = field(default_factory=dict)
    businesses: list[str] = field(default_factory=list)

    @cached_property
    def searches(self) -> list[Search]:
        if self.businesses:
            return [replace(params.parse(Search, self.arguments), details=True)]
        by_key: dict[str, tuple[str, Search]] = {}
        for where, row in (self.rows if "searches" in self.arguments else {"": {}}).items():
            try:
                search = params.parse(Search, self.arguments | row)
                search.check()
                check_reach(search, self.source)
                first, same = by_key.setdefault(search.key, (where, search))
                if replace(same, place=search.place, query=search.query) != search:
                    raise UserError(f"it repeats the search of {first} with other options")
            except UserError as error:
                raise UserError(f"{where}: {error}" if where else str(error)) from None
        return [search for _, search in by_key.values()]

    @property
    def browser(self) -> bool:
        return bool(params.parse(Options, self.arguments).browser)

    @property
    def fingerprint(self) -> str:
        """Equal for two jobs that ask for the same."""
        if self.spider == "saved":
            return repr(self.arguments)
        # Defaults are left out, so that a new argument does not change what old runs meant.
        usual = vars(Search())
        searches = [{k: v for k, v in vars(s).items() if v != usual[k]} for s in self.searches]
        return repr((self.source, searches, self.businesses))


def yelp_job(given: Mapping[str, str], earlier: Job | None, has_key: bool) -> Job:
    options = params.parse(Options, given)
    earlier = earlier or Job("yelp", {}, "api" if has_key else "web")
    arguments = earlier.arguments | {k: v for k, v in given.items() if k not in PER_ATTEMPT}
    job = Job(
        "yelp",
        arguments,
        options.source or earlier.source,
        inputs.read_searches(options.searches) if options.searches else earlier.rows,
        inputs.read_businesses(options.businesses) if options.businesses else earlier.businesses,
    )
    if job.businesses and (extra := sorted(set(arguments) - FOR_BUSINESSES)):
        raise UserError(f"businesses takes the place of a search: leave out {extra[0]}")
    if job.source == "api" and job.browser:
        raise UserError("browser=true is for web pages: add source=web")
    if job.source == "api" and not (has_key or options.offline):
        raise UserError("the API needs a key: set YELP_API_KEY")
    if not job.searches:
        raise UserError(f"{options.searches} has no search")
    return job
