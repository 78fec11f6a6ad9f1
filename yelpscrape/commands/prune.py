import argparse
from collections import Counter
from datetime import UTC, datetime

from yelpscrape.cli import ProjectCommand
from yelpscrape.errors import UserError
from yelpscrape.utils.text import counted


class Command(ProjectCommand):
    """Delete old raw responses and, with --records, old stored content

    --older-than AGE [--records]
    """

    most_arguments = 0

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument("--older-than", required=True, metavar="AGE", help="such as 24h or 30d")
        parser.add_argument("--records", action="store_true", help="delete from the store too")

    def act(self, argument: None, options: argparse.Namespace) -> None:
        from yelpscrape.items import timestamp
        from yelpscrape.jobs.arguments import duration
        from yelpscrape.runs.prune import prune_archives, prune_records

        try:
            before = timestamp(datetime.now(UTC) - duration(options.older_than))
        except ValueError as error:
            raise UserError(f"bad --older-than {options.older_than!r}: {error}") from None
        pruned = prune_archives(self.runs.data_dir, before, options.records, self.damaged)
        deleted = Counter(response=pruned.responses)
        if options.records:
            deleted.update(prune_records(self.store, before))
        counts = ", ".join(counted(n, noun) for noun, n in deleted.items())
        print(f"Deleted {counts} from before {before}")
        if pruned.running:
            print(f"Left alone: the archives of {counted(len(pruned.running), 'run')} in progress")
        if pruned.ended:
            print(f"These unfinished runs can no longer be resumed: {', '.join(pruned.ended)}")
