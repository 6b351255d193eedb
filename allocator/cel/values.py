"""CEL's values in Python, and their equality.

`bool`, `int`, `float`, `str`, `bytes`, `list` and `None` stand for themselves. The rest are here or with their library.
"""

from collections.abc import Iterator
from enum import Enum
from typing import ClassVar

from msgspec import Struct

from allocator.cel.errors import EvaluationError

MIN_INT, MAX_INT, MAX_UINT = -(2**63), 2**63 - 1, 2**64 - 1


class UInt(int):
    __slots__ = ()


class Opaque(Struct, frozen=True):
    """A value of a library's own type."""

    KIND: ClassVar[str]

    def equals(self, other: object) -> bool | None:
        """None where Kubernetes' types refuse to be compared with another type."""
        return self == other if type(other) is type(self) else None


class Type(Opaque, frozen=True):
    KIND = "type"
    name: str

    def equals(self, other: object) -> bool:
        return self == other


class Optional(Opaque, frozen=True):
    KIND = "optional_type"
    value: object = None
    present: bool = True

    def equals(self, other: object) -> bool | None:
        if not isinstance(other, Optional) or self.present != other.present:
            return False
        return equal(self.value, other.value)


NOTHING = Optional(present=False)


class _BoolKey(Enum):
    """Python would confuse the keys `true` and `1`."""

    FALSE = False
    TRUE = True


def _stored(key: object) -> object:
    if isinstance(key, bool):
        return _BoolKey(key)
    if isinstance(key, list | Map | Optional):
        raise EvaluationError(f"unsupported key type: {kind_of(key)}")
    return key


class Map:
    __slots__ = ("entries",)

    def __init__(self, entries: dict[object, object]) -> None:
        self.entries = entries

    def __len__(self) -> int:
        return len(self.entries)

    def __contains__(self, key: object) -> bool:
        return not isinstance(key, list | Map | Optional) and _stored(key) in self.entries

    def items(self) -> Iterator[tuple[object, object]]:
        return ((key.value if isinstance(key, _BoolKey) else key, value) for key, value in self.entries.items())

    def find(self, key: object) -> Optional:
        return Optional(self.entries[_stored(key)]) if key in self else NOTHING

    def put(self, key: object, value: object) -> None:
        self.entries[_stored(key)] = value

    def missing(self, key: object) -> EvaluationError:
        return EvaluationError(f"no such key: {brief(key)}")


_KINDS: dict[type, str] = {
    bool: "bool",
    int: "int",
    UInt: "uint",
    float: "double",
    str: "string",
    bytes: "bytes",
    list: "list",
    type(None): "null_type",
}
NUMBERS = frozenset({int, UInt, float})


def kind_of(value: object) -> str:
    return _KINDS.get(type(value)) or (value.KIND if isinstance(value, Opaque) else "map")


def brief(value: object) -> str:
    """A value as an error message shows it."""
    return str(value)[:80] if isinstance(value, str | int | float) else kind_of(value)


def no_overload(function: str, *arguments: object) -> EvaluationError:
    return EvaluationError(f"no such overload: {function.strip('_@')}({', '.join(map(kind_of, arguments))})")


def as_signed(bits: int) -> int:
    return (bits ^ 2**63) - 2**63


def checked_int(number: int) -> int:
    if not MIN_INT <= number <= MAX_INT:
        raise EvaluationError("integer overflow")
    return int(number)


def checked_uint(number: int) -> UInt:
    if not 0 <= number <= MAX_UINT:
        raise EvaluationError("unsigned integer overflow")
    return UInt(number)


def equal(left: object, right: object) -> bool | None:
    """None if the two cannot be compared, which is an error for `==` alone."""
    if left is None or right is None:
        return left is right
    if isinstance(left, Opaque):
        return left.equals(right)
    if isinstance(left, list):
        return isinstance(right, list) and len(left) == len(right) and False not in map(equal, left, right)
    if isinstance(left, Map):
        return isinstance(right, Map) and len(left) == len(right) and _same_entries(left, right)
    if type(left) is type(right):
        return left == right
    if isinstance(left, int | float) and isinstance(right, int | float) and {type(left), type(right)} <= NUMBERS:
        return float(left) == float(right) if float in (type(left), type(right)) else left == right
    return False


def _same_entries(left: Map, right: Map) -> bool:
    theirs = right.entries
    return all(key in theirs and equal(value, theirs[key]) is not False for key, value in left.entries.items())


def contains(items: list[object], wanted: object) -> bool:
    return any(equal(wanted, item) for item in items)
