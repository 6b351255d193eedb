"""`"%s".format([...])`, as version 2 of CEL's strings extension does it in the en_US locale."""

import math
import re

from allocator.cel import cost
from allocator.cel.errors import EvaluationError
from allocator.cel.library.conversions import decode, double_text
from allocator.cel.library.overload import method
from allocator.cel.library.strings import ESCAPES
from allocator.cel.syntax import Collection, Node, children
from allocator.cel.values import Map, Type, kind_of

_CLAUSE = r"%%|%(?:\.([0-9]*))?(.?)"
_WHOLE = ("int", "uint")
_ACCEPTED = {
    "s": (*_WHOLE, "double", "bool", "string", "bytes", "list", "map", "timestamp", "duration", "type", "null_type"),
    "d": _WHOLE,
    "o": _WHOLE,
    "b": (*_WHOLE, "bool"),
    **dict.fromkeys("xX", (*_WHOLE, "string", "bytes")),
    **dict.fromkeys("fe", ("double", "string")),
}
_NOT_FINITE = {"NaN": "NaN", "Infinity": "\u221e", "+Inf": "\u221e", "-Infinity": "-\u221e", "-Inf": "-\u221e"}
_SUPERSCRIPTS = str.maketrans("-0123456789", "\u207b\u2070\u00b9\u00b2\u00b3\u2074\u2075\u2076\u2077\u2078\u2079", "+")


def _clauses(template: str) -> list[re.Match[str]]:
    clauses = [clause for clause in re.finditer(_CLAUSE, template, re.DOTALL) if clause[0] != "%%"]
    for clause in clauses:
        if clause[2] not in _ACCEPTED or clause[1] == "" or len(clause[1] or "") > 3:
            raise EvaluationError(f"could not parse formatting clause {clause[0][:20]!r}")
    return clauses


def _check_kind(verb: str, kind: str) -> None:
    if kind not in _ACCEPTED[verb]:
        raise EvaluationError(f"error during formatting: %{verb} cannot be used on {kind}")


def _check_node(verb: str, node: Node) -> None:
    if node.type != "dyn":
        _check_kind(verb, node.type.partition("(")[0])
    if isinstance(node, Collection):
        for child in children(node):
            _check_node(verb, child)


def check_template(template: str, values: Collection) -> None:
    """Upstream checks a literal template against a literal list when it compiles."""
    clauses = _clauses(template)
    if len(clauses) != len(values.entries):
        raise EvaluationError(f"the format has {len(clauses)} clauses but {len(values.entries)} values")
    for clause, entry in zip(clauses, values.entries, strict=True):
        _check_node(clause[2], entry.value)


def _escaped(character: str) -> str:
    if (code := ord(character)) in ESCAPES or character.isprintable():
        return ESCAPES.get(code, character)
    return f"\\x{code:02x}" if code < 0x80 else f"\\u{code:04x}" if code < 0x10000 else f"\\U{code:08x}"


def _as_member(value: object) -> str:
    """Inside a list or map, values are written as CEL source."""
    if isinstance(value, str | bytes):
        return f'{"b" * isinstance(value, bytes)}"{"".join(map(_escaped, _as_text(value)))}"'
    if isinstance(value, float):
        return f"{value:.6f}" if math.isfinite(value) else f'"{double_text(value)}"'
    kind = kind_of(value)
    return f'{kind}("{value}")' if kind in ("timestamp", "duration") else _as_text(value)


def _as_text(value: object) -> str:
    _check_kind("s", kind_of(value))
    match value:
        case None:
            return "null"
        case bool():
            return str(value).lower()
        case float():
            return double_text(value)
        case bytes():
            return decode(value)
        case Type():
            return f"google.protobuf.{value.name.title()}" if value.name in ("timestamp", "duration") else value.name
        case list():
            return f"[{', '.join(map(_as_member, value))}]"
        case Map():
            pairs = sorted((_as_member(key), _as_member(item)) for key, item in value.items())
            return "{" + ", ".join(f"{key}:{item}" for key, item in pairs) + "}"
    return str(value)


def _as_decimal(verb: str, precision: int, value: object) -> str:
    if not isinstance(value, float) or not math.isfinite(value):
        if (name := _as_text(value)) not in _NOT_FINITE:
            raise EvaluationError(f"error during formatting: %{verb} cannot be used on string")
        return _NOT_FINITE[name]
    if verb == "f":
        return f"{value:,.{precision}f}"
    digits, exponent = f"{value:e}".split("e")  # Upstream takes the precision of %e for a width.
    return f"{digits}\u202f\u00d7\u202f10{exponent.translate(_SUPERSCRIPTS)}".rjust(precision)


def _render(clause: re.Match[str], value: object) -> str:
    verb = clause[2]
    _check_kind(verb, kind_of(value))
    if verb == "s":
        return _as_text(value)
    if verb in "fe":
        return _as_decimal(verb, int(clause[1] or 6), value)
    if isinstance(value, str | bytes):
        digits = (value.encode() if isinstance(value, str) else value).hex()
        return digits.upper() if verb == "X" else digits
    return format(value, verb)


def _interpolate(template: str, values: list[object]) -> str:
    if len(_clauses(template)) > len(values):
        raise EvaluationError(f"index {len(values)} out of range")
    rest = iter(values)
    return re.sub(_CLAUSE, lambda clause: "%" if clause[0] == "%%" else _render(clause, next(rest)), template)


def _cost(template: str, values: list[object]) -> int:
    return cost.weight(template) + 10 * template.count("%") + 3 * cost.weight(values)


OVERLOADS = [method("format", "string list<dyn> -> string", _interpolate, _cost)]
