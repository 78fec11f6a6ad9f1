"""Parsing the spiders' arguments. A model is a dataclass whose fields are `argument`s."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields
from datetime import UTC, datetime, timedelta
from typing import Any, get_args

from yelpscrape.errors import UserError
from yelpscrape.items import SourceName, timestamp
from yelpscrape.places.geometry import Box
from yelpscrape.utils.text import did_you_mean

MAX_TEXT = 250
MAX_PLACES_TEXT = 5_000
MAX_SPAN_METRES = 2_000_000
METRES = {"m": 1.0, "km": 1_000.0, "mi": 1_609.344, "mile": 1_609.344, "miles": 1_609.344}
SECONDS = {"s": 1, "m": 60, "h": 3_600, "d": 86_400, "w": 604_800}


def check_is_no_search_url(value: str) -> None:
    if re.search(r"(?i)yelp\.[a-z.]+/search|/search\?.*find_(desc|loc)=", value):
        raise ValueError("that is a search's address: give it as url=")


def text(value: str) -> str:
    value = " ".join(value.split())
    check_is_no_search_url(value)
    if len(value) > MAX_TEXT or re.search("[\x00-\x1f\x7f-\x9f\ud800-\udfff]", value):
        raise ValueError(f"use plain text of up to {MAX_TEXT} characters")
    return value


def place(value: str) -> str:
    """Several places, or ZIP codes, may be longer than Yelp lets one be."""
    if len(value) > MAX_PLACES_TEXT or not re.search(r"\w", value):
        raise ValueError(f"name a place, or several in up to {MAX_PLACES_TEXT:,} characters")
    for part in re.split(r";|(?<=\d{5})[,\s]+(?=\d{5})", value):
        text(part)
    return " ".join(value.split())


def flag(value: str) -> bool:
    words = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
    if value.lower() not in words:
        raise ValueError("use true or false")
    return words[value.lower()]


def count_from(least: int) -> Callable[[str], int]:
    def count(value: str) -> int:
        # Spreadsheets may write 15 as 15.0. "1.000" could be a thousand, so is refused.
        whole = re.fullmatch(r"([0-9]{1,9})(?:[.,]00?)?", value)
        if not whole or int(whole[1]) < least:
            raise ValueError(f"use a whole number from {least} up, in digits alone")
        return int(whole[1])

    return count


def rating(value: str) -> float:
    if not re.fullmatch(r"[0-4]([.,][0-9]{1,2})?|5([.,]00?)?", value):
        raise ValueError("use a rating up to 5, such as 4 or 4.5")
    return float(value.replace(",", "."))


def one_of[Word: str](*choices: Word) -> Callable[[str], Word]:
    def choice(value: str) -> Word:
        if value.lower() not in choices:
            raise ValueError(f"use {' or '.join(choices)}")
        return choices[choices.index(value.lower())]

    return choice


def _quantity(value: str, units: Mapping[str, float], examples: str) -> float:
    match = re.fullmatch(r"([0-9]{1,7}(?:\.[0-9]+|,[0-9]{1,2})?) ?([a-z]+)", value.lower())
    if not match or match[2] not in units:
        raise ValueError(f"use a number and a unit, such as {examples}")
    return float(match[1].replace(",", ".")) * units[match[2]]


def distance(value: str) -> int:
    metres = round(_quantity(value, METRES, "5km, 3mi or 800m"))
    if not 1 <= metres <= MAX_SPAN_METRES / 2:
        raise ValueError(f"use 1m to {MAX_SPAN_METRES // 2_000}km")
    return metres


def duration(value: str) -> timedelta:
    seconds = 0 if value == "0" else _quantity(value, SECONDS, "12h or 30d")
    return timedelta(seconds=min(seconds, 100 * 365 * SECONDS["d"]))


def since(value: str) -> timedelta | datetime:
    """A time ago, or a date."""
    if not re.match(r"\d{4}-", value):
        try:
            return duration(value)
        except ValueError:
            raise ValueError("use a time ago or a date, such as 7d or 2026-12-01") from None
    moment = datetime.fromisoformat(value)
    return moment.replace(tzinfo=moment.tzinfo or UTC)


def time_of(since: timedelta | datetime, now: str) -> str:
    return timestamp(since if isinstance(since, datetime) else datetime.fromisoformat(now) - since)


def categories(value: str) -> str:
    names = sorted({name.strip().lower() for name in re.split("[,;]", value)} - {""})
    if not names:
        raise ValueError("use Yelp's aliases or titles, such as coffee or Breakfast & Brunch")
    return text(",".join(names))


def price_levels(value: str) -> tuple[int, ...]:
    parts = re.split(r"[,;\s]+", value)
    if not all(re.fullmatch(r"[1-4]|\${1,4}", part) for part in parts):
        raise ValueError("use levels from 1 to 4, such as 1,2")
    return tuple(sorted({int(part) if part.isdigit() else len(part) for part in parts}))


def box(value: str) -> Box:
    try:
        west, south, east, north = (float(part) for part in value.strip("[]()").split(","))
    except ValueError:
        raise ValueError("use four numbers: west,south,east,north") from None
    if not (-180 <= west < east <= 180 and -85 <= south < north <= 85):
        raise ValueError("use west,south,east,north in degrees, each pair in rising order")
    area = Box(west, south, east, north)
    if max(area.size) > MAX_SPAN_METRES:
        raise ValueError(f"a side can be at most {MAX_SPAN_METRES // 1_000} km")
    return area


def country_code(value: str) -> str:
    if not re.fullmatch("[A-Za-z]{2}", value):
        raise ValueError("use a country's two letters, such as US or GB")
    return value.upper()


def run_name(value: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9_][A-Za-z0-9_.+=@-]{0,119}", value) or value.endswith("."):
        raise ValueError("use up to 120 letters, digits and _ . + = @ -, not starting with a sign")
    return value


def argument[T](default: T, parse: Callable[[str], T]) -> T:
    return field(default=default, metadata={"parse": parse})


def group[T](model: type[T]) -> T:
    """A field that holds another model, whose arguments are typed like any other."""
    return field(default=model(), metadata={"group": model})


@dataclass(frozen=True)
class Options:
    """The arguments that hold for a whole run."""

    searches: str | None = argument(None, str)
    businesses: str | None = argument(None, str)
    source: SourceName | None = argument(None, one_of(*get_args(SourceName)))
    browser: bool | None = argument(None, flag)
    max_requests: int | None = argument(None, count_from(1))
    run: str | None = argument(None, run_name)
    offline: bool = argument(False, flag)


@dataclass(frozen=True)
class SavedOptions:
    path: str | None = argument(None, str)
    run: str | None = argument(None, run_name)
    offline: bool = argument(False, flag)


@dataclass(frozen=True)
class Columns:
    """The headings of a list to match, where they are not the usual ones."""

    name_column: str | None = argument(None, str)
    address_column: str | None = argument(None, str)
    city_column: str | None = argument(None, str)
    state_column: str | None = argument(None, str)
    postcode_column: str | None = argument(None, str)
    phone_column: str | None = argument(None, str)


@dataclass(frozen=True)
class MatchOptions:
    file: str | None = argument(None, str)
    columns: Columns = group(Columns)
    # For the rows that name no town.
    place: str | None = argument(None, text)
    # For phones in national form.
    country: str | None = argument(None, country_code)


# Of the arguments of a search and of a run.
MATCH_ALSO_TAKES = (
    "details reviews reviews_since max_age locale source browser max_requests run offline".split()
)


def names(*models: type) -> list[str]:
    found = []
    for model in models:
        for each in fields(model):
            if "group" in each.metadata:
                found += names(each.metadata["group"])
            elif "parse" in each.metadata:
                found.append(each.name)
    return found


def given_values(instance: Any) -> dict[str, object]:
    """The arguments that are not at their default, which a new argument leaves unchanged."""
    values: dict[str, object] = {}
    for each in fields(instance):
        value = getattr(instance, each.name)
        if "group" in each.metadata:
            values |= given_values(value)
        elif value != each.default:
            values[each.name] = value
    return values


def as_text(value: object) -> str:
    """A Python value as it would be typed after `-a`."""
    if isinstance(value, list | tuple):
        return ",".join(map(str, value))
    return str(value).strip()


def check_names(given: Iterable[str], valid: list[str], noun: str = "argument") -> None:
    for name in given:
        if name not in valid:
            hint = did_you_mean(name, valid)
            raise UserError(f"unknown {noun} {name[:80]!r}{hint} The names are {', '.join(valid)}")


def parse[T](model: type[T], given: Mapping[str, str]) -> T:
    """Build the model from those of the given texts that it has a field for."""
    values: dict[str, object] = {}
    for each in fields(model):  # type: ignore[arg-type]
        if "group" in each.metadata:
            values[each.name] = parse(each.metadata["group"], given)
        elif "parse" in each.metadata and (value := given.get(each.name, "").strip()):
            try:
                values[each.name] = each.metadata["parse"](value)
            except ValueError as error:
                raise UserError(f"bad {each.name} {value[:80]!r}: {error}") from None
    return model(**values)
