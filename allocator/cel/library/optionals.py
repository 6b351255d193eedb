"""Optional values. `or` and `orValue` skip their argument, so they are with the other lazy forms in the compiler."""

from allocator.cel import cost
from allocator.cel.errors import EvaluationError
from allocator.cel.library.overload import function, method
from allocator.cel.values import NOTHING, Optional, no_overload


def _value(optional: Optional) -> object:
    if not optional.present:
        raise EvaluationError("optional.none() dereference")
    return optional.value


def _unwrap(items: list[object]) -> list[object]:
    optionals = [item for item in items if isinstance(item, Optional)]
    if len(optionals) < len(items):
        raise no_overload("unwrap", items)
    return [item.value for item in optionals if item.present]


OVERLOADS = [
    function("optional.of", "dyn", Optional),
    function("optional.ofNonZeroValue", "dyn", lambda value: Optional(value) if value else NOTHING),
    function("optional.none", "", lambda: NOTHING),
    method("hasValue", "optional_type", lambda optional: optional.present),
    method("value", "optional_type", _value),
    method("first", "list", lambda items: Optional(items[0]) if items else NOTHING),
    method("last", "list", lambda items: Optional(items[-1]) if items else NOTHING),
    function("optional.unwrap", "list<optional_type<~T>> -> list<~T>", _unwrap, cost.scan),
    method("unwrapOpt", "list<optional_type<~T>> -> list<~T>", _unwrap, cost.scan),
]
