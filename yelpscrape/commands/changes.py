import argparse
import sys

from yelpscrape.cli import ProjectCommand, add_json_option, print_json, print_table
from yelpscrape.errors import UserError


class Command(ProjectCommand):
    """Show what changed since the previous run of the same search, or over a period

    [RUN] [--since WHEN | --against RUN] [--json | --output FILE]
    """

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        period = parser.add_mutually_exclusive_group()
        period.add_argument("--since", metavar="WHEN", help="net changes since 30d or 2026-12-01")
        period.add_argument("--against", metavar="RUN", help="net changes since that run")
        parser.add_argument("--output", metavar="FILE", help="write them in any export format")
        add_json_option(parser)

    def act(self, argument: str | None, options: argparse.Namespace) -> None:
        from msgspec import structs

        from yelpscrape.output.export import export
        from yelpscrape.output.wording import address, described, successors
        from yelpscrape.runs.changes import Change, Comparison

        report = self.stored_run(argument)
        against = options.against and self.stored_run(options.against).run
        comparison = Comparison(self.store, report, _time_of(options.since), against)
        found = comparison.changes()
        if options.output:
            export(map(structs.asdict, found), Change.__struct_fields__, options.output, "change")
        elif options.json:
            print_json(found)
        elif found:
            names = successors(self.store, found)
            print_table(
                [
                    [
                        c.kind.replace("_", " "),
                        c.id,
                        c.name,
                        address(c.street, c.city),
                        described(c, names),
                    ]
                    for c in found
                ]
            )
        else:
            verdict = (
                "found no change" if comparison.baselines else "has no earlier run to compare with"
            )
            print(f"Run {report.run} {verdict}")
        if options.since and comparison.baselines:
            baselines = ", ".join(sorted(comparison.baselines)[:5])
            print(f"Run {report.run} was compared with {baselines}", file=sys.stderr)
        if report.outcome != "complete":
            print(
                f"The run is {report.outcome}: only a complete search lists the not seen",
                file=sys.stderr,
            )


def _time_of(since: str | None) -> str | None:
    from yelpscrape.items import timestamp
    from yelpscrape.jobs import arguments

    try:
        return since and arguments.time_of(arguments.since(since), timestamp())
    except ValueError as error:
        raise UserError(f"bad --since {since!r}: {error}") from None
