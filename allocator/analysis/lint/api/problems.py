"""The kinds of rule that fields of every object are held to."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple, TypeVar

from allocator.cel.library.formats import VALIDATORS
from allocator.model.meta import KubernetesObject

T = TypeVar("T")
LIMIT, NAME, VALUE, DUPLICATE = "limit_exceeded", "invalid_name", "invalid_value", "duplicate_name"
_IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,31}")


class Problem(NamedTuple):
    code: str
    field: str
    rule: str  # Such as "the limit is 128".
    found: str = ""  # Such as "has 512 devices".


Problems = Iterator[Problem]


class Format:
    """A form that a name must have."""

    def __init__(self, rule: str, accepts: Callable[[str], object]) -> None:
        self._rule = rule
        self.accepts = accepts
        self.check = lru_cache(maxsize=4096)(self._check)  # Most names recur on every node.

    def _check(self, field: str, text: str) -> tuple[Problem, ...]:
        return () if self.accepts(text) else (Problem(NAME, field, f"it must be {self._rule}", f"is {quoted(text)}"),)


def _named(rule: str, name: str) -> Format:
    return Format(rule, lambda text: not VALIDATORS[name](text))


def _is_attribute_name(text: str) -> bool:
    domain, slash, name = text.rpartition("/")
    return bool(_IDENTIFIER.fullmatch(name) and (not slash or DRIVER.accepts(domain)))


_ENDS = "with a letter or digit at each end"
LABEL = _named(f"up to 63 lower-case letters, digits and '-', {_ENDS}", "dns1123Label")
SUBDOMAIN = _named(f"up to 253 lower-case letters, digits, '-' and '.', {_ENDS} of each part", "dns1123Subdomain")
LABEL_KEY = _named(f"an optional 'domain/' and up to 63 letters, digits, '-', '_' and '.', {_ENDS}", "qualifiedName")
LABEL_VALUE = _named(f"up to 63 letters, digits, '-', '_' and '.', {_ENDS}", "labelValue")
DRIVER = Format("a DNS name of up to 63 characters", lambda text: len(text) <= 63 and SUBDOMAIN.accepts(text.lower()))
POOL = Format(
    "lower-case DNS names joined by '/', up to 253 characters in all",
    lambda text: len(text) <= 253 and all(map(SUBDOMAIN.accepts, text.split("/"))),
)
_IDENTIFIER_RULE = "up to 32 letters, digits and '_' that start with no digit"
ATTRIBUTE = Format(f"an optional 'domain/' and {_IDENTIFIER_RULE}", _is_attribute_name)
FULL_ATTRIBUTE = Format(f"'domain/' and {_IDENTIFIER_RULE}", lambda text: "/" in text and _is_attribute_name(text))


def quoted(text: str) -> str:
    return repr(text if len(text) <= 80 else f"{text[:77]}...")


def under(field: str, problems: Iterable[Problem]) -> list[Problem]:
    """The problems of a part, with the part's path put before their fields."""
    return [each._replace(field=f"{field}.{each.field}" if each.field else field) for each in problems]


def at_most(field: str, size: int, limit: int, what: str = "entries") -> list[Problem]:
    return [Problem(LIMIT, field, f"the limit is {limit:,}", f"has {size:,} {what}")] if size > limit else []


def unique(field: str, names: Collection[Hashable]) -> list[Problem]:
    if len(set(names)) == len(names):
        return []
    repeated = [name for name, count in Counter(names).items() if count > 1]
    return [Problem(DUPLICATE, field, "each may appear once", f"repeats {quoted(str(name))}") for name in repeated]


def entries(field: str, items: Collection[T], limit: int | None, check: Callable[[T], Iterable[Problem]]) -> Problems:
    """The problems of a list's length and of each of its entries."""
    if limit is not None:
        yield from at_most(field, len(items), limit)
    for index, item in enumerate(items):
        if found := list(check(item)):
            yield from under(f"{field}[{index}]", found)


def once_each(check: Callable[[T], Iterable[Problem]]) -> Callable[[T], list[Problem]]:
    """`check`, run once for each object: readers share equal parts. Those must outlive the function returned."""
    known: dict[int, list[Problem]] = {}

    def checked(part: T) -> list[Problem]:
        if (found := known.get(id(part))) is None:
            found = known[id(part)] = list(check(part))
        return found

    return checked


def metadata_problems(item: KubernetesObject) -> Problems:
    metadata = item.metadata
    yield from SUBDOMAIN.check("metadata.name", metadata.name)
    if item.NAMESPACED:
        yield from LABEL.check("metadata.namespace", item.namespace)
    for key, value in metadata.labels.items():
        yield from LABEL_KEY.check("metadata.labels", key)
        yield from LABEL_VALUE.check(f"metadata.labels[{key[:80]}]", value)
