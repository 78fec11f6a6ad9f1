"""Stops the run at a block page, a bad key or a spent quota. None of them is retried."""

from scrapy import Request
from scrapy.http import Response

from yelpscrape import signals
from yelpscrape.component import RunComponent, Stopped, attempts, is_ours
from yelpscrape.errors import Outcome
from yelpscrape.middlewares.archive import ask_again, kept_headers, may_ask_again
from yelpscrape.runs import notes
from yelpscrape.runs.report import Failure


class RefusalMiddleware(RunComponent):
    def process_response(self, request: Request, response: Response) -> Request | Response:
        source = self.run.source
        if not (source and is_ours(request)):
            return response
        headers = kept_headers(response) if response.status != 200 else {}
        if response.url != request.url:
            # A browser has followed its redirects already.
            headers["Location"] = response.url.partition("?")[0]
        reason = source.refusal(request.url, response.status, headers, response.body)
        if not reason:
            return response
        if may_ask_again(request):
            return ask_again(request)
        if reason.outcome is Outcome.REFUSED:
            failure = Failure(request.url, reason.cause, response.status, attempts(request))
            signals.report_failure(self.crawler, failure)
        else:
            self.run.archive.write(notes.QUOTA_SPENT, True)
        self.run.stop.request(reason)
        raise Stopped
