"""Checking a record against its model. A bad optional field goes; the record stays."""

import re
from functools import lru_cache
from typing import Any
from urllib.parse import quote

import msgspec
import phonenumbers

from yelpscrape.items import BusinessRecord, RawFields, ReviewRecord

_POSITION = ("latitude", "longitude")
DEEPEST_ATTRIBUTE = 5
_NAME = re.compile(r"\w[\w.-]*")
_NOT_IN_A_PATH = re.compile(r"[^\w.~-]")


class Rejected(Exception):
    """A required field is missing or bad."""


def bad_fields(fields: RawFields, model: Any, required: tuple[str, ...]) -> list[str]:
    """The optional fields that do not fit the model."""
    for name in required:
        if not fields.get(name):
            raise Rejected(f"it has no {name}")
    if _fits(fields, model):
        return []
    hints = model.__annotations__
    bad = [name for name in hints if name in fields and not _fits(fields[name], hints[name])]
    for name in required:
        if name in bad:
            raise Rejected(f"its {name} is not valid")
    return bad


def _fits(value: Any, model: Any) -> bool:
    try:
        msgspec.convert(value, model)
        # What can't be written as JSON, such as half an emoji, can't be stored either.
        msgspec.json.encode(value)
    except msgspec.ValidationError, TypeError, UnicodeError:
        return False
    return True


def clean_business(fields: RawFields, country: str | None) -> list[str]:
    """Bring the fields to their documented form, in place. Returns those that were dropped."""
    dropped = bad_fields(fields, BusinessRecord, ("id", "name"))
    for name in dropped:
        # Half a position is none.
        for each in _POSITION if name in _POSITION else [name]:
            fields.pop(each, None)
    if isinstance(attributes := fields.get("attributes"), dict):
        fields["attributes"] = kept = {k: v for k, v in attributes.items() if _is_storable({k: v})}
        dropped += ["attributes"] * (len(attributes) - len(kept))
    if phone := fields.get("phone"):
        fields["phone"] = e164(str(phone), str(fields.get("country") or country))
        if not fields["phone"]:
            del fields["phone"]
            dropped.append("phone")
    if alias := fields.get("alias"):
        fields["url"] = "https://www.yelp.com/biz/" + _NOT_IN_A_PATH.sub(
            lambda m: quote(m[0], ""), str(alias)
        )
    if isinstance(rating := fields.get("rating"), int):
        fields["rating"] = float(rating)
    return dropped


def _is_storable(value: object, depth: int = 0) -> bool:
    """Whether MongoDB takes it, as an attribute's name and value."""
    if depth > DEEPEST_ATTRIBUTE:
        return False
    if isinstance(value, dict):
        return all(_NAME.fullmatch(k) and _is_storable(v, depth + 1) for k, v in value.items())
    if isinstance(value, list):
        return all(_is_storable(each, depth + 1) for each in value)
    return not isinstance(value, int | float) or abs(value) <= 10**15


def clean_review(fields: RawFields) -> list[str]:
    dropped = bad_fields(fields, ReviewRecord, ("id", "business_id"))
    fields.update(dict.fromkeys(dropped))
    return dropped


@lru_cache(1_024)
def e164(phone: str, country: str) -> str | None:
    # The API's phones are in E.164 already, and parsing one costs more than the rest of a record.
    if phone[0] == "+" and phone[1:].isdigit() and phone.isascii() and 9 <= len(phone) <= 16:
        return phone if phone[1] != "0" else None
    try:
        number = phonenumbers.parse(phone, country)
    except phonenumbers.NumberParseException:
        return None
    if (
        phonenumbers.is_possible_number_with_reason(number)
        != phonenumbers.ValidationResult.IS_POSSIBLE
    ):
        return None
    return phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.E164)
