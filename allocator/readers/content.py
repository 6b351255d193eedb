"""From a file as it was saved, compressed or not and in any Unicode encoding, to its content in UTF-8."""

import codecs
import io
import json
import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, islice
from typing import IO

from isal import igzip, igzip_lib

from allocator.model.errors import InputError, InputTooLargeError
from allocator.model.wording import byte_size
from allocator.readers.limits import MAX_COMPRESSION_RATIO, MAX_INDENTED_TIMES, MAX_PASTE_BYTES, MIB

Source = bytes | IO[bytes]

_GZIP_MAGIC = b"\x1f\x8b"
HEAD_BYTES = 64 * 1024  # A format is recognised within these.
_CHUNK_BYTES = MIB // 4  # A dump is converted piece by piece, so that memory holds it only once.
_INDENTED_JSON = re.compile(rb'\s*\{\r?\n +"')
_INDENTATION = re.compile(rb"\n +")


def unpack(source: Source, max_bytes: int) -> bytes:
    """The content in UTF-8, with Unix line ends, and with plain spaces where a web page had no-break ones."""
    head, chunks = _chunks(io.BytesIO(source) if isinstance(source, bytes) else source)
    if head.startswith(_GZIP_MAGIC):
        packed = b"".join(islice(chunks, max_bytes // _CHUNK_BYTES + 1))
        _check_gzip(packed, max_bytes)
        head, chunks = _chunks(igzip.open(io.BytesIO(packed)))
    elif _INDENTED_JSON.match(head):
        chunks = _without_indentation(chunks, max_bytes)
    content, line_ends = io.BytesIO(), io.IncrementalNewlineDecoder(None, translate=True)
    for text in codecs.iterdecode(chunks, json.detect_encoding(head), errors="replace"):
        content.write(line_ends.decode(text).replace("\N{NO-BREAK SPACE}", " ").encode())
        _check_size(content.tell(), max_bytes)
    return content.getvalue()


def _chunks(stream: IO[bytes]) -> tuple[bytes, Iterator[bytes]]:
    """The first chunk, and all of them."""
    head = stream.read(_CHUNK_BYTES)
    return head, chain([head], iter(partial(stream.read, _CHUNK_BYTES), b""))


def _check_size(size: int, max_bytes: int) -> None:
    if size > max_bytes:
        raise InputTooLargeError(f"the content is larger than the limit of {byte_size(max_bytes)}")


def _check_gzip(data: bytes, max_bytes: int) -> None:
    """Keeps nothing, since filling memory takes far longer than decompressing."""
    _check_size(len(data), max_bytes)
    packed, size = io.BytesIO(data), 0
    try:
        with igzip.open(packed) as stream:
            while chunk := stream.read(_CHUNK_BYTES):
                size += len(chunk)
                _check_size(size, max_bytes)
                if size > max(16 * MIB, MAX_COMPRESSION_RATIO * packed.tell()):
                    raise InputTooLargeError(f"it unpacks to over {MAX_COMPRESSION_RATIO} times its size, the limit")
    except (OSError, EOFError, igzip_lib.IsalError):  # type: ignore[misc]  # Its stub calls the class a value.
        raise InputError("the gzip data is damaged or cut short") from None


def _without_indentation(chunks: Iterable[bytes], max_bytes: int) -> Iterator[bytes]:
    """Three quarters of `kubectl get -o json` is indentation. A paste keeps it, since YAML may follow."""
    size = 0
    for chunk in chunks:
        size += len(chunk)
        _check_size(size // MAX_INDENTED_TIMES, max_bytes)
        is_paste = size <= min(MAX_PASTE_BYTES, max_bytes)
        yield chunk if is_paste else _INDENTATION.sub(b"\n", chunk)  # No string of JSON holds a line end.
