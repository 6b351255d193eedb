"""JSON and YAML files as a series of JSON documents, and those as typed values."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

import msgspec
from msgspec import Raw

from allocator.model.base import from_json, from_plain
from allocator.model.errors import InputError, InputTooLargeError
from allocator.readers.limits import MAX_ALIAS_BYTES, MAX_DEPTH, MAX_OBJECT_BYTES, MAX_OBJECTS, MAX_VALUES, MIB

T = TypeVar("T")
TOO_DEEP = f"values are nested deeper than the limit of {MAX_DEPTH} levels"
TOO_MANY_OBJECTS = f"the file holds more than the limit of {MAX_OBJECTS:,} objects"
TOO_MANY_VALUES = f"one object holds more than the limit of {MAX_VALUES:,} values"
_JSON_START = re.compile(rb'\s*+(?:\{\s*+["}]|\[\s*+[{\[\]])')
_BETWEEN_DOCUMENTS = re.compile(rb"\s*(?:---\s+)?")
_BETWEEN_ENTRIES = re.compile(rb"[\s,]*")
_MALFORMED = re.compile(r"JSON is malformed: (.*) \(byte (\d+)\)")
_TYPE_NAMES = {
    "str": "text",
    "int": "a whole number",
    "float": "a decimal number",
    "bool": "true or false",
    "array": "a list",
    "object": "a mapping",
}
_raw_decoder = msgspec.json.Decoder(Raw)


class Document(NamedTuple):
    json: bytes | Raw
    line: int = 0
    items: "Iterable[Document] | None" = None  # The objects of a list, where the parser has already told them apart.


@dataclass
class Anchors:
    """The anchors of one YAML file, which several parsers share, and how much more they may stand for."""

    json_by_name: dict[str, bytes] = field(default_factory=dict)
    bytes_left: int = MAX_ALIAS_BYTES


def documents(data: bytes) -> Iterable[Document]:
    if _JSON_START.match(data):
        return _json_documents(data)
    from allocator.readers.yaml_documents import Builder  # Importing PyYAML takes 20 ms.

    return Builder(data, Anchors()).documents()


def split_documents(data: bytes, anchors: Anchors) -> Iterable[Document]:
    """Far cheaper for a large dump, but the objects of a list may be only in its `items`, and not in its `json`."""
    if _JSON_START.match(data):
        return _json_documents(data)
    from allocator.readers.yaml_blocks import block_documents

    return block_documents(data, anchors)


def _json_documents(data: bytes) -> Iterator[Document]:
    return map(Document, _values(memoryview(data), _BETWEEN_DOCUMENTS))


def entries(array: bytes | Raw) -> Iterator[Raw]:
    """One at a time, so that a list of a billion zeros fails at the first."""
    view = memoryview(array)
    if view[0] != ord("["):
        raise InputError("expected a list", field="items")
    if view[-1] != ord("]"):
        view = memoryview(_raw_decoder.decode(view))  # Drops the blanks after it.
    return _values(view[1:-1], _BETWEEN_ENTRIES)


def _values(view: memoryview, gap: re.Pattern[bytes]) -> Iterator[Raw]:
    """msgspec reads one value only, but says where the next one starts."""
    start = 0
    while (skipped := gap.match(view, start)) and (start := skipped.end()) < len(view):
        try:
            value, end = _raw_decoder.decode(view[start:]), len(view)
        except msgspec.DecodeError as error:
            fault = _MALFORMED.match(str(error))
            problem, end = (fault[1], start + int(fault[2]) - 1) if fault else ("it is cut short", len(view))
            if problem != "trailing characters":
                line = sum(bytes(view[at : min(at + MIB, end)]).count(b"\n") for at in range(0, end, MIB)) + 1
                raise InputError(f"not valid JSON: {problem}", line=line) from None
            value = Raw(view[start:end])
        yield value
        start = end


def check_size(json: bytes | Raw) -> None:
    """Of one object."""
    if len(json) > MAX_OBJECT_BYTES:
        raise InputTooLargeError(f"one object is larger than the limit of {MAX_OBJECT_BYTES // MIB} MiB")
    if len(json) > MAX_VALUES and bytes(json).count(b",") > MAX_VALUES:
        raise InputTooLargeError(TOO_MANY_VALUES)


def check_depth(plain: object, depth: int = 0) -> None:
    if depth > MAX_DEPTH:
        raise InputError(TOO_DEEP)
    if isinstance(plain, dict | list):
        for child in plain.values() if isinstance(plain, dict) else plain:
            check_depth(child, depth + 1)


def _without_nulls(plain: Any) -> Any:
    if isinstance(plain, list):
        return [_without_nulls(child) for child in plain if child is not None]
    if not isinstance(plain, dict):
        return plain
    # A driver's opaque parameters are passed on untouched.
    return {k: v if k == "parameters" else _without_nulls(v) for k, v in plain.items() if v is not None}


def parse(json: bytes | Raw) -> Any:
    """Dicts and lists in which, as for Go programs, a null is the same as no value."""
    check_size(json)
    try:
        plain = msgspec.json.decode(json)
        return _without_nulls(plain) if b"null" in bytes(json) else plain
    except msgspec.DecodeError as error:
        raise InputError(f"not valid JSON: {str(error).partition(' - at ')[0].lower()}") from None


def decode(json: bytes | Raw, kind: type[T]) -> T:
    try:
        return from_json(json, kind)
    except msgspec.DecodeError:
        return convert(parse(json), kind)


def convert(plain: Any, kind: type[T]) -> T:
    """The typed value, or an error that names the field."""
    try:
        return from_plain(plain, kind)
    except msgspec.ValidationError as error:
        message = str(error)
    problem, _, path = message.partition(" - at `")
    named = _name_keys(path.rstrip("`").partition("$")[2], plain, lambda: _fault(plain, kind) == message)
    if missing := re.fullmatch(r"Object missing required field `(.+)`", problem):
        raise InputError("this field is required", field=f"{named}.{missing[1]}".lstrip("."))
    raise InputError(_reworded(problem), field=named.lstrip("."))


def _fault(plain: object, kind: type) -> str:
    try:
        from_plain(plain, kind)
    except msgspec.ValidationError as error:
        return str(error)
    return ""


def _name_keys(path: str, plain: Any, still_fails: Callable[[], bool]) -> str:
    """msgspec writes `[...]` for a mapping's key. Find the key as the first one that the fault needs."""
    named = ""
    for step in re.finditer(r"\.(\w+)|\[(\d+)\]|\[\.\.\.\]", path):
        key = step[1] or (int(step[2]) if step[2] else _first_bad_key(plain, still_fails))
        named += step[0] if step[1] or step[2] else f"[{str(key)[:100]}]"
        plain = plain[key]
    return named


def _first_bad_key(mapping: dict[str, object], still_fails: Callable[[], bool]) -> str:
    pairs = list(mapping.items())

    def fails_up_to(last: int) -> bool:
        mapping.clear()
        mapping.update(pairs[: last + 1])
        return still_fails()

    last = bisect_left(range(len(pairs) - 1), True, key=fails_up_to)
    mapping.update(pairs)
    return pairs[last][0]


def _reworded(problem: str) -> str:
    needs_quotes = re.fullmatch(r"Expected `str( \| null)?`, got `(int|float|bool)`", problem)
    problem = re.sub(r"`(\w+)( \| null)?`", lambda name: _TYPE_NAMES.get(name[1], name[1]), problem)
    problem = problem.replace("Invalid enum value", "unknown value")[:200]
    return problem[:1].lower() + problem[1:] + (": put it in quotes" if needs_quotes else "")
