import argparse

from yelpscrape.cli import ProjectCommand


class Command(ProjectCommand):
    """Write a run's HTML report, and print its path

    [RUN]
    """

    def act(self, argument: str | None, options: argparse.Namespace) -> None:
        from yelpscrape.output.html import write_html
        from yelpscrape.runs.folder import RunFolder

        report = self.stored_run(argument)
        path = RunFolder(self.runs.data_dir, report.run).html
        write_html(self.store, report, path)
        print(path)
