"""YAML documents, with each repeated block parsed once.

Most of a dump repeats: the same CPU devices on every node, the same containers in every pod. Such blocks are found by
their indentation, parsed on their own, and replaced by a marker. Indentation can mislead, as inside a quoted text, but
then a part fails to parse or a marker goes unused, and the file is parsed as it stands.
"""

import re
from hashlib import sha256

from msgspec import Raw

from allocator.model.errors import InputError, InputTooLargeError
from allocator.readers.documents import Document
from allocator.readers.limits import MAX_YAML_LINES
from allocator.readers.yaml_documents import BLOCK_TAG, Builder

_BLOCK = re.compile(
    rb"""\n (?P<indent>[ ]{0,40}) (?:[ ][ ]|-[ ])
    (?: devices | attributes | capacity | consumesCounters | sharedCounters | containers | tolerations | fieldsV1 ) :
    (?P<body> (?: \r?\n (?P=indent) [ ][ ] (?:[ ]|-[ ]) [^\r\n]*+ )++ )
    (?= \r?\n [ ]*+ [^\s#] | \r?\n? \Z )""",
    re.VERBOSE,
)
_MARKER = f" {BLOCK_TAG} ''".encode()
_LEVELS = 2  # A list of devices, and the parts of each.


class _Blocks:
    def __init__(self) -> None:
        self._parsed: dict[bytes, Raw] = {}

    def builder(self, text: bytes, levels: int, *, anchors: bool) -> Builder:
        blocks: list[Raw] = []

        def marked(match: re.Match[bytes]) -> bytes:
            body = match["body"]
            blocks.append(self._block(match["indent"], body, levels - 1))
            return text[match.start() : match.start("body")] + _MARKER + b"\n" * body.count(b"\n")

        return Builder(_BLOCK.sub(marked, text) if levels else text, blocks, anchors=anchors)

    def _block(self, indent: bytes, body: bytes, levels: int) -> Raw:
        text = indent + b"  key:" + body + b"\n"
        digest = sha256(text).digest()
        if digest not in self._parsed:
            self._parsed[digest] = self.builder(text, levels, anchors=False).only_value()
        return self._parsed[digest]


def yaml_documents(data: bytes) -> list[Document]:
    if len(data) > MAX_YAML_LINES and data.count(b"\n") > MAX_YAML_LINES:
        raise InputTooLargeError(f"the file has more than the limit of {MAX_YAML_LINES:,} lines")
    try:
        return _Blocks().builder(data, _LEVELS, anchors=True).documents()
    except InputTooLargeError:
        raise
    except InputError:
        return Builder(data).documents()
