import argparse
import os
import textwrap

from scrapy.commands import crawl

from yelpscrape.jobs import arguments
from yelpscrape.jobs.search import Search

SPIDERS = {
    "yelp": arguments.names(Search, arguments.Options),
    "match": arguments.names(arguments.MatchOptions) + arguments.MATCH_ALSO_TAKES,
    "saved": arguments.names(arguments.SavedOptions),
}


class Command(crawl.Command):
    """Scrapy's own, with our spiders' arguments in its help."""

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        for spider, listed in SPIDERS.items():
            names = textwrap.fill(", ".join(listed), 76)
            parser.add_argument_group(f"Arguments of {spider}, each as -a NAME=VALUE", names)

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        # Plans are too small for numpy's threads, which spin on every core once it is loaded.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        super().run(args, opts)
