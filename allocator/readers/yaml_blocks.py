"""YAML in kubectl's block layout, turned into JSON entry by entry, with each repeated entry converted once.

Most of a dump repeats: the same devices on every node, the same containers in every pod. A block is split into entries
by its indentation, and an entry that was seen before costs one look-up. Only `key: word` and `key:` above a block are
converted here; libyaml gets any other entry. Indentation can mislead, as inside a quoted text, but then that entry
fails to parse on its own, and libyaml gets the text as it stands.
"""

import re
from collections.abc import Iterator
from functools import partial
from itertools import chain
from sys import getsizeof

import msgspec
from msgspec import Raw

from allocator.model.errors import InputError, InputTooLargeError
from allocator.readers.documents import Document
from allocator.readers.limits import MAX_YAML_LINES, MIB
from allocator.readers.yaml_documents import BLOCK_TAG, Block, Builder, resolve

_KEY = rb"(?! (?i:y|n|yes|no|on|off|true|false|null): ) (?: [A-Za-z][\w./:-]{0,200} | \. )"
_SCALAR = rb"""(?:
    (?P<quoted> "[ !\#-\[\]-~]*+" )
    | (?P<plain> [\w/] (?: [!-9;-~]++ | :(?=[!-~]) | [ ](?=[!"$-~]) )*+ )
)\Z"""
_BLOCK_START = rb"(?P<indent>[ ]{0,40}) (?= (?P<dash>-[ ]) | %b :[ \n] )" % _KEY
_ENTRY = re.compile(rb"(?P<key>%b) : (?: [ ] %b | \n %b )" % (_KEY, _SCALAR, _BLOCK_START), re.VERBOSE)
_ITEM = re.compile(rb"%b :[ \n] | %b" % (_KEY, _SCALAR), re.VERBOSE)
_TOP_ENTRY = re.compile(rb"(?P<key>%b) : \n %b" % (_KEY, _BLOCK_START), re.VERBOSE)
_NEXT_TOP_ENTRY = re.compile(rb"\n(?![ \n#]|- )")
_HIDDEN_LINE_BREAK = re.compile("(?:\x85|\u2028|\u2029)[^ ]".encode())  # To libyaml it may end the list early.
_LARGEST_BLOCK = 4 * MIB  # A larger one is left to libyaml, which counts its values as it goes.
_MOST_KEPT_BYTES = 32 * MIB
_MOST_SEEN = 100_000
_encode = msgspec.json.Encoder().encode


def _separator(indent: int, is_list: bool) -> re.Pattern[bytes]:
    """A mapping's entry goes on over comments, over a list at its own indentation, and over the value of a `?` key."""
    return re.compile(b"\n" + b" " * indent + (b"- " if is_list else rb"(?![ \n#:]|- )"))


class _Memo(dict[bytes, bytes]):
    """JSON by YAML text, for the entries of the lists or the mappings at one indentation."""

    def __init__(self, converter: "_Converter", indent: int, is_list: bool) -> None:
        self.split = _separator(indent, is_list).split
        self._convert = partial(converter.item if is_list else converter.entry, indent)
        self._is_worth_keeping = converter.is_worth_keeping

    def __missing__(self, text: bytes) -> bytes:
        json = self._convert(text)
        if self._is_worth_keeping(text):
            self[text] = json
        return json


class _Converter:
    """Each text starts after its indentation and any dash, and lacks its last line end. Raises InputError if unsure."""

    def __init__(self) -> None:
        self._memos: dict[tuple[int, bool], _Memo] = {}
        self._seen: set[int] = set()
        self._kept_bytes = 0

    def is_worth_keeping(self, text: bytes) -> bool:
        """Only when it comes a second time, or every object would be kept once for each of its levels."""
        if hash(text) not in self._seen:
            if len(self._seen) > _MOST_SEEN:
                self._seen.clear()
            self._seen.add(hash(text))
            return False
        self._kept_bytes += getsizeof(text)
        if self._kept_bytes > _MOST_KEPT_BYTES:
            self._kept_bytes = 0
            for memo in self._memos.values():
                memo.clear()
        return True

    def block(self, text: bytes, indent: int, is_list: bool) -> bytes:
        if len(text) > _LARGEST_BLOCK:
            raise InputError("the block is too large to split")
        memo = self._memos.get((indent, is_list))
        if memo is None:
            memo = self._memos[indent, is_list] = _Memo(self, indent, is_list)
        entries = b",".join(map(memo.__getitem__, memo.split(text)))
        return (b"[%b]" if is_list else b"{%b}") % entries

    def item(self, indent: int, text: bytes) -> bytes:
        start = _ITEM.match(text)
        if start is None:
            return _parsed(b"- " + text, indent, is_list=True)
        return _scalar(start) if start.lastgroup else self.block(text, indent + 2, False)

    def entry(self, indent: int, text: bytes) -> bytes:
        entry = _ENTRY.match(text)
        if entry is None:
            return _parsed(text, indent, is_list=False)
        key, spaces, dash = entry.group("key", "indent", "dash")
        if spaces is None:
            return b'"%b":%b' % (key, _scalar(entry))
        if len(spaces) < (indent if dash else indent + 1):
            raise InputError("the block is not indented")
        return b'"%b":%b' % (key, self.block(text[entry.end("dash" if dash else 0) :], len(spaces), bool(dash)))


def _scalar(match: re.Match[bytes]) -> bytes:
    return match["quoted"] or _encode(resolve(match["plain"].decode()))


def _parsed(text: bytes, indent: int, *, is_list: bool) -> bytes:
    """The JSON of one entry or item, by libyaml."""
    return Builder(b"%b%b\n" % (b" " * indent, text), anchors=False).only_entry(indent, is_list)


def _items(data: bytes, start: int, end: int, line: int, indent: int, converter: _Converter) -> Iterator[Document]:
    """The objects of a list, each converted as it is wanted. `start` is at the first one's dash."""
    separators = (found.start() for found in _separator(indent, True).finditer(data, start, end))
    for stop in chain(separators, [end]):
        text = data[start + 2 : stop]
        try:
            json = converter.item(indent, text)
            if not json.startswith(b"{"):
                raise InputError("expected an object")
        except InputError:  # A fault, or anchors. Nothing above has any, so the rest can be parsed without it.
            if _HIDDEN_LINE_BREAK.search(data, start, end):
                raise InputError("not valid YAML: the list has a Unicode line separator", line=line) from None
            rest = memoryview(data)[start - indent :]
            yield from Builder(b"".join((b"items:", b"\n" * (line - 1), rest))).items()
            return
        yield Document(json, line)
        start, line = stop + 1 + indent, line + text.count(b"\n") + 1


def _outline(data: bytes) -> tuple[bytes, list[Block]]:
    """The text with a marker for the block under each top-level key, and what the markers stand for."""
    converter = _Converter()
    parts: list[bytes] = []
    blocks: list[Block] = []
    start, line = 0, 1
    for end in chain((found.start() for found in _NEXT_TOP_ENTRY.finditer(data)), [len(data)]):
        lines = data.count(b"\n", start, end)
        entry = _TOP_ENTRY.match(data, start, end)
        if entry is None or not (entry["indent"] or entry["dash"]):
            parts.append(data[start:end])
        else:
            parts.append(b"%b: %b ''%b" % (entry["key"], BLOCK_TAG.encode(), b"\n" * lines))
            indent, is_list = len(entry["indent"]), bool(entry["dash"])
            if is_list and entry["key"] == b"items":
                blocks.append(_items(data, entry.end(), end, line + 1, indent, converter))
            else:
                text = data[entry.end("dash" if is_list else 0) : end]
                blocks.append(Raw(converter.block(text, indent, is_list)))
        start, line = end + 1, line + lines + 1
    return b"\n".join(parts), blocks


def split_documents(data: bytes) -> list[Document]:
    """The documents of a file. The objects of a list are in its `items`, and may be missing from its `json`."""
    if len(data) > MAX_YAML_LINES and data.count(b"\n") > MAX_YAML_LINES:
        raise InputTooLargeError(f"the file has more than the limit of {MAX_YAML_LINES:,} lines")
    try:
        return Builder(*_outline(data), anchors=False).documents()
    except InputTooLargeError:
        raise
    except InputError:
        return Builder(data).documents()
