"""What the API's headers say of the day's quota: the key's own, and that of each endpoint."""

import re
from urllib.parse import urlsplit

from scrapy.http import Headers

WHOLE_KEY = ""


def _number(headers: Headers, name: str) -> int | None:
    # It may read 4969.0.
    digits = re.match(rb"\d{1,12}", headers.get(name) or b"")
    return int(digits[0]) if digits else None


def endpoint_of(url: str) -> str:
    return re.sub(
        r"/businesses/(?!(search|matches)(/|$))[^/]+", "/businesses/{id}", urlsplit(url).path
    )


class Quota:
    def __init__(self) -> None:
        # By endpoint.
        self._limits: dict[str, int] = {}
        self._left: dict[str, int] = {}
        self._reset = "midnight UTC"

    @property
    def left(self) -> int | None:
        return min(self._left.values(), default=None)

    @property
    def daily_limit(self) -> int | None:
        return min(self._limits.values(), default=None)

    def learn(self, url: str, headers: Headers) -> None:
        for scope, prefix in ((WHOLE_KEY, "RateLimit-"), (endpoint_of(url), "RateLimit-Resource")):
            if (left := _number(headers, f"{prefix}Remaining")) is not None:
                self._left[scope] = left
            if limit := _number(headers, f"{prefix}DailyLimit"):
                self._limits[scope] = limit
        if reset := headers.get("RateLimit-ResetTime"):
            self._reset = reset.decode("latin-1")[:40]

    def why_not(self, url: str) -> str | None:
        """Why a call to this address would only be refused."""
        for scope in (WHOLE_KEY, endpoint_of(url)):
            if self._left.get(scope) == 0:
                where = f" for {scope}" if scope else ""
                return f"the API's daily quota{where} is spent; it resets at {self._reset}"
        return None
