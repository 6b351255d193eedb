"""From the bytes of a file as it was saved or pasted to the content in it."""

import gzip
import io
import json
import re
import zlib

from allocator.model.errors import InputError, InputTooLargeError
from allocator.readers.limits import MAX_COMPRESSION_RATIO, MIB

HEAD_BYTES = 64 * 1024
_CONTENT_START = re.compile(
    rb"""^[ \t]*(?:
        \{ | \[\s*[{\]] | <[?!a-z] | ---(?:\s|$) | %YAML
        | (?:-[ ]+)? (?!Warning:) ["']?[\w.-]+["']? [ ]* :(?:\s|$)
    )""",
    re.MULTILINE | re.VERBOSE,
)
# kubelet ends its files without a newline, so the next prompt may follow the closing brace.
_LAST_PROMPT = re.compile(rb"[\n}](?:(?:\(\S+\) )?(?:\[?[^\s:@}]+@[^\n\"]*|[\w.-]*)[$#%]|PS [^\n]*>|```)\s*\Z")


def unpack(data: bytes, max_bytes: int) -> bytes:
    """The content in UTF-8, with plain spaces where a web page had no-break ones."""
    if data.startswith(b"\x1f\x8b"):
        data = _decompress(data, max_bytes)
    if len(data) > max_bytes:
        raise InputTooLargeError(f"the content is larger than the limit of {_size(max_bytes)}")
    encoding = json.detect_encoding(data)
    if encoding == "utf-8" and data.isascii():
        return data  # Spares two copies of a large dump.
    return data.decode(encoding, errors="replace").replace("\N{NO-BREAK SPACE}", " ").encode()


def _size(count: int) -> str:
    return f"{count / MIB:g} MiB" if count >= MIB else f"{count} bytes"


def _decompress(data: bytes, max_bytes: int) -> bytes:
    packed, content = io.BytesIO(data), io.BytesIO()
    try:
        with gzip.GzipFile(fileobj=packed) as stream:
            while content.tell() <= max_bytes and (chunk := stream.read(MIB)):
                content.write(chunk)
                if content.tell() > max(16 * MIB, MAX_COMPRESSION_RATIO * packed.tell()):
                    raise InputTooLargeError(f"it unpacks to over {MAX_COMPRESSION_RATIO} times its size, the limit")
    except (OSError, EOFError, zlib.error):
        raise InputError("the gzip data is damaged or cut short") from None
    return content.getvalue()


def without_prompts(data: bytes) -> bytes:
    """JSON, YAML or XML without what a terminal showed around it. Lines keep their numbers."""
    start = _CONTENT_START.search(data, 0, HEAD_BYTES)
    if start and (above := data[: start.start()]).strip():
        data = b"".join((b"\n" * above.count(b"\n"), memoryview(data)[len(above) :]))
    below = _LAST_PROMPT.search(data, max(0, len(data) - 300))
    return data[: below.start() + 1] if below else data
