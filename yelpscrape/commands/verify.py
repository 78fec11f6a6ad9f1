import argparse

from yelpscrape.cli import ProjectCommand
from yelpscrape.errors import UserError
from yelpscrape.utils.text import counted, printable


class Command(ProjectCommand):
    """Check the store against what a run scraped

    RUN
    """

    fewest_arguments = 1

    def act(self, argument: str, options: argparse.Namespace) -> None:
        from yelpscrape.store.verify import mismatches

        report = self.stored_run(argument)
        ledger = self.store.ledger(argument)
        if not report.finished_at:
            raise UserError(f"run {argument} has not finished: let it end, or resume it")
        if ledger is None:
            raise UserError(
                f"the store has no ledger of run {argument}: it was pruned, or never written"
            )
        wrong = list(mismatches(self.store, argument, ledger))
        if len(ledger) != report.ledger_entries or report.businesses < report.scraped:
            wrong.append(f"the run scraped {report.scraped:,}, and not all were recorded")
        for line in wrong:
            print(printable(line))
        if wrong:
            raise UserError(
                f"{counted(len(wrong), 'mismatch')}; to store the run again: {report.resume}"
            )
        print(f"Verified {counted(report.businesses, 'business')} in {self.store.description}")
