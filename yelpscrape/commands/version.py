import argparse

from scrapy.commands import version

from yelpscrape import __version__
from yelpscrape.utils.shell import program


class Command(version.Command):
    def short_desc(self) -> str:
        return "Print the version"

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        is_ours = program() == "yelpscrape"
        if is_ours:
            print(f"yelpscrape {__version__}")
        if opts.verbose or not is_ours:
            super().run(args, opts)
