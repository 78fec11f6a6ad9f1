"""The JSON that Yelp embeds in its pages. It is sliced from the bytes: no HTML tree is built."""

import html
import json
import re
from collections.abc import Iterator
from contextlib import suppress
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
_COMMENT_START = re.compile(rb"\s*<!--")
_COMMENT_END = re.compile(rb"-->\s*$")
_FIRST_QUOTE = re.compile(rb"\s*\{\s*(&[#\w]{1,8};)")
_ANY_ENTITY = re.compile(rb"(&[#\w]{1,32};)")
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
            if opening := _COMMENT_START.match(body, start):
                start = opening.end()
            # Escaped text has no "<", and one byte is found ten times as fast as a word.
            end = body.index(b"</script", body.index(b"<", start))
            # Cut once, as a script may be a megabyte.
            closing = _COMMENT_END.search(body, max(start, end - LONGEST_TAG), end)
            yield body[start : closing.start() if closing else end]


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


def _without_escapes(text: bytes, quote: bytes) -> bytes:
    # The replacements take most of them, far faster than a pattern does.
    pieces = _ANY_ENTITY.split(text.replace(quote, b'"').replace(b"&#x2F;", b"/"))
    pieces[1::2] = map(_character, pieces[1::2])
    return b"".join(pieces)


@lru_cache(256)
def _character(entity: bytes) -> bytes:
    return html.unescape(entity.decode()).encode()


def _likely_entities(script: bytes, quote: bytes) -> dict[bytes, slice]:
    """Where each key stands with its value. Keys start with a capital, and fields seldom do."""
    key = re.escape(quote) + rb'([A-Z][^&"]{0,200})'
    first = re.match(rb"\s*\{\s*(" + key + rb")", script)
    later = list(re.finditer(rb"\}, ?(" + key + rb")", script))
    ends = [match.start() + 1 for match in later] + [script.rfind(b"}")]
    found = [(match, end) for match, end in zip([first, *later], ends, strict=True) if match]
    slices = {match[2]: slice(match.start(1), end) for match, end in found}
    # Of two with one name, one is only a field.
    return slices if len(slices) == len(found) else {}


class Apollo:
    """The page's Apollo cache. A fifth of it is used, so an entity is decoded when asked for."""

    def __init__(self, body: bytes) -> None:
        self._script = next(scripts(body, APOLLO), b"{}")
        first_quote = _FIRST_QUOTE.match(self._script)
        self._quote = first_quote[1] if first_quote else b'"'
        self._slices = _likely_entities(self._script, self._quote)
        self._decoded: Json = {}
        self._is_whole = False
        if not self._slices:
            self._decode_all()
            self._decoded = self._decoded or _assigned(body, ASSIGNED_APOLLO) or {}

    def entity(self, key: str) -> Any:
        if not (key in self._decoded or self._is_whole):
            self._decode_one(key)
            if key not in self._decoded:
                self._decode_all()
        return self._decoded.get(key)

    def _decode_one(self, key: str) -> None:
        if where := self._slices.get(key.encode()):
            # A slice that was cut in the wrong place is not JSON.
            with suppress(msgspec.DecodeError):
                self._decoded |= self._decode(b"{" + self._script[where] + b"}")

    def _decode_all(self) -> None:
        self._decoded, self._is_whole = self._decode(self._script), True

    def _decode(self, text: bytes) -> Json:
        entities: Json = load_json(_without_escapes(text, self._quote), Json)
        return entities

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
