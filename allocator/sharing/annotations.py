"""The formats of HAMi's annotations. What is malformed raises an InputError that names the annotation."""

from collections.abc import Mapping
from typing import TypeVar

import msgspec

from allocator.model.base import Value
from allocator.model.errors import InputError
from allocator.sharing.cards import MAX_AMOUNT, Card, Placement

MAX_CARDS = 256
T = TypeVar("T")


class MigAllocation(Value, frozen=True):
    card: str = msgspec.field(name="gpuUUID")
    profile: str = ""
    placement: Placement = Placement()


def decode(annotations: Mapping[str, str], key: str, kind: type[T], default: T) -> T:
    if not annotations.get(key):
        return default
    try:
        return msgspec.json.decode(annotations[key], type=kind, strict=False)
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(str(error), field=key) from None


def listed(text: str, separator: str = ",") -> list[str]:
    return [word for part in text.split(separator) if (word := part.strip())]


def is_true(text: str | None) -> bool:
    return text in ("1", "t", "T", "true", "True", "TRUE")


def registered_cards(annotations: Mapping[str, str], key: str) -> list[Card]:
    """Cards in either the JSON or the comma form."""
    text = annotations.get(key, "")
    if text.lstrip().startswith(("[", "{")):
        return decode(annotations, key, list[Card], [])
    return [_comma_card(entry, key) for entry in listed(text, ":")]


def _comma_card(entry: str, key: str) -> Card:
    names = ("id", "count", "devmem", "devcore", "type", "numa", "health", "index", "mode")
    fields = entry.split(",")
    if len(fields) not in (7, 9):
        raise InputError(f"a card has {len(fields)} fields, not 7 or 9", field=key)
    try:
        return msgspec.convert({"mode": "hami-core"} | dict(zip(names, fields, strict=False)), Card, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(str(error), field=key) from None


def allocations(annotations: Mapping[str, str], key: str) -> list[list[tuple[str, int, int]]]:
    """For each container, the id, memory and cores of each card."""
    containers = annotations[key].strip().removesuffix(";").split(";")
    return [[_allocation(entry, key) for entry in listed(container, ":")] for container in containers]


def _allocation(entry: str, key: str) -> tuple[str, int, int]:
    try:
        card, _, memory, cores, *_ = entry.split(",")
        if 0 <= int(memory) <= MAX_AMOUNT and 0 <= int(cores) <= MAX_AMOUNT:
            return card.partition("[")[0], int(memory), int(cores)  # Older releases put a MIG slot in brackets.
    except ValueError:
        pass
    raise InputError(f"{entry[:80]!r} is not id,type,memory,cores", field=key)
