"""The command that resumes a run."""

import os
import shlex
from pathlib import Path

from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings

from yelpscrape.utils.redaction import SECRET_SETTINGS, scrub
from yelpscrape.utils.text import printable

# Worth repeating when they were given with -s; secrets only by name.
REPEATED_SETTINGS = (
    *SECRET_SETTINGS,
    "ROBOTSTXT_OBEY",
    "YELP_DATA_DIR",
    "MONGO_DATABASE",
    "YELP_WEB_URL",
    "YELP_API_URL",
)


def resume_command(settings: BaseSettings, spider: str, name: str) -> str:
    words = [settings["PROGRAM_NAME"], "crawl", spider, "-a", f"run={name}"]
    for setting in REPEATED_SETTINGS:
        if settings.getpriority(setting) == SETTINGS_PRIORITIES["cmdline"]:
            value = "..." if setting in SECRET_SETTINGS else settings[setting]
            words += ["-s", f"{setting}={value}"]
    for uri, options in settings.getdict("FEEDS").items():
        if "://" not in (path := os.fspath(uri)) and path != "stdout:":
            named = Path(path).suffix[1:] == options.get("format", Path(path).suffix[1:])
            words += ["-O" if options.get("mode") == "overwrite" else "-o"]
            words += [path if named else f"{path}:{options['format']}"]
    return printable(scrub(shlex.join(words)))
