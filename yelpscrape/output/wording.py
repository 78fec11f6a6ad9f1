"""A change in a few plain words."""

from collections.abc import Iterable, Mapping
from typing import Any

from yelpscrape.items import DAYS
from yelpscrape.output.table import cells
from yelpscrape.runs.changes import Change, ChangeKind
from yelpscrape.store.store import Store


def address(street: object, city: object) -> str:
    return ", ".join(str(part) for part in (street, city) if part)


def successors(store: Store, changes: Iterable[Change]) -> dict[str, str]:
    """By id: the name and address of each business that another has moved to."""
    ids = {str(change.new) for change in changes if change.kind is ChangeKind.MOVED}
    found = store.get("businesses", ids)
    return {b["_id"]: address(b["name"], address(b["street"], b["city"])) for b in found}


def described(change: Change, successors: Mapping[str, str]) -> str:
    name = change.field
    if change.kind is ChangeKind.MOVED:
        return f"now {successors.get(str(change.new), change.new)}"
    if not name or change.kind is ChangeKind.CLOSED:
        return ""
    if name in ("hours", "attributes") and change.old and change.new:
        old, new = (_parts(name, value) for value in (change.old, change.new))
        differing = [key for key in old | new if old.get(key) != new.get(key)]
        return f"{name}: " + "; ".join(
            f"{k} {old.get(k, 'none')} → {new.get(k, 'none')}" for k in differing
        )
    before, after = (cells({name: value}, [name])[0] for value in (change.old, change.new))
    return f"{name}: {'none' if before is None else before} → {'none' if after is None else after}"


def _parts(name: str, value: Any) -> dict[str, str]:
    """Only the days, or the attributes, that differ are told."""
    if name == "attributes":
        texts = (cells({name: {key: each}}, [name])[0] for key, each in value.items())
        return dict(text.split(": ", 1) for text in texts)
    spans = {day: [f"{s['opens']}-{s['closes']}" for s in value if s["day"] == day] for day in DAYS}
    return {day: ", ".join(times) or "closed" for day, times in spans.items()}
