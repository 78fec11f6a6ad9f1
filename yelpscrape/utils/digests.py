"""Short digests of JSON values."""

from hashlib import blake2b

from msgspec import json


def _plain(value: object) -> object:
    # MongoDB returns large numbers as a subclass of int, and may hold types that JSON lacks.
    return int(value) if isinstance(value, int) else repr(value)


_encode = json.Encoder(enc_hook=_plain).encode
_encode_sorted = json.Encoder(enc_hook=_plain, order="sorted").encode


def digest(value: object) -> str:
    return blake2b(_encode(value), digest_size=8).hexdigest()


def canonical_digest(value: object) -> str:
    """The same whatever the order of keys, or of a struct's fields."""
    return blake2b(_encode_sorted(value), digest_size=8).hexdigest()
