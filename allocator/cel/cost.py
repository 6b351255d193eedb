"""What evaluation costs, in Kubernetes' units.

Upstream shares lists where we copy them, and lets a few operations do more work than it charges for. Those are charged
by size here, and before they run, so that the limit bounds both time and memory.
"""

from allocator.cel.values import Map, Optional

COST_LIMIT = 1_000_000


class CostLimitError(Exception):
    """Ends the evaluation at once: unlike other failures, `||` and the like do not absorb it."""


def tenths(size: int) -> int:
    return (size + 9) // 10


def weight(value: object) -> int:
    """The cost of visiting all of a value."""
    if isinstance(value, str | bytes):
        return tenths(len(value)) or 1
    if isinstance(value, list):
        return sum(map(weight, value)) or 1
    if isinstance(value, Map):
        return sum(weight(key) + weight(item) for key, item in value.entries.items()) or 1
    return weight(value.value) if isinstance(value, Optional) else 1


def unit(*_: object) -> int:
    return 1


def scan(*arguments: object) -> int:
    return weight(arguments[0])


def scan_all(*arguments: object) -> int:
    return sum(map(weight, arguments))


def product(first: object, second: object, *_: object) -> int:
    return weight(first) * weight(second)


def comparison(left: object, right: object) -> int:
    if isinstance(left, str | bytes) and isinstance(right, str | bytes):
        return tenths(min(len(left), len(right)))
    return max(weight(left), weight(right))
