"""Sends the API key, to the API alone."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from yelpscrape.utils.redaction import scrub_body


class ApiKeyMiddleware:
    def __init__(self, base: str, key: str) -> None:
        self._prefix, self._header = base.rstrip("/") + "/v3/", f"Bearer {key.strip()}"

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        settings = crawler.settings
        if not settings["YELP_API_KEY"]:
            raise NotConfigured
        return cls(settings["YELP_API_URL"], str(settings["YELP_API_KEY"]))

    def process_request(self, request: Request) -> None:
        if request.url.startswith(self._prefix):
            request.headers["Authorization"] = self._header
            request.meta["dont_obey_robotstxt"] = True

    def process_response(self, request: Request, response: Response) -> Response:
        if not request.url.startswith(self._prefix):
            return response
        # `scrapy fetch` prints a request's headers, and an error's body may echo the key.
        request.headers.pop("Authorization", None)
        if response.status == 200:
            return response
        return response.replace(body=scrub_body(response.body))
