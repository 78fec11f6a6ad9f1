"""Follows no redirect to a paid click, to a challenge, or to a host that is not Yelp's."""

import re
from urllib.parse import urljoin, urlsplit

from scrapy import Request
from scrapy.downloadermiddlewares.redirect import RedirectMiddleware
from scrapy.http import Response

from yelpscrape.component import is_ours
from yelpscrape.sources.web import BLOCK_ADDRESSES

YELP_HOST = re.compile(r"(?:[\w-]+\.)*yelp\.(?:com|(?:com?\.)?[a-z]{2})")


def may_follow(request: Request, location: str) -> bool:
    try:
        here, there = urlsplit(request.url), urlsplit(urljoin(request.url, location))
    except ValueError:
        return False
    is_challenge = any(mark in there.netloc + there.path for mark in BLOCK_ADDRESSES)
    if is_challenge or "/adredir" in there.path:
        return False
    if (here.scheme, here.netloc) == (there.scheme, there.netloc):
        return True
    # RFC 9309 has the rules followed to any host.
    if request.meta.get("is_robotstxt_request"):
        return there.scheme in ("http", "https")
    return "Authorization" not in request.headers and bool(YELP_HOST.fullmatch(there.netloc))


class SafeRedirectMiddleware(RedirectMiddleware):
    def process_response(self, request: Request, response: Response) -> Request | Response:  # type: ignore[override]
        location = response.headers.get("Location")
        if location and is_ours(request) and not may_follow(request, location.decode("latin-1")):
            return response
        return super().process_response(request, response)
