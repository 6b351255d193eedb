"""Kubernetes' quantity library."""

import re
from functools import lru_cache

from allocator.cel import cost
from allocator.cel.errors import EvaluationError
from allocator.cel.library.overload import function, method, ordering_methods, succeeds
from allocator.cel.values import MAX_INT, MIN_INT, Opaque
from allocator.model.errors import InputError
from allocator.model.quantity import UNIT, parse_quantity

_PARTS = re.compile(r"([+-]?)([0-9]*)\.?([0-9]*)(.*)", re.DOTALL)


class Amount(Opaque, frozen=True):
    """A quantity, with the two accidents of its Go representation that selectors can observe."""

    KIND = "Quantity"
    nanos: int
    scale: int | None  # The power of ten that Go keeps beside an int64; None where it needs a big decimal.
    computed: bool = False  # Kubernetes fails on a sum or difference to the right of `==`.

    def equals(self, other: object) -> bool | None:
        return self.nanos == other.nanos if isinstance(other, Amount) and not other.computed else None


def _scale(whole: str, fraction: str, suffix: str) -> int | None:
    digits = len(whole.lstrip("0")) or 1
    if suffix.endswith("i"):
        return 0 if not fraction and digits + 3 * ("KMGTPE".index(suffix[0]) + 1) < 15 else None
    exponent = int(suffix[1:]) if len(suffix) > 1 else 3 * ("num kMGTPE".index(suffix or " ") - 3)
    scale = exponent - len(fraction)
    return scale if digits + len(fraction) <= 18 and scale >= -9 else None


@lru_cache(maxsize=1024)
def _parse(sign: str, whole: str, fraction: str, suffix: str) -> Amount:
    nanos = parse_quantity(f"{sign}{whole or 0}.{fraction}{suffix}").nanos
    return Amount(nanos, _scale(whole, fraction, suffix))


def parse_amount(text: str) -> Amount:
    parts = _PARTS.fullmatch(text)
    try:
        if text and parts:
            return _parse(*parts.groups())
    except InputError:
        pass
    raise EvaluationError(f"{text[:80]!r} is not a quantity such as 2, 500m or 40Gi")


def _sum(left: Amount, right: Amount, sign: int) -> Amount:
    nanos = left.nanos + sign * right.nanos
    if left.scale is None or right.scale is None:
        return Amount(nanos, None, computed=True)
    scale = left.scale if not right.nanos else right.scale if not left.nanos else min(left.scale, right.scale)
    fits = all(MIN_INT <= each // 10 ** (scale + 9) <= MAX_INT for each in (nanos, left.nanos, right.nanos))
    return Amount(nanos, scale if fits else None, computed=True)


def _as_integer(amount: Amount) -> int:
    if amount.scale is None or amount.scale < 0 or not MIN_INT <= amount.nanos // UNIT <= MAX_INT:
        raise EvaluationError("cannot convert value to integer")
    return amount.nanos // UNIT


def _as_float(amount: Amount) -> float:
    scale = -9 if amount.scale is None else amount.scale
    return float(amount.nanos // 10 ** (scale + 9)) * float(f"1e{scale}")


def _sign(number: int) -> int:
    return (number > 0) - (number < 0)


OVERLOADS = [
    function("quantity", "string -> Quantity", parse_amount, cost.scan),
    function("isQuantity", "string -> bool", succeeds(parse_amount), cost.scan),
    function("sign", "Quantity -> int", lambda amount: _sign(amount.nanos)),
    *ordering_methods("Quantity", lambda left, right: _sign(left.nanos - right.nanos)),
    method("asInteger", "Quantity -> int", _as_integer),
    method("isInteger", "Quantity -> bool", succeeds(_as_integer)),
    method("asApproximateFloat", "Quantity -> double", _as_float),
    method("add", "Quantity Quantity -> Quantity", lambda left, right: _sum(left, right, 1)),
    method("sub", "Quantity Quantity -> Quantity", lambda left, right: _sum(left, right, -1)),
    method("add", "Quantity int -> Quantity", lambda left, right: _sum(left, Amount(right * UNIT, 0), 1)),
    method("sub", "Quantity int -> Quantity", lambda left, right: _sum(left, Amount(right * UNIT, 0), -1)),
]
