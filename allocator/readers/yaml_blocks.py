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
from allocator.readers.documents import AliasBudget, Document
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
_TOP_ENTRY = re.compile(rb"(?P<key>%b) : \n (?=[ -]) %b" % (_KEY, _BLOCK_START), re.VERBOSE)
_LATER_TOP_ENTRY = re.compile(rb"\n" + _TOP_ENTRY.pattern, re.VERBOSE)
_MARKER = f": {BLOCK_TAG} ''".encode()
_END_OF_TOP_ENTRY = re.compile(rb"\n(?![ \n#]|- )")
_HIDDEN_LINE_BREAK = re.compile("(?:\x85|\u2028|\u2029)[^ ]".encode())  # To libyaml it may end the list early.
_LARGEST_BLOCK = 4 * MIB  # A larger one is left to libyaml, which counts its values as it goes.
_MOST_KEPT_BYTES = 32 * MIB
_MOST_SPLIT_LISTS = 32  # In one file. Each may cost a copy of the rest of it.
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
    return Builder(b"%b%b\n" % (b" " * indent, text), aliases=None).only_entry(indent, is_list)


class _Dump:
    def __init__(self, data: bytes, aliases: AliasBudget) -> None:
        self._data = data
        self._aliases = aliases
        self._converter = _Converter()
        self._split_lists = 0

    def documents(self) -> list[Document]:
        """libyaml parses an outline, in which a marker stands for the block under each top-level key."""
        data = self._data
        outline: list[bytes] = []
        blocks: list[Block] = []
        start, line = 0, 1
        entry = _TOP_ENTRY.match(data) or _LATER_TOP_ENTRY.search(data)
        while entry:
            following = _END_OF_TOP_ENTRY.search(data, entry.end())
            end = following.start() if following else len(data)
            key_line = line + data.count(b"\n", start, entry.start("key"))
            lines = data.count(b"\n", entry.end("key"), end)
            if block := self._block(entry, end, key_line + 1):
                blocks.append(block)
                outline += data[start : entry.end("key")], _MARKER, b"\n" * lines
            else:
                outline.append(data[start:end])
            start, line = end, key_line + lines
            entry = _LATER_TOP_ENTRY.search(data, end)
        return Builder(b"".join([*outline, data[start:]]), None, blocks).documents()

    def _block(self, entry: re.Match[bytes], end: int, line: int) -> Block | None:
        indent, is_list = len(entry["indent"]), bool(entry["dash"])
        if is_list and entry["key"] == b"items":
            self._split_lists += 1
            return self._items(entry.end(), end, line, indent) if self._split_lists <= _MOST_SPLIT_LISTS else None
        return Raw(self._converter.block(self._data[entry.end("dash" if is_list else 0) : end], indent, is_list))

    def _items(self, start: int, end: int, line: int, indent: int) -> Iterator[Document]:
        """The objects of a list, each converted when it is wanted. `start` is at the first one's dash."""
        separators = (found.start() for found in _separator(indent, True).finditer(self._data, start, end))
        for stop in chain(separators, [end]):
            text = self._data[start + len(b"- ") : stop]
            try:
                json = self._converter.item(indent, text)
            except InputError:
                json = b""
            if not json.startswith(b"{"):
                yield from self._parsed_items(start - indent, end, line)
                return
            yield Document(json, line)
            start, line = stop + 1 + indent, line + text.count(b"\n") + 1

    def _parsed_items(self, start: int, end: int, line: int) -> Iterator[Document]:
        """The rest of a list, from its first fault or anchor. Nothing above has an anchor, so it parses on its own."""
        if _HIDDEN_LINE_BREAK.search(self._data, start, end):
            raise InputError("not valid YAML: the list has a Unicode line separator", line=line)
        rest = b"".join((b"items:", b"\n" * (line - 1), memoryview(self._data)[start:]))
        return Builder(rest, self._aliases).items()


def block_documents(data: bytes, aliases: AliasBudget) -> list[Document]:
    if len(data) > MAX_YAML_LINES and data.count(b"\n") > MAX_YAML_LINES:
        raise InputTooLargeError(f"the file has more than the limit of {MAX_YAML_LINES:,} lines")
    try:
        return _Dump(data, aliases).documents()
    except InputTooLargeError:
        raise
    except InputError:
        return Builder(data, aliases).documents()
