import argparse
import sys

from yelpscrape.cli import ProjectCommand, add_json_option, print_json, print_table


class Command(ProjectCommand):
    """Show what changed since the previous run of the same search

    [RUN] [--json]
    """

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        add_json_option(parser)

    def act(self, argument: str | None, options: argparse.Namespace) -> None:
        from yelpscrape.output.table import described
        from yelpscrape.runs.changes import has_past, sorted_changes

        report = self.stored_run(argument)
        found = sorted_changes(self.store, report)
        if options.json:
            print_json(found)
        elif found:
            print_table([[c.kind.replace("_", " "), c.id, c.name, described(c)] for c in found])
        else:
            first = not has_past(self.store, report)
            print(
                f"Run {report.run} "
                + ("has no earlier run to compare with" if first else "found no change")
            )
        if report.outcome != "complete":
            print(
                f"The run is {report.outcome}: only a complete search lists the not seen",
                file=sys.stderr,
            )
