import argparse
from pathlib import Path

from yelpscrape.cli import ProjectCommand
from yelpscrape.utils.text import counted


class Command(ProjectCommand):
    """Write stored businesses to .xlsx, .csv, .json, .jsonl or .geojson

    FILE [--place PLACE] [--query QUERY] [--run RUN] [--reviews]
    """

    fewest_arguments = 1

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument("--place", help="only those found by searches of this place")
        parser.add_argument(
            "--query", help="only those found by searches for this query or category"
        )
        parser.add_argument("--run", help="only those of this run, as it saw them")
        parser.add_argument(
            "--reviews", action="store_true", help="their reviews, in place of the businesses"
        )

    def act(self, argument: str, options: argparse.Namespace) -> None:
        from yelpscrape.output.export import export
        from yelpscrape.output.selection import Selection

        if options.run:
            self.stored_run(options.run)
        path = Path(argument).expanduser()
        selection = Selection(self.store, options.place, options.query, options.run)
        written, notes = export(selection, path, reviews=options.reviews)
        print(f"Wrote {counted(written, 'review' if options.reviews else 'business')} to {path}")
        for note in notes:
            print(f"Note: {note}")
