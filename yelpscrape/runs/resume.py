"""The command that resumes a run."""

import json
import os
from collections.abc import Mapping
from pathlib import Path

from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings

from yelpscrape.utils.redaction import SECRET_SETTINGS, scrub
from yelpscrape.utils.shell import command

# Worth repeating when they were given with -s; secrets only by name.
REPEATED_SETTINGS = (
    *SECRET_SETTINGS,
    "ROBOTSTXT_OBEY",
    "YELP_DATA_DIR",
    "MONGO_DATABASE",
    "YELP_WEB_URL",
    "YELP_API_URL",
    "SPIDER_MODULES",
    "ITEM_PIPELINES",
)


def repeated(settings: BaseSettings, *names: str) -> list[str]:
    """The options that give these settings again, if they came from the command line."""
    words = []
    for name in names:
        if settings.getpriority(name) == SETTINGS_PRIORITIES["cmdline"]:
            value = "..." if name in SECRET_SETTINGS else settings[name]
            if isinstance(value, Mapping):
                value = json.dumps({str(key): order for key, order in value.items()})
            words += ["-s", f"{name}={value}"]
    return words


def resume_command(settings: BaseSettings, spider: str, name: str) -> str:
    words = ["crawl", spider, "-a", f"run={name}", *repeated(settings, *REPEATED_SETTINGS)]
    for uri, options in settings.getdict("FEEDS").items():
        if "://" not in (path := os.fspath(uri)) and path != "stdout:":
            named = Path(path).suffix[1:] == options.get("format", Path(path).suffix[1:])
            words += ["-O" if options.get("mode") == "overwrite" else "-o"]
            words += [path if named else f"{path}:{options['format']}"]
    return scrub(command(*words))
