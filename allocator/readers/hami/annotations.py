"""The two ways in which HAMi spells an annotation's value: as JSON, and as a list with separators."""

from collections.abc import Mapping
from typing import TypeVar

import msgspec

from allocator.model.errors import InputError

T = TypeVar("T")


def items_in(text: str, separator: str = ",") -> list[str]:
    return [word for part in text.split(separator) if (word := part.strip())]


def decode(annotations: Mapping[str, str], key: str, kind: type[T]) -> T:
    """The annotation's JSON, or an empty `kind` if there is none."""
    try:
        return msgspec.json.decode(annotations[key], type=kind, strict=False) if annotations.get(key) else kind()
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(str(error), field=key) from None
