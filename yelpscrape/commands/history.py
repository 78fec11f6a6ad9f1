import argparse

from yelpscrape.cli import ProjectCommand, add_json_option, print_json, print_table
from yelpscrape.errors import UserError
from yelpscrape.store.driver import Document

COLUMNS = ("scraped_at", "rating", "review_count", "run")
MOST_CHOICES = 10


class Command(ProjectCommand):
    """Show a business's rating and review count over time

    ID_ALIAS_OR_NAME [--json]
    """

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        add_json_option(parser)
        parser.add_argument("--id", help="for an id that starts with a dash: --id=-abc...")

    def act(self, argument: str | None, options: argparse.Namespace) -> None:
        from yelpscrape.output.selection import history_of

        if not (name := options.id or argument):
            raise UserError("give a business's id, alias or name")
        business = self.store.business(name) or self._named(name)
        history = history_of(self.store, {business["_id"]: business["name"]})
        points = [{column: point[column] for column in COLUMNS} for point in history]
        if options.json:
            print_json(points)
        else:
            print_table(
                [[column.upper() for column in COLUMNS], *(list(p.values()) for p in points)]
            )

    def _named(self, name: str) -> Document:
        from yelpscrape.output.wording import address
        from yelpscrape.places.names import plain

        names = (
            (key, plain(str(own)))
            for key, own in self.store.driver.column("businesses", "", "name")
        )
        typed = plain(name)
        holding = {key: own for key, own in names if typed and f" {typed} " in f" {own} "}
        ids = [key for key, own in holding.items() if own == typed] or list(holding)
        found = [b for b in self.store.get("businesses", ids) if not b["moved_to"]]
        if not found:
            raise UserError(f"no business with the id, alias or name {name} is stored")
        if len(found) > 1:
            choices = (
                f"{b['alias'] or b['_id']} ({address(b['street'], b['city'])})"
                for b in found[:MOST_CHOICES]
            )
            raise UserError(
                f"{len(found):,} businesses have that name; give one of: {'; '.join(choices)}"
            )
        return found[0]
