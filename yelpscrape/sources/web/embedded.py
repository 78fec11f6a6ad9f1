"""The JSON that Yelp embeds in its pages. It is sliced from the bytes: no HTML tree is built."""

import html
import json
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import msgspec

from yelpscrape.sources.reading import Json, load_json

APOLLO, HYPERNOVA, ASSIGNED, ASSIGNED_APOLLO = CARRIERS = (
    b"data-apollo-state",
    b"data-hypernova-key",
    b"window.yelp.react_root_props",
    b"window.yelp.react_apollo_state",
)
LONGEST_TAG = 1_000
_FIRST_QUOTE = re.compile(rb"\s*\{\s*(&[#\w]{1,8};)")
_ANY_ENTITY = re.compile(rb"&[#\w]{1,32};")
_ENTITY = re.compile(r"&(?:amp|lt|gt|quot|apos|#[0-9]{1,7}|#x[0-9a-fA-F]{1,6});")


def tags(body: bytes, name: bytes, mark: bytes) -> Iterator[tuple[bytes, int]]:
    """Each opening tag of this name that holds the mark, and where it ends."""
    at = 0
    while (at := body.find(mark, at)) >= 0:
        start = body.rfind(b"<", max(at - LONGEST_TAG, 0), at)
        end = body.find(b">", start, at + LONGEST_TAG) if start >= 0 else -1
        at += len(mark)
        if end >= at and body.startswith(name, start + 1):
            yield body[start:end], end + 1


def attribute(tag: bytes, name: bytes) -> str | None:
    match = re.search(rb"\s" + name + rb"""=(?:"([^"]*)"|'([^']*)'|([^\s>]+))""", tag)
    return html.unescape(match[match.lastindex or 0].decode()) if match else None


def scripts(body: bytes, mark: bytes, also: bytes = b"") -> Iterator[bytes]:
    """The content of each script whose tag holds the marks, without its comment wrapper."""
    end = 0
    for tag, start in tags(body, b"script", mark):
        if also in tag and start > end:
            end = body.index(b"</script", start)
            yield body[start:end].strip().removeprefix(b"<!--").removesuffix(b"-->")


def props(body: bytes) -> Any:
    for script in scripts(body, HYPERNOVA, b"Gondola"):
        return load_json(script.replace(b"&gt;", b">").replace(b"&amp;", b"&"))
    return _assigned(body, ASSIGNED)


def _assigned(body: bytes, name: bytes) -> Any:
    if assignment := re.search(re.escape(name) + rb"\s{0,99}=\s{0,99}(?=\{)", body):
        script = body[assignment.end() : body.index(b"</script", assignment.end())]
        # More statements may follow, and only this decoder stops at the end of a value.
        return json.JSONDecoder().raw_decode(script.decode())[0]
    return None


def linked_data(body: bytes) -> Iterator[Json]:
    for script in scripts(body, b"application/ld+json"):
        data = json.loads(script, strict=False)
        yield from data if isinstance(data, list) else [data]


def unescaped(value: Any) -> Any:
    """Decode whole entities only: html.unescape would also take the "&not" of "Fish&nothing"."""
    if isinstance(value, str) and "&" in value:
        return _ENTITY.sub(lambda entity: html.unescape(entity[0]), value)
    return value


def _without_escapes(text: bytes) -> bytes:
    # The replacement takes most of them, far faster than a pattern does.
    text = text.replace(b"&#x2F;", b"/")
    return _ANY_ENTITY.sub(lambda entity: _character(entity[0]), text)


@lru_cache(256)
def _character(entity: bytes) -> bytes:
    return html.unescape(entity.decode()).encode()


class Apollo:
    """The page's Apollo cache. An entity is decoded when it is first asked for."""

    def __init__(self, body: bytes) -> None:
        script = next(scripts(body, APOLLO), b"{}")
        # Only the quotes give the JSON its shape, so other escapes wait until an entity is read.
        if quote := _FIRST_QUOTE.match(script):
            script = script.replace(quote[1], b'"')
        raw = load_json(script, dict[str, msgspec.Raw])
        self._raw = {html.unescape(key): entity for key, entity in raw.items()}
        self._decoded: Json = {} if self._raw else _assigned(body, ASSIGNED_APOLLO) or {}

    def entity(self, key: str) -> Any:
        if key not in self._decoded:
            self._decoded[key] = load_json(_without_escapes(bytes(self._raw.get(key, b"null"))))
        return self._decoded[key]

    def follow(self, node: Any) -> Any:
        return self.entity(node["__ref"]) if type(node) is dict and "__ref" in node else node

    def variants(self, node: Any, name: str) -> list[Any]:
        """The values of a field, which may stand several times with different arguments."""
        node = self.follow(node)
        if type(node) is not dict:
            return []
        called = name + "("
        keys = [key for key in node if name in key]
        return [self.follow(node[key]) for key in keys if key == name or key.startswith(called)]

    def get(self, node: Any, *path: str) -> Any:
        """The first value at this path, through whichever variants have one."""
        if not path:
            return self.follow(node)
        for variant in self.variants(node, path[0]):
            if (value := self.get(variant, *path[1:])) is not None:
                return value
        return None
