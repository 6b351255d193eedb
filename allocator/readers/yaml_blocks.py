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
from allocator.readers.documents import Anchors, Document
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
_BARE_LIST = re.compile(rb"(?:\n|#.*\n)*+(?:---\n)?(?=- )")
_LARGEST_BLOCK = 4 * MIB  # A larger one is left to libyaml, which counts its values as it goes.
_MOST_KEPT_BYTES = 16 * MIB
_encode = msgspec.json.Encoder().encode


def _separator(indent: int, is_list: bool) -> re.Pattern[bytes]:
    """A mapping's entry goes on over comments, over a list at its own indentation, and over the value of a `?` key."""
    return re.compile(b"\n" + b" " * indent + (b"- " if is_list else rb"(?![ \n#:]|- )"))


class _Memo(dict[bytes, bytes]):
    """JSON by YAML text, for the entries of the lists or the mappings at one indentation."""

    def __init__(self, converter: "_Converter", indent: int, is_list: bool) -> None:
        self.split = _separator(indent, is_list).split
        self._convert = partial(converter.item if is_list else converter.entry, indent)
        self._make_room = converter.make_room
        self._anchors = converter.anchors

    def __missing__(self, text: bytes) -> bytes:
        budget = self._anchors.bytes_left
        json = self._convert(text)
        has_anchors = self._anchors.bytes_left != budget  # Then the same text may mean something else the next time.
        if not has_anchors:
            self._make_room(text)
            self[text] = json
        return json


class _Converter:
    """Each text starts after its indentation and any dash, and lacks its last line end. Raises InputError if unsure."""

    def __init__(self, anchors: Anchors) -> None:
        self.anchors = anchors
        self._memos: dict[tuple[int, bool], _Memo] = {}
        self._kept_bytes = 0

    def make_room(self, text: bytes) -> None:
        """Forgets everything when the memos are full. What does repeat is soon back."""
        self._kept_bytes += getsizeof(text)
        if self._kept_bytes > _MOST_KEPT_BYTES:
            self._kept_bytes = 0
            for memo in self._memos.values():
                memo.clear()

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
            return self._parsed(b"- " + text, indent, is_list=True)
        return _scalar(start) if start.lastgroup else self.block(text, indent + 2, False)

    def entry(self, indent: int, text: bytes) -> bytes:
        entry = _ENTRY.match(text)
        if entry is None:
            return self._parsed(text, indent, is_list=False)
        key, spaces, dash = entry.group("key", "indent", "dash")
        if spaces is None:
            return b'"%b":%b' % (key, _scalar(entry))
        if len(spaces) < (indent if dash else indent + 1):
            raise InputError("the block is not indented")
        return b'"%b":%b' % (key, self.block(text[entry.end("dash" if dash else 0) :], len(spaces), bool(dash)))

    def _parsed(self, text: bytes, indent: int, *, is_list: bool) -> bytes:
        """The JSON of one entry or item, by libyaml."""
        return Builder(b"%b%b\n" % (b" " * indent, text), self.anchors).only_entry(indent, is_list)


def _scalar(match: re.Match[bytes]) -> bytes:
    return match["quoted"] or _encode(resolve(match["plain"].decode()))


class _Dump:
    """Anchors must be met in order, and a list's objects are converted last: only they or the outline may have any."""

    def __init__(self, data: bytes, anchors: Anchors) -> None:
        self._data = data
        self._anchors = anchors
        self._item_converter = _Converter(anchors)
        self._other_converter = _Converter(Anchors(bytes_left=0))
        self._has_lists = False

    def documents(self) -> list[Document]:
        """libyaml parses an outline, in which a marker stands for the block under each top-level key."""
        data = self._data
        above = _BARE_LIST.match(data)
        if above and (end := self._end_of_block(above.end())) >= len(data) - 1:
            line = above[0].count(b"\n") + 1
            return [Document(b"[]", line, self._items(above.end(), end, line, 0))]
        outline: list[bytes] = []
        blocks: list[Block] = []
        start, line = 0, 1
        entry = _TOP_ENTRY.match(data) or _LATER_TOP_ENTRY.search(data)
        while entry:
            end = self._end_of_block(entry.end())
            key_line = line + data.count(b"\n", start, entry.start("key"))
            lines = data.count(b"\n", entry.end("key"), end)
            if block := self._block(entry, end, key_line + 1):
                blocks.append(block)
                outline += data[start : entry.end("key")], _MARKER, b"\n" * lines
            else:
                outline.append(data[start:end])
            start, line = end, key_line + lines
            entry = _LATER_TOP_ENTRY.search(data, end)
        anchors = None if self._has_lists else self._anchors
        return Builder(b"".join([*outline, data[start:]]), anchors, blocks).documents()

    def _end_of_block(self, start: int) -> int:
        following = _END_OF_TOP_ENTRY.search(self._data, start)
        return following.start() if following else len(self._data)

    def _block(self, entry: re.Match[bytes], end: int, line: int) -> Block | None:
        """None if it is to stay in the outline."""
        indent, is_list = len(entry["indent"]), bool(entry["dash"])
        if is_list and entry["key"] == b"items":
            self._has_lists = True
            return self._items(entry.end(), end, line, indent)
        text = self._data[entry.end("dash" if is_list else 0) : end]
        try:
            return Raw(self._other_converter.block(text, indent, is_list))
        except InputError:
            return None

    def _items(self, start: int, end: int, line: int, indent: int) -> Iterator[Document]:
        """The objects of a list, each converted when it is wanted. `start` is at the first one's dash."""
        separators = (found.start() for found in _separator(indent, True).finditer(self._data, start, end))
        for stop in chain(separators, [end]):
            text = self._data[start + len(b"- ") : stop]
            try:
                json = self._item_converter.item(indent, text)
            except InputError:
                json = b""
            if not json.startswith(b"{"):
                yield from self._parsed_items(start - indent, end, line)
                return
            yield Document(json, line)
            start, line = stop + 1 + indent, line + text.count(b"\n") + 1

    def _parsed_items(self, start: int, end: int, line: int) -> Iterator[Document]:
        """The rest of a list, by libyaml, which reads it after all or names the fault."""
        try:
            for item in Builder(self._data[start : end + 1], self._anchors).items():
                yield item._replace(line=item.line + line - 1)
        except InputError as error:
            error.line += line - 1
            raise


def block_documents(data: bytes, anchors: Anchors) -> list[Document]:
    if len(data) > MAX_YAML_LINES and data.count(b"\n") > MAX_YAML_LINES:
        raise InputTooLargeError(f"the file has more than the limit of {MAX_YAML_LINES:,} lines")
    try:
        return _Dump(data, anchors).documents()
    except InputTooLargeError:
        raise
    except InputError:
        return Builder(data, anchors).documents()
