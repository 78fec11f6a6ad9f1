import argparse
import sys

from yelpscrape.cli import ProjectCommand, add_json_option, print_json, print_table
from yelpscrape.errors import UserError


class Command(ProjectCommand):
    """List runs, or show one with its failed URLs

    [RUN] [--json] [--last N] [--body URL]
    """

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        add_json_option(parser)
        parser.add_argument(
            "--last", type=int, default=100, metavar="N", help="list this many (default: 100)"
        )
        parser.add_argument(
            "--body", metavar="URL", help="write the run's archived response to stdout"
        )

    def act(self, argument: str | None, options: argparse.Namespace) -> None:
        from yelpscrape.runs.summary import summary

        if options.body:
            self._write_body(self.runs.report(argument).run, options.body)
        elif argument and options.json:
            print_json(self.runs.report(argument))
        elif argument:
            print(summary(self.runs.report(argument), most=None))
        else:
            self._list(max(options.last, 1), as_json=options.json)

    def _list(self, most: int, *, as_json: bool) -> None:
        from yelpscrape.runs.spend import calls_this_month, this_month

        reports = self.runs.newest(most + 1)
        rows: list[list[object]] = [
            ["RUN", "STARTED (UTC)", "OUTCOME", "BUSINESSES", "REQUESTS", "ARGUMENTS"]
        ]
        for report in reports[:most]:
            started = report.started_at[:16].replace("T", " ")
            arguments = " ".join(f"{name}={value}" for name, value in report.arguments.items())
            rows.append(
                [
                    report.run,
                    started,
                    report.outcome,
                    report.businesses,
                    report.requests_total or report.requests,
                    arguments[:80],
                ]
            )
        if as_json:
            print_json(reports[:most])
        else:
            print_table(rows)
        if calls := calls_this_month(self.store, self.runs.data_dir, reports):
            print(f"API calls in {this_month()}: {calls:,}", file=sys.stderr if as_json else None)
        if len(reports) > most:
            print(f"These are the newest {most}; --last N lists more.", file=sys.stderr)

    def _write_body(self, run: str, url: str) -> None:
        from yelpscrape.runs.archive import Archive, address_of
        from yelpscrape.runs.folder import RunFolder
        from yelpscrape.utils.internals import decompress

        path = RunFolder(self.runs.data_dir, run).archive
        archive = Archive(path) if path.exists() else None
        kept = archive and (archive.get(url) or archive.get(address_of(url)))
        if not kept:
            raise UserError(f"run {run} has no archived response for {url}")
        if sys.stdout.isatty():
            raise UserError("a page may hold terminal codes: add > page.html to save it")
        encoding = kept.headers.get("Content-Encoding", "")
        sys.stdout.buffer.write(
            decompress(kept.body, encoding, self.settings.getint("DOWNLOAD_MAXSIZE"))
        )
