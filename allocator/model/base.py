"""The base of all typed values, and their JSON form."""

from operator import attrgetter
from typing import Any, TypeVar

import msgspec

from allocator.model.quantity import Quantity, parse_quantity

T = TypeVar("T")


class Value(msgspec.Struct, frozen=True, rename="camel", omit_defaults=True, gc=False):
    """An immutable value spelled in camelCase outside Python.

    Decoding drops every field that is not declared, so these classes are also the allow-list of what gets stored.
    """


def decode_hook(kind: type, raw: object) -> Quantity:
    if kind is not Quantity:
        raise NotImplementedError(kind)
    if isinstance(raw, bool) or not isinstance(raw, str | int | float):
        raise TypeError("expected a quantity such as 2, 500m or 40Gi")
    return parse_quantity(str(raw).strip())


_encoder = msgspec.json.Encoder(enc_hook=attrgetter("text"))  # Quantity is the one type that msgspec does not know.


def to_json(value: object) -> bytes:
    return _encoder.encode(value)


def to_plain(value: object) -> Any:
    """The same as dicts, lists and scalars."""
    return msgspec.json.decode(to_json(value))


def from_json(data: bytes | str | msgspec.Raw, kind: type[T]) -> T:
    return msgspec.json.decode(data, type=kind, dec_hook=decode_hook)


def from_plain(plain: object, kind: type[T]) -> T:
    return msgspec.convert(plain, kind, dec_hook=decode_hook)
