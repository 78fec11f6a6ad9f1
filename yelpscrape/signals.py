"""How components tell the stats extension what happened: Scrapy signals, and Scrapy stats."""

from scrapy.crawler import Crawler

from yelpscrape.errors import Problem
from yelpscrape.runs.report import Failure
from yelpscrape.utils.redaction import scrub
from yelpscrape.utils.text import printable

# Arguments: failure, search (its key, or None).
url_failed = object()
# Arguments: problem. It makes the run partial.
problem_found = object()
# Arguments: text. It does not spoil the run.
note_made = object()
# Arguments: text, business_id, reviews. The note counts the businesses that the text is true of.
business_noted = object()
# Arguments: businesses, a list of ValidBusiness that is about to be written.
batch_accepted = object()
# Arguments: entries, for the run's ledger.
batch_stored = object()

REQUESTS = "yelp/requests"
REPLAYED = "yelp/replayed"
QUOTA_LEFT, DAILY_LIMIT = "yelp/quota_left", "yelp/daily_limit"
# Items that the spider yielded, and those that our pipelines stored or accounted for.
YIELDED, HANDLED = "yelp/items_yielded", "yelp/items_handled"
SCRAPED = "yelp/scraped"
# Followed by a field's name.
DROPPED_FIELD = "yelp/dropped_fields/"


def report_failure(crawler: Crawler, failure: Failure, search: str | None = None) -> None:
    failure.url, failure.cause = printable(scrub(failure.url)), printable(scrub(failure.cause))
    crawler.signals.send_catch_log(url_failed, failure=failure, search=search)


def report_problem(crawler: Crawler, problem: Problem) -> None:
    crawler.signals.send_catch_log(problem_found, problem=problem)


def report_note(crawler: Crawler, text: str) -> None:
    crawler.signals.send_catch_log(note_made, text=text)


def note_business(crawler: Crawler, business_id: str, text: str, reviews: int = 0) -> None:
    """The text may have {reviews}, for their sum."""
    crawler.signals.send_catch_log(
        business_noted, text=text, business_id=business_id, reviews=reviews
    )
