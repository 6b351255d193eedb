"""YAML turned into JSON by kubectl's rules, from libyaml's event stream.

PyYAML's own loader is three times slower, expands alias bombs, and reads the PCI address 0000:00:01.0 as a number.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import msgspec
import yaml
from msgspec import Raw
from yaml import AliasEvent, MappingEndEvent, MappingStartEvent, ScalarEvent, SequenceEndEvent, SequenceStartEvent

from allocator.model.errors import InputError, InputTooLargeError
from allocator.readers.documents import TOO_DEEP, TOO_MANY_OBJECTS, TOO_MANY_VALUES, Anchors, Document
from allocator.readers.limits import MAX_ALIAS_BYTES, MAX_DEPTH, MAX_OBJECTS, MAX_VALUES, MIB

_WORDS = {
    spelling: value
    for value, words in ((True, "y yes true on"), (False, "n no false off"), (None, "~ null"))
    for word in words.split()
    for spelling in (word, word.title(), word.upper())
} | {"": None}
_INTEGER = re.compile(
    r"[-+]?(?:(0[0-7]{1,22})|0[xX][0-9a-fA-F]{1,16}|0[oO][0-7]{1,22}|0[bB][01]{1,64}|0|[1-9][0-9]{0,19})"
)
_FLOAT = re.compile(r"[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?")
_TYPED_TAGS = {f"tag:yaml.org,2002:{name}" for name in ("int", "float", "bool", "null")}
BLOCK_TAG = "!parsed-block"
_LEAVES = (ScalarEvent, AliasEvent)
_encode = msgspec.json.Encoder().encode

Block = Raw | Iterator[Document]  # A value in JSON, or the objects of a list.


@lru_cache(maxsize=8192)
def resolve(text: str) -> object:
    """The meaning of a scalar without quotes."""
    if text in _WORDS:
        return _WORDS[text]
    if text[0] not in "+-.0123456789":
        return text
    digits = text.replace("_", "")
    if integer := _INTEGER.fullmatch(digits):
        return int(digits, 8 if integer[1] else 0)
    if not _FLOAT.fullmatch(digits) or abs(number := float(digits)) == float("inf"):
        return text
    return int(number) if number.is_integer() and abs(number) < 1e21 else number


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1


def _error(problem: str, event: Any) -> InputError:
    return InputError(problem, line=_line(event))


def _limit(problem: str, event: Any) -> InputError:
    return InputTooLargeError(problem, line=_line(event))


class Builder:
    """Each entry of a list of objects becomes JSON as soon as it ends, so a large dump is never held as dicts.

    Top-level values tagged with BLOCK_TAG stand for `blocks`, in order. Without `anchors`, an anchor is an error.
    """

    def __init__(self, data: bytes, anchors: Anchors | None, blocks: Sequence[Block] = ()) -> None:
        self._data = data
        self._next: Any = yaml.CBaseLoader(data).get_event
        self._blocks = list(reversed(blocks))
        self._anchors = anchors
        self._objects = self._values = 0

    def documents(self) -> list[Document]:
        with self._parsing():
            return list(self._documents())

    def items(self) -> Iterator[Document]:
        """Of a text that is one list of objects in block style."""
        with self._parsing():
            self._first_event()
            yield from self._items()
            self._finish()

    def only_entry(self, indent: int, is_list: bool) -> bytes:
        """Of a text that is a list or a mapping in block style, with one entry at this indentation."""
        with self._parsing():
            start = self._first_event()
            is_block = type(start) is (SequenceStartEvent if is_list else MappingStartEvent) and not start.flow_style
            if not is_block or start.tag or start.anchor or start.start_mark.column != indent:
                raise InputError("expected a block")
            depth = 2 * indent + 1  # At most, since a mapping and a list may share an indentation.
            block = self._sequence(depth) if is_list else self._mapping(depth)
            self._finish()
        if not block or (is_list and len(block) > 1):  # A merge may give several keys.
            raise InputError("expected one entry")
        return _encode(block)[1:-1]

    def _first_event(self) -> Any:
        self._next(), self._next()  # The stream and the document start.
        return self._next()

    def _finish(self) -> None:
        self._next()  # The document ends. Whatever follows makes libyaml fail, or starts another.
        if type(event := self._next()) is not yaml.StreamEndEvent:
            raise _error("not valid YAML: a document starts inside a list", event)

    @contextmanager
    def _parsing(self) -> Iterator[None]:
        try:
            yield
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 0
            hint = ", such as a tab" if "cannot start any token" in str(error.problem) else ""
            raise InputError(f"not valid YAML: {error.problem}{hint}", line=line) from None
        except yaml.reader.ReaderError as error:
            raise InputError("not a text file", line=self._data.count(b"\n", 0, error.position) + 1) from None
        except UnicodeDecodeError:
            raise InputError("not valid YAML: a tag is not UTF-8") from None
        if self._blocks:
            raise InputError("a block was left unused")

    def _start_object(self, event: Any) -> None:
        self._objects, self._values = self._objects + 1, 0
        if self._objects > MAX_OBJECTS:
            raise _limit(TOO_MANY_OBJECTS, event)

    def _documents(self) -> Iterator[Document]:
        while (event := self._next()) is not None:
            if type(event) is yaml.DocumentStartEvent:
                self._start_object(event)
            elif type(event) is MappingStartEvent:
                yield from self._top_mappings(event)
            elif type(event) is SequenceStartEvent:
                items = list(self._items())
                yield Document(_encode([Raw(item.json) for item in items]), _line(event), items)
            elif isinstance(event, _LEAVES) and (value := self._value(event, 0)) is not None:
                yield Document(_encode(value), _line(event))

    def _top_mappings(self, start: Any) -> Iterator[Document]:
        """Several, where outputs of kubectl were appended to one file without `---` between them."""
        mapping: dict[str, object] = {}
        items: Iterable[Document] | None = None
        line = _line(start)
        while type(event := self._next()) is not MappingEndEvent:
            key = self._key(event)
            if key in mapping:
                if key != next(iter(mapping)):
                    raise _error("this key appears twice in one object: is a `---` line missing?", event)
                yield Document(_encode(mapping), line, items)
                self._start_object(event)
                mapping, line, items = {}, _line(event), None
            event = self._next()
            if key == "items" and type(event) is SequenceStartEvent:
                items = list(self._items())
                mapping[key] = [Raw(item.json) for item in items]
            elif key == "<<":
                self._merge(mapping, event, 1)
            else:
                mapping[key] = value = self._value(event, 1)
                if isinstance(value, Iterator):
                    mapping[key], items = [], value
        document = _encode(mapping)
        if start.anchor:
            self._define(start, document)
        yield Document(document, line, items)

    def _items(self) -> Iterator[Document]:
        while type(event := self._next()) is not SequenceEndEvent:
            self._start_object(event)
            item = self._value(event, 2)
            if isinstance(item, dict):
                yield Document(_encode(item), _line(event))
            elif item is not None:
                raise _error("expected an object in this list", event)

    def _value(self, event: Any, depth: int) -> object:
        self._values += 1
        if self._values > MAX_VALUES:
            raise _limit(TOO_MANY_VALUES, event)
        kind = type(event)
        if kind is ScalarEvent and not event.tag:
            value: object = event.value if event.style else resolve(event.value)
        elif kind is ScalarEvent:
            value = self._tagged(event, depth)
        elif depth > MAX_DEPTH:
            raise _error(TOO_DEEP, event)
        elif kind is MappingStartEvent:
            value = self._mapping(depth + 1)
        elif kind is AliasEvent:
            return self._alias(event)
        else:
            value = self._sequence(depth + 1)
        if event.anchor:
            self._define(event, _encode(value))
        return value

    def _tagged(self, event: Any, depth: int) -> object:
        if event.tag == BLOCK_TAG and depth == 1 and self._blocks:
            return self._blocks.pop()
        return resolve(event.value) if event.tag in _TYPED_TAGS else event.value

    def _sequence(self, depth: int) -> list[object]:
        values = []
        while type(event := self._next()) is not SequenceEndEvent:
            values.append(self._value(event, depth))
        return values

    def _mapping(self, depth: int) -> dict[str, object]:
        mapping: dict[str, object] = {}
        while type(event := self._next()) is not MappingEndEvent:
            key = self._key(event)
            if key == "<<":
                self._merge(mapping, self._next(), depth)
            else:
                mapping[key] = self._value(self._next(), depth)
        return mapping

    def _key(self, event: Any) -> str:
        key = self._value(event, MAX_DEPTH) if isinstance(event, _LEAVES) else None
        if type(key) is str:
            return key
        if not isinstance(key, int | float):
            raise _error("a key must be text: is this a template that was not filled in?", event)
        return str(key).lower()

    def _merge(self, mapping: dict[str, object], event: Any, depth: int) -> None:
        sources = self._value(event, depth)
        for source in reversed(sources) if isinstance(sources, list) else [sources]:
            if not isinstance(source, dict):
                raise _error("`<<` merges only mappings", event)
            mapping.update(source)

    def _define(self, event: Any, json: bytes) -> None:
        if self._anchors is None:
            raise _error("an anchor is not allowed here", event)
        _charge(self._anchors, json, event)
        self._anchors.json_by_name[event.anchor] = json

    def _alias(self, event: Any) -> object:
        if self._anchors is None or event.anchor not in self._anchors.json_by_name:
            raise _error("this alias names no complete anchor above it", event)
        json = self._anchors.json_by_name[event.anchor]
        _charge(self._anchors, json, event)
        return msgspec.json.decode(json)


def _charge(anchors: Anchors, json: bytes, event: Any) -> None:
    anchors.bytes_left -= len(json)
    if anchors.bytes_left < 0:
        raise _limit(f"anchors and aliases stand for more than the limit of {MAX_ALIAS_BYTES // MIB} MiB", event)
