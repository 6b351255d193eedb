"""Kubernetes' list library, and CEL's extensions for lists and sets."""

from collections.abc import Iterable
from functools import cmp_to_key, partial, reduce
from itertools import pairwise

from allocator.cel import cost
from allocator.cel.errors import EvaluationError
from allocator.cel.library import complete
from allocator.cel.library.overload import function, method
from allocator.cel.library.times import Duration
from allocator.cel.values import Type, UInt, contains, equal, kind_of, no_overload

_ZEROS = {"int": 0, "uint": UInt(0), "double": 0.0, "duration": Duration(0)}
_ORDERED = (*_ZEROS, "bool", "timestamp", "string", "bytes")


def _apply(operator: str, left: object, right: object) -> object:
    return complete().resolve(operator, [left, right]).run(left, right)


def _precedes(left: object, right: object) -> bool:
    """Upstream ignores a pair that cannot be compared."""
    try:
        return bool(_apply("_<_", left, right))
    except EvaluationError:
        return False


def _ordered(name: str, items: list[object]) -> list[object]:
    if any(kind_of(item) not in _ORDERED for item in items):
        raise no_overload(name, items)
    return items


def _is_sorted(items: list[object]) -> bool:
    return not any(_precedes(second, first) for first, second in pairwise(_ordered("isSorted", items)))


def _extreme(name: str, items: list[object]) -> object:
    if not items:
        raise EvaluationError(f"{name} called on empty list")
    best = items[0]
    for item in _ordered(name, items):
        if _precedes(item, best) if name == "min" else _precedes(best, item):
            best = item
    return best


def _sum(items: list[object], static_type: Type | None = None) -> object:
    kind = kind_of(items[0]) if items else static_type.name if static_type else "int"
    if items and kind not in _ZEROS:
        raise no_overload("sum", items)
    return reduce(partial(_apply, "_+_"), items, _ZEROS.get(kind, 0))


def _position(items: Iterable[tuple[int, object]], wanted: object) -> int:
    return next((position for position, item in items if equal(item, wanted)), -1)


def _slice(items: list[object], start: int, end: int) -> list[object]:
    if not 0 <= start <= end <= len(items):
        raise EvaluationError(f"cannot slice({start}, {end}), list is length {len(items)}")
    return items[start:end]


def _flatten(items: list[object], depth: int = 1) -> list[object]:
    if depth < 0:
        raise EvaluationError("level must be non-negative")
    return [
        leaf for item in items for leaf in (_flatten(item, depth - 1) if depth and isinstance(item, list) else (item,))
    ]


def _sort_by(items: list[object], keys: list[object]) -> list[object]:
    if len(set(map(kind_of, _ordered("sort", keys)))) > 1:
        raise EvaluationError("list elements must have the same type")

    def compare(left: int, right: int) -> int:
        return -_precedes(keys[left], keys[right])

    return [items[position] for position in sorted(range(len(items)), key=cmp_to_key(compare))]


def _distinct(items: list[object]) -> list[object]:
    kept: list[object] = []
    for item in items:
        if not contains(kept, item):
            kept.append(item)
    return kept


def _covers(items: list[object], wanted: list[object]) -> bool:
    return all(contains(items, item) for item in wanted)


def _pairs_cost(items: list[object]) -> int:
    return 2 * len(items) * cost.weight(items) + 11


OVERLOADS = [
    *(method("isSorted", f"list<{kind}> -> bool", _is_sorted, cost.scan) for kind in _ORDERED),
    *(
        method(name, f"list<{kind}> -> {kind}", partial(_extreme, name), cost.scan)
        for name in ("min", "max")
        for kind in _ORDERED
    ),
    *(method("sum", f"list<{kind}> -> {kind}", _sum, cost.scan) for kind in _ZEROS),
    method("sum", "list type", _sum, cost.scan),
    method("indexOf", "list<~T> ~T -> int", lambda items, item: _position(enumerate(items), item), cost.scan),
    method(
        "lastIndexOf",
        "list<~T> ~T -> int",
        lambda items, item: _position(reversed(list(enumerate(items))), item),
        cost.scan,
    ),
    method("slice", "list int int", _slice, lambda items, start, end: min(max(end - start, 0), len(items)) + 11),
    method("flatten", "list", _flatten, cost.scan),
    method("flatten", "list int", _flatten, cost.scan),
    method("reverse", "list", lambda items: items[::-1], lambda items: len(items) + 11),
    method("distinct", "list", _distinct, _pairs_cost),
    method("sort", "list", lambda items: _sort_by(items, items), _pairs_cost),
    method("@sortByAssociatedKeys", "list list", _sort_by, lambda _, keys: _pairs_cost(keys)),
    function("lists.range", "int", lambda count: list(range(count)), lambda count: max(count, 0) + 11),
    function("sets.contains", "list list", _covers, cost.product),
    function(
        "sets.intersects", "list list", lambda one, other: any(contains(other, item) for item in one), cost.product
    ),
    function(
        "sets.equivalent",
        "list list",
        lambda one, other: _covers(one, other) and _covers(other, one),
        lambda one, other: 2 * cost.product(one, other),
    ),
]
