import argparse

from yelpscrape.cli import ProjectCommand, add_json_option, print_json, print_table
from yelpscrape.errors import UserError

COLUMNS = ("scraped_at", "rating", "review_count", "run")


class Command(ProjectCommand):
    """Show a business's rating and review count over time

    ID_OR_ALIAS [--json]
    """

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        add_json_option(parser)
        parser.add_argument("--id", help="for an id that starts with a dash: --id=-abc...")

    def act(self, argument: str | None, options: argparse.Namespace) -> None:
        if not (name := options.id or argument):
            raise UserError("give a business's id or alias")
        if not (business := self.store.business(name)):
            raise UserError(f"no business with the id or alias {name} is stored")
        by_run = {
            s["run"]: s for s in self.store.get("sightings", [business["_id"]], "business_id")
        }
        points = [
            {c: s[c] for c in COLUMNS}
            for s in sorted(by_run.values(), key=lambda s: s["scraped_at"])
        ]
        if options.json:
            print_json(points)
        else:
            print_table(
                [[column.upper() for column in COLUMNS], *(list(p.values()) for p in points)]
            )
