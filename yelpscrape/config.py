"""Setting a process up: the project's own settings, read and checked."""

import gc
import math
from pathlib import Path
from urllib.parse import urlsplit

from scrapy.settings import BaseSettings

from yelpscrape.errors import UserError
from yelpscrape.runs.folder import data_folder
from yelpscrape.store.store import Store, open_store
from yelpscrape.utils.redaction import protect


def data_dir(settings: BaseSettings) -> Path:
    return data_folder(settings["YELP_DATA_DIR"])


def protect_secrets(settings: BaseSettings) -> None:
    protect(settings["YELP_API_KEY"], settings["MONGO_URI"])


def collect_garbage_rarely() -> None:
    """Records hold no cycles, and looking for some at the usual rate takes a fifth of a run."""
    gc.freeze()
    gc.set_threshold(20_000)


def store(settings: BaseSettings) -> Store:
    return open_store(settings["MONGO_URI"], settings["MONGO_DATABASE"], data_dir(settings))


def number(settings: BaseSettings, name: str, least: float = 0) -> float:
    try:
        value = settings.getfloat(name)
    except ValueError:
        value = math.nan
    if not least <= value < math.inf:
        raise UserError(f"bad {name} {settings[name]!r}: use a number from {least} up")
    return value


def header_text(settings: BaseSettings, name: str) -> str:
    value = str(settings[name] or "").strip()
    if not (value.isascii() and value.isprintable()):
        raise UserError(f"{name} goes into a header, so it must be one line of plain ASCII")
    return value


def base_url(settings: BaseSettings, name: str) -> str:
    try:
        url = urlsplit(settings[name])
        plain = url.hostname and url.port != 0 and not (url.username or url.query)
    except ValueError:
        plain = False
    if not plain or url.scheme not in ("http", "https"):
        raise UserError(f"{name} must be a plain address, such as https://host")
    return str(url.geturl())
