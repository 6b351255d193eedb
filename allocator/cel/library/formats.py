"""Kubernetes' library of named string formats."""

import re
from collections.abc import Callable
from datetime import date
from functools import partial

from allocator.cel import cost
from allocator.cel.library.overload import function, method, succeeds
from allocator.cel.library.urls import check_request_uri
from allocator.cel.values import NOTHING, Opaque, Optional

Validator = Callable[[str], list[str]]

_LABEL = "[a-z0-9](?:[-a-z0-9]*[a-z0-9])?"
_NAME = "[A-Za-z0-9](?:[-A-Za-z0-9_.]*[A-Za-z0-9])?"
_UUID = "(?i)[0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12}"
_BASE64 = "(?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=|[A-Za-z0-9+/]{4})"
_CLOCK = r"(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:.\d+)?(?:z|[+-]\d\d:\d\d)"


class Format(Opaque, frozen=True):
    KIND = "Format"
    name: str


def _fits(pattern: str, text: str) -> bool:
    return bool(re.fullmatch(pattern, text, re.ASCII))


def _name(what: str, pattern: str, longest: int, text: str) -> list[str]:
    too_long = [f"must be no more than {longest} characters"] if len(text.encode()) > longest else []
    return too_long + ([] if _fits(pattern, text) else [f"must be {what}"])


_label = partial(_name, "a lowercase RFC 1123 label", _LABEL, 63)
_subdomain = partial(_name, "a lowercase RFC 1123 subdomain", rf"{_LABEL}(?:\.{_LABEL})*", 253)
_dns1035_label = partial(_name, "a DNS-1035 label", f"(?=[a-z]){_LABEL}", 63)


def _prefix_of(validate: Validator) -> Validator:
    """A prefix may end in a dash, which upstream hides by overwriting the last two characters."""
    return lambda text: validate(f"{text[:-2]}a" if len(text) > 1 and text.endswith("-") else text)


def _qualified_name(text: str) -> list[str]:
    *prefixes, name = text.split("/", 2)
    if len(prefixes) > 1:
        return ["must be a name with at most one prefix"]
    problems = [f"prefix part {problem}" for prefix in prefixes for problem in _subdomain(prefix)]
    problems += [] if name else ["name part must be non-empty"]
    return problems + [f"name part {problem}" for problem in _name("a qualified name", _NAME, 63, name)]


def _is_date(text: str) -> bool:
    if not _fits(r"\d{4}-\d\d-\d\d", text):
        return False
    try:
        date(int(text[:4]) or 400, int(text[5:7]), int(text[8:]))  # Go has a year 0, and it is a leap year.
    except ValueError:
        return False
    return True


def _is_datetime(text: str) -> bool:
    day, *rest = text.lower().split("t", 2)
    return bool(rest) and _is_date(day) and _fits(_CLOCK, rest[0])


def _requiring(holds: Callable[[str], bool], problem: str) -> Validator:
    return lambda text: [] if holds(text) else [problem]


VALIDATORS: dict[str, Validator] = {
    "dns1123Label": _label,
    "dns1123Subdomain": _subdomain,
    "dns1035Label": _dns1035_label,
    "dns1123LabelPrefix": _prefix_of(_label),
    "dns1123SubdomainPrefix": _prefix_of(_subdomain),
    "dns1035LabelPrefix": _prefix_of(_dns1035_label),
    "qualifiedName": _qualified_name,
    "labelValue": partial(_name, "a label value", f"(?:{_NAME})?", 63),
    "uri": _requiring(succeeds(check_request_uri), "invalid URI for request"),
    "uuid": _requiring(partial(_fits, _UUID), "does not match the UUID format"),
    "byte": _requiring(partial(_fits, _BASE64), "invalid base64"),
    "date": _requiring(_is_date, "invalid date"),
    "datetime": _requiring(_is_datetime, "invalid datetime"),
}


def _validate(named: Format, text: str) -> Optional:
    problems = VALIDATORS[named.name](text)
    return Optional(problems) if problems else NOTHING


def _named(name: str) -> Optional:
    return Optional(Format(name)) if name in VALIDATORS else NOTHING


OVERLOADS = [
    *(function(f"format.{name}", "-> Format", partial(Format, name)) for name in VALIDATORS),
    function("format.named", "string -> optional_type<Format>", _named),
    method(
        "validate", "Format string -> optional_type<list<string>>", _validate, lambda _, text: 10 * cost.weight(text)
    ),
]
