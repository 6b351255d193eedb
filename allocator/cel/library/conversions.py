"""Conversions between CEL's standard types, with Go's syntax for numbers."""

import math
import re
from decimal import Decimal

from allocator.cel import cost
from allocator.cel.errors import EvaluationError
from allocator.cel.library.overload import function
from allocator.cel.values import Type, UInt, checked_int, checked_uint, kind_of
from allocator.model.booleans import GO_BOOLEANS

_DECIMAL = r"[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)(e[+-]?[0-9]+)?"
_HEXADECIMAL = r"[+-]?0x([0-9a-f]+(\.[0-9a-f]*)?|\.[0-9a-f]+)p[+-]?[0-9]+"
_ANY_CASE = re.IGNORECASE | re.ASCII


def conversion_error(text: str, kind: str) -> EvaluationError:
    return EvaluationError(f"type conversion error from 'string' to '{kind}': {text[:80]!r}")


def _parse_whole(text: str, kind: str) -> int:
    digits = text[1:] if kind == "int" and text.startswith(("+", "-")) else text
    if not (digits.isascii() and digits.isdigit()) or len(digits.lstrip("0")) > 20:
        raise conversion_error(text, kind)
    return int(digits[-20:]) * (-1 if text[0] == "-" else 1)


def _parse_double(text: str) -> float:
    if re.fullmatch("[+-]?inf(inity)?|nan", text, _ANY_CASE):
        return float(text)
    if re.fullmatch(_DECIMAL, text, _ANY_CASE) and math.isfinite(float(text)):
        return float(text)
    try:
        if re.fullmatch(_HEXADECIMAL, text, _ANY_CASE):
            return float.fromhex(text)
    except OverflowError:
        pass
    raise conversion_error(text, "double")


def _parse_bool(text: str) -> bool:
    if text not in GO_BOOLEANS:
        raise conversion_error(text, "bool")
    return GO_BOOLEANS[text]


def _double_to_int(number: float) -> int:
    if not -(2.0**63) < number < 2.0**63:
        raise EvaluationError("integer overflow")
    return int(number)


def _double_to_uint(number: float) -> UInt:
    if not 0 <= number < 2.0**64:
        raise EvaluationError("unsigned integer overflow")
    return UInt(number)


def double_text(number: float) -> str:
    """The shortest digits that read back, laid out as Go's %g does."""
    if not math.isfinite(number):
        return "NaN" if math.isnan(number) else "+Inf" if number > 0 else "-Inf"
    digits = Decimal(repr(number)).normalize()
    if -4 <= (exponent := digits.adjusted()) < 6:
        return f"{digits:f}"
    return f"{digits.scaleb(-exponent):f}e{exponent:+03d}"


def decode(data: bytes) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError:
        raise EvaluationError("invalid UTF-8 in bytes, cannot convert to string") from None


OVERLOADS = [
    *(function(kind, kind, lambda value: value) for kind in ("bool", "bytes", "double", "dyn", "int", "uint")),
    function("string", "string -> string", str),
    function("type", "dyn", lambda value: Type(kind_of(value))),
    function("bool", "string", _parse_bool),
    function("bytes", "string", str.encode, cost.scan),
    function("double", "int", float),
    function("double", "uint", float),
    function("double", "string", _parse_double, cost.scan),
    function("int", "uint", checked_int),
    function("int", "double", _double_to_int),
    function("int", "string", lambda text: checked_int(_parse_whole(text, "int")), cost.scan),
    function("uint", "int", checked_uint),
    function("uint", "double", _double_to_uint),
    function("uint", "string", lambda text: checked_uint(_parse_whole(text, "uint")), cost.scan),
    function("string", "bool -> string", lambda value: str(value).lower()),
    function("string", "int -> string", str),
    function("string", "uint -> string", str),
    function("string", "double -> string", double_text),
    function("string", "bytes -> string", decode, cost.scan),
]
