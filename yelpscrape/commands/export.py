import argparse
import sys

from yelpscrape.cli import ProjectCommand

SELECTIONS = {
    "place": "only those found by searches of this place",
    "query": "only those found by searches for this query or category",
    "run": "only those of this run, as it saw them",
    "category": "only those in any of these categories, by alias or title",
    "postcode": "only those with any of these postcodes",
    "min_rating": "only those with at least this rating",
    "min_reviews": "only those with at least this many reviews",
    "status": "only those that are listed, not_seen or closed",
}
SWITCHES = {
    "no_website": "only those that are known to have no website",
    "unclaimed": "only those that are known not to be claimed",
}


class Command(ProjectCommand):
    """Write stored businesses to .xlsx, .csv, .json, .jsonl, .geojson, .parquet, or - for stdout

    FILE [selections] [--reviews | --history]
    """

    fewest_arguments = 1

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        for name, words in SELECTIONS.items():
            parser.add_argument(f"--{name.replace('_', '-')}", help=words)
        for name, words in SWITCHES.items():
            parser.add_argument(f"--{name.replace('_', '-')}", action="store_true", help=words)
        instead = parser.add_mutually_exclusive_group()
        instead.add_argument(
            "--reviews", action="store_true", help="their reviews, in place of the businesses"
        )
        instead.add_argument(
            "--history", action="store_true", help="their rating and review count by date"
        )

    def act(self, argument: str, options: argparse.Namespace) -> None:
        from yelpscrape.output import selection
        from yelpscrape.output.criteria import Criteria
        from yelpscrape.output.export import export

        criteria = Criteria.of({name: getattr(options, name) for name in SELECTIONS | SWITCHES})
        if criteria.run:
            self.stored_run(criteria.run)
        chosen = selection.Selection(self.store, criteria)
        nothing = f"nothing to export from {self.store.description}"
        if options.reviews:
            export(chosen.reviews(), selection.REVIEW_COLUMNS, argument, "review", if_none=nothing)
        elif options.history:
            export(
                chosen.history(), selection.HISTORY_COLUMNS, argument, "sighting", if_none=nothing
            )
        else:
            export(
                chosen.businesses(),
                selection.BUSINESS_COLUMNS,
                argument,
                "business",
                if_none=nothing,
            )
        for note in chosen.notes:
            print(f"Note: {note}", file=sys.stderr)
