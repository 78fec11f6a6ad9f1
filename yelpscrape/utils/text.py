"""Text that is safe to show."""

import re

# Control codes drive terminals; the rest reorder text, or can't be encoded.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(value: object) -> str:
    """One inert line."""
    return _UNSAFE.sub(lambda match: repr(match[0])[1:-1], str(value))


def counted(count: int, noun: str) -> str:
    plural = noun + ("es" if noun.endswith(("s", "ch")) else "s")
    return f"{count:,} {noun if count == 1 else plural}"
