"""A manifest as YAML that kubectl reads back the same."""

import json
import re
from collections.abc import Iterable, Iterator

import yaml

# kubectl reads YAML 1.1, in which y is true and 1e3 a number, so only what is surely a word goes unquoted.
_WORD = re.compile(r"(?!(?:y|n|yes|no|on|off|true|false|null)$)[a-z][a-z0-9_./-]*", re.IGNORECASE | re.ASCII)


def to_yaml(plain: object, comments: Iterable[str] = ()) -> str:
    events = (yaml.StreamStartEvent(), yaml.DocumentStartEvent(), *_events(plain), yaml.DocumentEndEvent())
    text: str = yaml.emit((*events, yaml.StreamEndEvent()), Dumper=yaml.CSafeDumper, width=2**30)
    return "".join(f"# {json.dumps(comment)[1:-1]}\n" for comment in comments) + text


def _events(value: object) -> Iterator[yaml.Event]:
    if isinstance(value, dict):
        is_leaf = len(value) == 1 and not any(isinstance(child, dict | list) for child in value.values())
        yield yaml.MappingStartEvent(None, None, True, flow_style=is_leaf)
        for key, child in value.items():
            yield from _events(key)
            yield from _events(child)
        yield yaml.MappingEndEvent()
    elif isinstance(value, list):
        yield yaml.SequenceStartEvent(None, None, True)
        for child in value:
            yield from _events(child)
        yield yaml.SequenceEndEvent()
    elif isinstance(value, str):
        yield yaml.ScalarEvent(None, None, (True, True), value, style="" if _WORD.fullmatch(value) else '"')
    else:
        yield yaml.ScalarEvent(None, None, (True, True), json.dumps(value))
