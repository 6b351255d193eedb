"""Manifests as text that kubectl reads back the same."""

import json
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

import msgspec
import yaml

# kubectl reads YAML 1.1, in which y is true and 1e3 a number, so only what is surely a word goes unquoted.
_WORD = re.compile(r"(?!(?:y|n|yes|no|on|off|true|false|null)$)[a-z][a-z0-9_./-]*", re.IGNORECASE | re.ASCII)

_BLOCK_MAPPING = yaml.MappingStartEvent(None, None, True, flow_style=False)
_FLOW_MAPPING = yaml.MappingStartEvent(None, None, True, flow_style=True)
_MAPPING_END = yaml.MappingEndEvent()
_SEQUENCE = yaml.SequenceStartEvent(None, None, True)
_SEQUENCE_END = yaml.SequenceEndEvent()


def to_yaml(plain: object, comments: Iterable[str] = ()) -> str:
    events: list[yaml.Event] = [yaml.StreamStartEvent(), yaml.DocumentStartEvent()]
    _add_events(plain, events)
    events += yaml.DocumentEndEvent(), yaml.StreamEndEvent()
    text: str = yaml.emit(events, Dumper=yaml.CSafeDumper, width=2**30)
    return "".join(f"# {json.dumps(comment)[1:-1]}\n" for comment in comments) + text


def list_as_yaml(items: Iterable[object]) -> Iterator[bytes]:
    """A List of one item or more, piece by piece: those of a large cluster take gigabytes when held together."""
    yield b"apiVersion: v1\nkind: List\nitems:\n"
    for item in items:
        yield to_yaml([item]).encode()


def list_as_json(items: Iterable[object]) -> Iterator[bytes]:
    """The same as indented JSON."""
    yield b'{\n  "apiVersion": "v1",\n  "kind": "List",\n  "items": ['
    for place, item in enumerate(items):
        text = b"\n" + msgspec.json.format(msgspec.json.encode(item))
        yield (b"," if place else b"") + text.replace(b"\n", b"\n    ")
    yield b"\n  ]\n}\n"


def _add_events(value: object, events: list[yaml.Event]) -> None:
    """A mapping of one plain value goes on one line, as in `{int: 3}`."""
    if isinstance(value, str):
        events.append(_text_event(value))
    elif isinstance(value, dict):
        is_leaf = len(value) == 1 and not isinstance(next(iter(value.values())), (dict, list))
        events.append(_FLOW_MAPPING if is_leaf else _BLOCK_MAPPING)
        for key, child in value.items():
            _add_events(key, events)
            _add_events(child, events)
        events.append(_MAPPING_END)
    elif isinstance(value, list):
        events.append(_SEQUENCE)
        for child in value:
            _add_events(child, events)
        events.append(_SEQUENCE_END)
    else:
        events.append(yaml.ScalarEvent(None, None, (True, True), json.dumps(value)))


@lru_cache(maxsize=4096)
def _text_event(text: str) -> yaml.Event:
    return yaml.ScalarEvent(None, None, (True, True), text, style="" if _WORD.fullmatch(text) else '"')
