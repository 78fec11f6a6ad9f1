import argparse
from pathlib import Path

from yelpscrape.cli import ProjectCommand


class Command(ProjectCommand):
    """Crawl an invented city on a practice site, with no network and no set-up

    [FOLDER]
    """

    def act(self, argument: str | None, options: argparse.Namespace) -> None:
        from yelpscrape.practice.demo import demo

        demo(Path(argument or "demo-output").absolute())
