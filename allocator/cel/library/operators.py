"""CEL's operators and its few standard functions on strings and collections."""

import math
import operator
from collections.abc import Callable, Iterator
from itertools import permutations

from allocator.cel import cost
from allocator.cel.errors import EvaluationError
from allocator.cel.library.overload import Overload, function, method
from allocator.cel.values import (
    NOTHING,
    NUMBERS,
    Map,
    Optional,
    brief,
    checked_int,
    checked_uint,
    contains,
    equal,
    kind_of,
    no_overload,
)

_MAX_INCLUDES = 48
RELATIONS: dict[str, Callable[..., bool]] = {
    "_<_": operator.lt,
    "_<=_": operator.le,
    "_>_": operator.gt,
    "_>=_": operator.ge,
}


def _equals(left: object, right: object) -> bool:
    if (verdict := equal(left, right)) is None:
        raise no_overload("==", left, right)
    return verdict


def quotient(left: int, right: int) -> int:
    if not right:
        raise EvaluationError("division by zero")
    size = abs(left) // abs(right)
    return size if (left < 0) == (right < 0) else -size


def _remainder(left: int, right: int) -> int:
    if not right:
        raise EvaluationError("modulus by zero")
    times = quotient(left, right)
    return left - right * (checked_int(times) if right < 0 else times)


def _divide_doubles(left: float, right: float) -> float:
    return left / right if right else left * math.copysign(math.inf, right)


def _whole_arithmetic(name: str, exact: Callable[[int, int], int]) -> Iterator[Overload]:
    yield function(name, "int int", lambda left, right: checked_int(exact(left, right)))
    yield function(name, "uint uint", lambda left, right: checked_uint(exact(left, right)))


def _relation(name: str, holds: Callable[..., bool]) -> Iterator[Overload]:
    def between_doubles(left: float, right: float) -> bool:
        if math.isnan(left) or math.isnan(right):
            raise EvaluationError("NaN values cannot be ordered")
        return holds(float(left), float(right))

    for kind in ("int", "uint", "bool", "string", "bytes"):
        yield function(name, f"{kind} {kind} -> bool", holds, cost.comparison)
    yield function(name, "double double -> bool", between_doubles)
    for pair in permutations(("int", "uint", "double"), 2):
        yield function(name, f"{pair[0]} {pair[1]} -> bool", between_doubles if "double" in pair else holds)


def find(container: object, key: object) -> Optional:
    """`container[?key]`."""
    if isinstance(container, Optional):
        return find(container.value, key) if container.present else NOTHING
    if isinstance(container, Map):
        return container.find(key)
    if not isinstance(container, list):
        return NOTHING
    if not isinstance(key, int | float) or type(key) not in NUMBERS or key % 1:
        raise EvaluationError(f"unsupported index '{brief(key)}' of type {kind_of(key)} in list")
    return Optional(container[int(key)]) if 0 <= key < len(container) else NOTHING


def index(container: object, key: object) -> object:
    """`container[key]` or `container.key`. Past an optional, every step is optional."""
    found = find(container, key)
    if isinstance(container, Optional):
        return found
    if found.present:
        return found.value
    if isinstance(container, Map):
        raise container.missing(key)
    raise EvaluationError(f"{'index out of bounds' if isinstance(container, list) else 'no such key'}: {brief(key)}")


def _includes(attribute: object, wanted: object) -> bool:
    items = attribute if isinstance(attribute, list) else [attribute]
    if any(equal(item, wanted) for item in items[:_MAX_INCLUDES]):
        return True
    if len(items) > _MAX_INCLUDES:
        raise EvaluationError(f"'includes' function cannot be applied to lists longer than {_MAX_INCLUDES} values")
    return False


def _add_entries(target: Map, entries: Map) -> Map:
    """Changes `target`, which is always a macro's own accumulator."""
    for key, value in entries.items():
        _add_entry(target, key, value)
    return target


def _add_entry(target: Map, key: object, value: object) -> Map:
    if key in target:
        raise EvaluationError(f"insert failed: key {brief(key)} already exists")
    target.put(key, value)
    return target


OVERLOADS = [
    function("_==_", "dyn dyn", _equals, cost.comparison),
    function("_!=_", "dyn dyn", lambda left, right: not equal(left, right), cost.comparison),
    *(overload for name, holds in RELATIONS.items() for overload in _relation(name, holds)),
    function("!_", "bool", operator.not_),
    function("-_", "int", lambda number: checked_int(-number)),
    function("-_", "double", operator.neg),
    *_whole_arithmetic("_+_", operator.add),
    *_whole_arithmetic("_-_", operator.sub),
    *_whole_arithmetic("_*_", operator.mul),
    *_whole_arithmetic("_/_", quotient),
    *_whole_arithmetic("_%_", _remainder),
    function("_+_", "double double", operator.add),
    function("_-_", "double double", operator.sub),
    function("_*_", "double double", operator.mul),
    function("_/_", "double double", _divide_doubles),
    *(function("_+_", f"{kind} {kind}", operator.add, cost.scan_all) for kind in ("string", "bytes", "list")),
    function("_[_]", "dyn dyn", index),
    function("_[?_]", "dyn dyn", find),
    function("_?._", "dyn string", find),
    function("@in", "dyn list", lambda wanted, items: contains(items, wanted), lambda _, items: cost.weight(items)),
    function("@in", "dyn map", lambda key, entries: key in entries),
    function("cel.@mapInsert", "map dyn dyn", _add_entry, lambda _, *entry: cost.scan_all(*entry)),
    function("cel.@mapInsert", "map map", _add_entries, lambda _, entries: cost.weight(entries)),
    *(function("size", kind, len) for kind in ("string", "bytes", "list", "map")),
    method("contains", "string string", operator.contains, cost.product),
    method("startsWith", "string string", str.startswith, cost.scan),
    method("endsWith", "string string", str.endswith, cost.scan),
    method("includes", "dyn dyn -> bool", _includes, cost.scan),
]
