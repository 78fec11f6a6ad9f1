"""Keeping the API key and the MongoDB password out of everything that is written."""

import logging
import re
import traceback
from typing import Any
from urllib.parse import unquote

SECRET_SETTINGS = ("YELP_API_KEY", "MONGO_URI")
HIDDEN = "[hidden]"
# Shorter strings turn up in ordinary text, which hiding them would garble.
SHORTEST = 6

_secrets: list[str] = []


def protect(api_key: str | None, mongo_uri: str | None) -> None:
    """From now on these are hidden by `scrub`, and in every log record of the process."""
    in_uri = re.findall(r"^[^:]*://[^:]*:(.*)@", mongo_uri or "")
    in_uri += re.findall(r"(?i)(?:password=|token:)([^&,]+)", mongo_uri or "")
    found = {(api_key or "").strip(), *in_uri, *map(unquote, in_uri)}
    found = {secret for secret in found if len(secret) >= SHORTEST}
    if found and not _secrets:
        _filter_log_records()
    _secrets[:] = sorted(found.union(_secrets), key=len, reverse=True)


def scrub(text: str) -> str:
    for secret in _secrets:
        text = text.replace(secret, HIDDEN)
    return text


def scrub_body(body: bytes) -> bytes:
    for secret in _secrets:
        # A body is data, so only what can't be there by chance is taken out of it.
        if len(secret) >= 20:
            body = body.replace(secret.encode(errors="replace"), HIDDEN.encode())
    return body


def _filter_log_records() -> None:
    make_record = logging.getLogRecordFactory()

    def make_scrubbed(*args: Any, **kwargs: Any) -> logging.LogRecord:
        record = make_record(*args, **kwargs)
        message = record.getMessage()
        if record.exc_info and record.exc_info[1]:
            record.exc_text = scrub("".join(traceback.format_exception(record.exc_info[1])))
        if (scrubbed := scrub(message)) != message:
            record.msg, record.args = scrubbed, ()
        return record

    logging.setLogRecordFactory(make_scrubbed)
