import argparse

from yelpscrape.cli import ProjectCommand


class Command(ProjectCommand):
    """Write a run's HTML report, and print its path

    [RUN]
    """

    def act(self, argument: str | None, options: argparse.Namespace) -> None:
        from yelpscrape.output.html import render
        from yelpscrape.output.selection import Selection
        from yelpscrape.runs.changes import sorted_changes
        from yelpscrape.runs.folder import RunFolder
        from yelpscrape.utils.files import whole_file

        report = self.stored_run(argument)
        # A run that never reached the store still has a report.
        has_records = report.businesses or not report.finished_at
        businesses = Selection(self.store, run=report.run).businesses() if has_records else []
        changes = sorted_changes(self.store, report) if report.changes else []
        path = RunFolder(self.runs.data_dir, report.run).html
        with whole_file(path) as file:
            file.write(render(report, businesses, changes).encode())
        print(path)
