"""What the project's commands share.

Scrapy imports every command at each start, so each one imports what it needs only when it runs.
"""

import argparse
import io
import logging
import os
import sys
from functools import cached_property
from typing import TYPE_CHECKING, Any

from scrapy.commands import ScrapyCommand
from scrapy.exceptions import UsageError
from scrapy.settings import Settings

from yelpscrape.errors import UserError
from yelpscrape.utils.text import printable

if TYPE_CHECKING:
    from yelpscrape.runs.catalog import Catalog
    from yelpscrape.runs.report import Report
    from yelpscrape.store.store import Store


class ProjectCommand(ScrapyCommand):
    """A command's docstring is its help: a line of description, then a line of syntax."""

    settings: Settings
    requires_project = True
    requires_crawler_process = False
    fewest_arguments, most_arguments = 0, 1

    def short_desc(self) -> str:
        return (self.__doc__ or "").strip().splitlines()[0]

    def syntax(self) -> str:
        return (self.__doc__ or "").strip().splitlines()[-1].strip()

    def act(self, argument: Any, options: argparse.Namespace) -> None:
        raise NotImplementedError

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        from yelpscrape import config
        from yelpscrape.utils.redaction import scrub

        if unknown := [word for word in args if word.startswith("-") and word != "-"]:
            raise UsageError(f"unknown option {printable(unknown[0])}")
        if not self.fewest_arguments <= len(args) <= self.most_arguments:
            raise UsageError(f"give {self.syntax()}")
        config.protect_secrets(self.settings)
        config.collect_garbage_rarely()
        logging.getLogger("pymongo").setLevel(logging.WARNING)
        if isinstance(sys.stdout, io.TextIOWrapper):
            # A redirected stream may have an encoding that lacks a name's letters.
            sys.stdout.reconfigure(errors="backslashreplace")
        try:
            self.act(args[0] if args else None, opts)
            sys.stdout.flush()
        except KeyboardInterrupt:
            self.exitcode = 130
        except BrokenPipeError:
            # As under `| head`. This keeps Python from complaining at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        except (UserError, OSError) as error:
            print(printable(scrub(f"error: {error}")), file=sys.stderr)
            self.exitcode = 1
        finally:
            if "store" in vars(self):
                self.damaged.extend(self.store.damage)
                self.store.driver.close()
        for line in dict.fromkeys(self.damaged):
            print(printable(f"error: passed over: {line}"), file=sys.stderr)
            self.exitcode = self.exitcode or 1

    @cached_property
    def damaged(self) -> list[str]:
        """What the command had to pass over. It serves the rest, names these, and exits 1."""
        return []

    @cached_property
    def store(self) -> Store:
        from yelpscrape import config

        return config.store(self.settings)

    @cached_property
    def runs(self) -> Catalog:
        from yelpscrape import config
        from yelpscrape.runs.catalog import Catalog

        return Catalog(config.data_dir(self.settings), lambda: self.store, self.damaged)

    def stored_run(self, name: str | None) -> Report:
        """The report of a run whose records are in the store that is in use."""
        report = self.runs.report(name)
        if report.businesses and not self.store.run(report.run):
            raise UserError(
                f"run {report.run} went to {report.store}, not {self.store.description}"
            )
        return report


def add_json_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON, for scripts")


def print_json(value: object) -> None:
    import json

    import msgspec

    # ASCII, so that it is safe in any terminal and encoding.
    print(msgspec.json.format(json.dumps(msgspec.to_builtins(value))))


def print_table(rows: list[list[object]]) -> None:
    texts = [["" if cell is None else printable(cell) for cell in row] for row in rows]
    widths = [min(max(map(len, column)), 40) for column in zip(*texts, strict=True)]
    for row in texts:
        print("  ".join(map(str.ljust, row, widths, strict=True)).rstrip())
