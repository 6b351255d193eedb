"""From the bytes of a file as it was saved or pasted to the content in it."""

import io
import json
import re
from typing import BinaryIO

from isal import igzip, igzip_lib

from allocator.model.errors import InputError, InputTooLargeError
from allocator.readers.limits import MAX_COMPRESSION_RATIO, MAX_INDENTED_TIMES, MIB

HEAD_BYTES = 64 * 1024
_CONTENT_START = re.compile(
    rb"""^[ \t]*(?:
        \{ | \[\s*[{\]] | <[?!a-z] | ---(?:\s|$) | %YAML
        | (?:-[ ]+)? (?!Warning:) ["']?[\w.-]+["']? [ ]* :(?:\s|$)
    )""",
    re.MULTILINE | re.VERBOSE,
)
_PROMPT_SIGNS = "[$#%>] | \u276f | \u279c | \u03bb | \u00bb | \ue0b0".encode()  # Themes use arrows, or a lambda.
_SHELL_LINE = rb"""(?! [\s"'{}\],<:] | -[-\s] | \[[\s{\]"] | [\w./-]+ [ ]* :(?:\s|$) )"""
# A prompt of up to three lines, perhaps with a command typed, or the end of a code fence or here-document.
_BELOW = rb"""(?: %(line)b [^\n]+ \s*\n ){0,2}
    (?: %(line)b [^\n]*? (?: %(signs)b ) (?:[ ][^\n]*)? | ``` | EOF ) \s*\Z""" % {
    b"line": _SHELL_LINE,
    b"signs": _PROMPT_SIGNS,
}
_BELOW_YAML = re.compile(rb"\n" + _BELOW, re.VERBOSE)
_BELOW_JSON = re.compile(rb"[\n}] (?![^\n]*\")" + _BELOW, re.VERBOSE)  # kubelet's files end without a newline.
_INDENTED_JSON = re.compile(rb'\s*\{\r?\n +"')
_INDENTATION = re.compile(rb"\n +")


def read_stream(stream: BinaryIO, max_bytes: int) -> bytes:
    """At most a little past the limit. JSON that is too large as kubectl indents it loses its indentation."""
    data = stream.read(max_bytes + 1)
    if len(data) <= max_bytes or not _INDENTED_JSON.match(data):
        return data
    kept, size = io.BytesIO(), 0
    for source in (io.BytesIO(data), stream):
        while chunk := source.read(MIB):
            kept.write(_INDENTATION.sub(b"\n", chunk))  # No string of JSON holds a line end.
            size += len(chunk)
            if kept.tell() > max_bytes or size > MAX_INDENTED_TIMES * max_bytes:
                return data
    return kept.getvalue()


def unpack(data: bytes, max_bytes: int) -> bytes:
    """The content in UTF-8, with plain spaces where a web page had no-break ones."""
    if data.startswith(b"\x1f\x8b"):
        data = _decompress(data, max_bytes)
    _check_size(len(data), max_bytes)
    encoding = json.detect_encoding(data)
    if encoding == "utf-8" and data.isascii():
        return data  # Spares two copies of a large dump.
    return data.decode(encoding, errors="replace").replace("\N{NO-BREAK SPACE}", " ").encode()


def _check_size(size: int, max_bytes: int) -> None:
    if size > max_bytes:
        limit = f"{max_bytes / MIB:g} MiB" if max_bytes >= MIB else f"{max_bytes} bytes"
        raise InputTooLargeError(f"the content is larger than the limit of {limit}")


def _decompress(data: bytes, max_bytes: int) -> bytes:
    """Measures first and keeps nothing, since filling memory takes far longer than unpacking."""
    packed, size = io.BytesIO(data), 0
    try:
        with igzip.open(packed) as stream:
            while chunk := stream.read(MIB // 4):
                size += len(chunk)
                _check_size(size, max_bytes)
                if size > max(16 * MIB, MAX_COMPRESSION_RATIO * packed.tell()):
                    raise InputTooLargeError(f"it unpacks to over {MAX_COMPRESSION_RATIO} times its size, the limit")
            stream.seek(0)
            content: bytes = stream.read(size)
            return content
    except (OSError, EOFError, igzip_lib.IsalError):  # type: ignore[misc]  # Its stub calls the class a value.
        raise InputError("the gzip data is damaged or cut short") from None


def without_prompts(data: bytes) -> bytes:
    """JSON, YAML or XML without what a terminal showed around it. Lines keep their numbers."""
    start = _CONTENT_START.search(data, 0, HEAD_BYTES)
    if start and (above := data[: start.start()]).strip():
        data = b"".join((b"\n" * above.count(b"\n"), memoryview(data)[len(above) :]))
    is_json = start and start[0].lstrip().startswith((b"{", b"["))
    below = (_BELOW_JSON if is_json else _BELOW_YAML).search(data, max(0, len(data) - 400))
    return data[: below.start() + 1] if below else data
