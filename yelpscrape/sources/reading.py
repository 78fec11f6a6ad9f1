"""What the readers of both sources share."""

import re
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from functools import lru_cache, wraps
from typing import Any

import msgspec

from yelpscrape.errors import Unreadable
from yelpscrape.items import DAYS, RawFields, Span

# Decoded JSON, of whatever shape Yelp sent.
type Json = dict[str, Any]

MAX_ROWS = 1_000
DAY = 1_440
# Fits no field of any model.
UNKNOWN_SHAPE = object()
_LONE_SURROGATE = re.compile(
    rb"\\u[dD](?:(?<!\\\\u[dD])[89abAB]..(?!\\u[dD][c-fC-F])"
    rb"|(?<!\\\\u[dD])(?<!\\u[dD][89abAB]..\\u[dD])[c-fC-F]..)"
)


def reader[**P, T](read: Callable[P, T]) -> Callable[P, T]:
    """Readers index freely: a body of any other shape than they expect is unreadable."""

    @wraps(read)
    def guarded(*args: P.args, **kwargs: P.kwargs) -> T:
        try:
            return read(*args, **kwargs)
        except RecursionError:
            raise Unreadable("its JSON is nested too deeply") from None
        except ValueError, msgspec.DecodeError:
            raise Unreadable("its JSON is broken or cut short") from None
        except LookupError, TypeError, AttributeError, ArithmeticError:
            raise Unreadable("its data has an unknown shape") from None

    return guarded


def load_json(body: bytes, shape: Any = Any) -> Any:
    # An excerpt may be cut in the middle of an emoji, which strict JSON forbids.
    body = _LONE_SURROGATE.sub(rb"\\ufffd", body)
    return msgspec.json.decode(body, type=shape)


def dig(data: Any, *path: str | int) -> Any:
    """The value at the path, or None where the path ends early."""
    try:
        for step in path:
            data = data[step]
    except LookupError, TypeError:
        return None
    return data


def count(value: Any) -> int:
    if type(value) is not int or value < 0:
        raise Unreadable("it does not say how many results there are")
    return value


def capped_rows[T](rows: list[T]) -> list[T]:
    if len(rows) > MAX_ROWS:
        raise Unreadable(f"it has more than {MAX_ROWS} rows")
    return rows


def row_id(value: Any, row: Any) -> str:
    """Rows without an id must stay apart until validation rejects and reports them."""
    return value if isinstance(value, str) and value else f"(none: {str(row)[:60]})"


def join_lines(lines: Iterable[Any]) -> str | None:
    return ", ".join([text for line in lines if line and (text := str(line).strip())]) or None


def category(alias: Any, title: str) -> RawFields:
    return {"alias": alias if isinstance(alias, str) and alias else None, "title": title.strip()}


def week(spans: Iterable[tuple[int, int]]) -> list[Span]:
    """Hours from pairs of minutes since Monday 00:00."""
    return [day for opens, closes in sorted(spans) for day in _days(opens, closes)]


@lru_cache(4_096)
def _days(opens: int, closes: int) -> tuple[Span, ...]:
    if not 0 <= opens < 7 * DAY or not 0 <= closes <= 14 * DAY:
        raise ValueError("not a time of the week")
    if closes <= opens:
        closes += 7 * DAY if opens - closes > DAY else DAY
    # A span of more than a day can't be told by its clock times, so it is cut into days.
    return tuple(
        {
            "day": DAYS[start // DAY % 7],
            "opens": _clock(start),
            "closes": _clock(min(start + DAY, closes)),
        }
        for start in range(opens, closes, DAY)
    )


def _clock(minutes: int) -> str:
    return f"{minutes % DAY // 60:02}:{minutes % 60:02}"


def reopening(value: Any) -> Any:
    """The day until which a business is closed. The API gives a Unix time."""
    if value and type(value) is int:
        return datetime.fromtimestamp(value, UTC).date().isoformat()
    return value or None


def year(value: Any) -> int | None:
    return int(value) if value else None


def optional(read: Callable[[Any], Any], data: Any) -> Any:
    """Read an optional field. One of an unknown shape is left for validation to drop and count."""
    try:
        return read(data)
    except LookupError, TypeError, AttributeError, ValueError, OverflowError, OSError:
        return UNKNOWN_SHAPE


def without_blanks(fields: RawFields) -> RawFields:
    """Leave out blanks, for a response whose blanks may only mean that it is a thin one.

    Rating 0 is the exception: it always means that there is none.
    """
    kept = {name: value for name, value in fields.items() if value is not None}
    if kept.get("rating") == 0:
        kept["rating"] = None
    # Yelp puts some businesses whose position it lacks at 0, 0.
    if kept.get("latitude") == kept.get("longitude") == 0:
        del kept["latitude"], kept["longitude"]
    return kept
