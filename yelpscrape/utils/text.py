"""Text that is safe to show."""

import difflib
import re
from collections.abc import Iterable

# Control codes drive terminals; the rest reorder text, or can't be encoded.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(value: object) -> str:
    """One inert line."""
    return _UNSAFE.sub(lambda match: repr(match[0])[1:-1], str(value))


def counted(count: int, noun: str) -> str:
    plural = noun + ("es" if noun.endswith(("s", "ch")) else "s")
    return f"{count:,} {noun if count == 1 else plural}"


def did_you_mean(typed: str, valid: Iterable[str], cutoff: float = 0.7) -> str:
    """The end of a sentence: a near miss, if there is one."""
    nearest = difflib.get_close_matches(typed.lower(), list(valid), 1, cutoff)
    return f": did you mean {nearest[0]!r}?" if nearest else "."
