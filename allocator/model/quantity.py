"""Kubernetes quantities, exact to the nano unit."""

import math
import re
from dataclasses import FrozenInstanceError
from fractions import Fraction
from functools import cached_property, lru_cache, total_ordering

from allocator.model.errors import InputError

UNIT = 10**9  # Nano units in one whole unit.
_MAX_BINARY = (2**63 - 1) * UNIT
_MAX_EXPONENT = 100
_DECIMAL = {suffix: 1000**power for power, suffix in enumerate(["n", "u", "m", "", *"kMGTPE"])}  # In nano units.
_BINARY = {f"{prefix}i": UNIT * 1024**power for power, prefix in enumerate("KMGTPE", 1)}
_SYNTAX = re.compile(
    r"([+-]?(?:[0-9]{1,99}\.?[0-9]{0,99}|\.[0-9]{1,99}))(?:[eE]([+-]?[0-9]{1,9})|([KMGTPE]i|[numkMGTPE]?))"
)


@total_ordering
class Quantity:
    """An amount that compares by value and prints in Kubernetes' canonical spelling."""

    nanos: int
    binary: bool

    def __init__(self, nanos: int, binary: bool = False) -> None:
        # Not a dataclass, which msgspec would encode field by field.
        object.__setattr__(self, "nanos", nanos)
        object.__setattr__(self, "binary", binary)

    def __setattr__(self, name: str, value: object) -> None:
        raise FrozenInstanceError(name)  # Parsed quantities are cached and shared.

    @cached_property
    def text(self) -> str:
        """In the largest unit that divides it."""
        if not self.nanos:
            return "0"
        units = _DECIMAL | _BINARY if self.binary else _DECIMAL
        suffix = next(suffix for suffix in reversed(units) if self.nanos % units[suffix] == 0)
        return f"{self.nanos // units[suffix]}{suffix}"

    @property
    def value(self) -> int:
        """Whole units, rounded up."""
        return -(-self.nanos // UNIT)

    @property
    def millis(self) -> int:
        """Thousandths, rounded up."""
        return -(-self.nanos // 10**6)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Quantity) and self.nanos == other.nanos

    def __lt__(self, other: "Quantity") -> bool:
        return self.nanos < other.nanos

    def __hash__(self) -> int:
        return hash(self.nanos)

    def __repr__(self) -> str:
        return f"Quantity({self})"

    def __str__(self) -> str:
        return self.text


@lru_cache(maxsize=4096)
def parse_quantity(text: str) -> Quantity:
    parts = _SYNTAX.fullmatch(text)
    if parts is None:
        raise InputError(f"{text[:40]!r} is not a quantity such as 2, 500m or 40Gi")
    number, exponent, suffix = parts.groups()
    if exponent and abs(int(exponent)) > _MAX_EXPONENT:
        raise InputError(f"the exponent of {text[:40]!r} is beyond the limit of {_MAX_EXPONENT}")
    scale = UNIT * Fraction(10) ** int(exponent) if exponent else _BINARY.get(suffix) or _DECIMAL[suffix]
    exact = Fraction(number) * scale
    binary = suffix in _BINARY
    size = min(math.ceil(abs(exact)), _MAX_BINARY) if binary else math.ceil(abs(exact))
    return Quantity(-size if exact < 0 else size, binary)
