"""Commands for messages to suggest. Each must run as printed."""

import os
import re
import shlex
import sys
from pathlib import Path

from yelpscrape.utils.text import printable


def program() -> str:
    """An installed copy is started as `yelpscrape`, and a checkout as `scrapy`."""
    started = Path(sys.argv[0] if sys.argv else "")
    name = started.parent.name if started.stem == "__main__" else started.stem
    return "yelpscrape" if name == "yelpscrape" else "scrapy"


def command(*words: object) -> str:
    return " ".join(quoted(printable(word)) for word in (program(), *words))


def quoted(word: str, on_windows: bool = os.name == "nt") -> str:
    """Double quotes, where they do, as cmd.exe knows no others."""
    if re.fullmatch(r"[\w@+=:./-]+", word):
        return word
    if on_windows:
        escaped = re.sub(r'(\\*)("|$)', lambda end: 2 * end[1] + 2 * end[2], word)
        return f'"{escaped}"'
    return shlex.quote(word) if re.search(r'["$`\\!]', word) else f'"{word}"'
