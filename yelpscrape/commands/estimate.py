import argparse
import sys
from typing import TYPE_CHECKING

from scrapy.commands import ScrapyCommand
from scrapy.exceptions import UsageError
from scrapy.utils.conf import arglist_to_dict

from yelpscrape.cli import add_json_option, print_json, print_table
from yelpscrape.utils.redaction import scrub
from yelpscrape.utils.text import printable

if TYPE_CHECKING:
    from yelpscrape.crawl.estimate import SearchEstimate
    from yelpscrape.estimate import Estimate

# They are about the crawl that is to come, so its whole command line can be pasted.
NOT_FOR_THE_ESTIMATE = ("run", "offline", "max_requests")


class Command(ScrapyCommand):
    requires_project = True

    def short_desc(self) -> str:
        return "Estimate the requests, days and money that a crawl would take"

    def syntax(self) -> str:
        return "-a NAME=VALUE ... [--json]"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument(
            "-a", action="append", default=[], metavar="NAME=VALUE", help="an argument of the crawl"
        )
        add_json_option(parser)

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        from yelpscrape.estimate import Estimator, MatchEstimator, SearchEstimator

        if args not in ([], ["yelp"], ["match"]) or not all("=" in pair for pair in opts.a):
            raise UsageError(f"give {self.syntax()}", print_help=False)
        given = {k: v for k, v in arglist_to_dict(opts.a).items() if k not in NOT_FOR_THE_ESTIMATE}
        assert self.crawler_process
        is_match = args == ["match"] or "file" in given
        crawler = self.crawler_process.create_crawler(
            MatchEstimator if is_match else SearchEstimator
        )
        self.crawler_process.crawl(crawler, **given)
        self.crawler_process.start()
        spider = crawler.spider
        if not (isinstance(spider, Estimator) and spider.estimate):
            for problem in spider.problems if isinstance(spider, Estimator) else ():
                print(printable(scrub(f"error: {problem}")), file=sys.stderr)
            self.exitcode = 1
        elif opts.json:
            print_json(spider.estimate)
        else:
            _show(spider.estimate)


def _show(estimate: Estimate) -> None:
    rows: list[list[object]] = [["SEARCH", "BUSINESSES", "REQUESTS", "DAYS", "COST", "FROM"]]
    for search in estimate.searches:
        title = " in ".join(filter(None, (search.query or search.category, search.place)))
        basis = f"run {search.from_run}" if search.from_run else "a sample"
        rows.append([title or "the list", *_figures(search), basis])
    if len(estimate.searches) > 1:
        rows.append(["In all", *_figures(estimate), ""])
    print_table(rows)
    if estimate.days is None or estimate.cost is None:
        print("For days and cost on the API, set YELP_DAILY_CALLS and YELP_PRICE_PER_1000.")


def _figures(estimate: Estimate | SearchEstimate) -> list[object]:
    about = "at least" if estimate.at_least else "about"
    cost = "-" if estimate.cost is None else f"{estimate.cost:,.2f}"
    counts = [f"{about} {count:,}" for count in (estimate.businesses, estimate.requests)]
    return [*counts, estimate.days or "-", cost]
