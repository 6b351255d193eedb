"""Telling the outputs in a paste from what a terminal, a chat or a ticket put around them."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice, pairwise
from typing import NamedTuple

from allocator.model.errors import InputTooLargeError
from allocator.readers.content import HEAD_BYTES
from allocator.readers.limits import MAX_OUTPUTS, MAX_PASTE_BYTES

_CONTENT_START = re.compile(
    rb"""^[ \t]*(?:
        \{ | \[\s*[{\]] | <[?!a-z] | ---(?:\s|$) | %YAML
        | - (?: [ ]*$ | [ ]+[{&!] )
        | (?:-[ ]+)? (?!(?i:warning):) ["']?[\w.-]+["']? [ ]* :(?:\s|$)
    )""",
    re.MULTILINE | re.VERBOSE,
)
_THEME_SIGNS = "\u276f | \u279c | \u03bb | \u00bb | \ue0b0".encode()  # Arrows, or a lambda.
_SHELL_LINE = rb"""(?! [\s"'{}\],<:] | -[-\s] | \[[\s{\]"] | [\w./-]+ [ ]* :(?:\s|$) )"""
# A prompt of up to three lines, perhaps with a command typed, or the end of a code fence or here-document.
_BELOW = rb"""(?: %(line)b [^\n]+ \s*\n ){0,2}
    (?: %(line)b [^\n]*? (?: [$#%%>] | %(signs)b ) (?:[ ][^\n]*)? | ``` | EOF ) \s*\Z""" % {
    b"line": _SHELL_LINE,
    b"signs": _THEME_SIGNS,
}
_BELOW_YAML = re.compile(rb"\n" + _BELOW, re.VERBOSE)
_BELOW_JSON = re.compile(rb"[\n}] (?![^\n]*\")" + _BELOW, re.VERBOSE)  # kubelet's files end without a newline.
# Between outputs only what is surely a prompt counts: a sign alone, or after a user and host, a path or a shell's name.
_PROMPT = (
    rb"""(?: \( [^\s)]{1,80} \)[ ] )?
    (?: (?: \[? [\w.-]{1,80} @ [\w.-] | PS[ ] | [~/] | [A-Z]:\\ | [a-z]{0,2}sh-\d ) [^\n]{0,200}? [$#%%>] | [$%%] | %b )
    (?: [ ][^\n]* )? (?=\n)"""
    % _THEME_SIGNS
)
# All start at the margin, which no text inside an object reaches.
_END_OF_OUTPUT = re.compile(
    rb"""\n (?:
        %(prompt)b
        | (?> (?:\{"[^\n]*)? \} ) (?= %(prompt)b )  # kubelet's files end without a newline.
        | \} (?= \n (?:---\n)? apiVersion: )  # JSON, then YAML.
        | [ ][ ]resourceVersion:[ ]"" (?=\n\{)  # YAML, then JSON.
    )"""
    % {b"prompt": _PROMPT},
    re.VERBOSE,
)
_FENCE = re.compile(rb"^(?:```|~~~)[^\n`]*$", re.MULTILINE)
_COLOUR = re.compile(rb"\x1b\[[0-9;?]{0,20}[a-zA-Z]")
_KUBERNETES = re.compile(rb'(?:^[ -]*|[{,] *)(?:apiVersion|kind):|"(?:apiVersion|kind)"\s*:', re.MULTILINE)


class Output(NamedTuple):
    text: bytes
    lines_above: int


def outputs(data: bytes) -> list[Output]:
    """The parts between prompts and code fences, and between JSON and YAML, without a terminal's colours."""
    if len(data) > MAX_PASTE_BYTES:
        return [Output(data, 0)]
    data = _COLOUR.sub(b"", data)
    found = []
    position = lines = 0
    for first, last in _code_blocks(data):
        ends = islice(_END_OF_OUTPUT.finditer(b"\n" + data[first:last]), MAX_OUTPUTS)
        cuts = [first + end.end() - 1 for end in ends]
        for start, end in pairwise([first, *cuts, last]):
            lines += data.count(b"\n", position, start)
            position = start
            found.append(Output(data[start:end], lines))
        if len(found) > MAX_OUTPUTS:
            raise InputTooLargeError(f"it has more than the limit of {MAX_OUTPUTS:,} prompts and code blocks")
    return found


def _code_blocks(data: bytes) -> Iterator[tuple[int, int]]:
    """The start and end of each part between fences, less the prose around them."""
    fences = [fence.span() for fence in _FENCE.finditer(data)] if b"```" in data or b"~~~" in data else []
    has_prose = fences and len(fences) % 2 == 0
    for index, ((_, start), (end, _)) in enumerate(pairwise([(0, 0), *fences, (len(data), len(data))])):
        if index % 2 or not has_prose or has_objects(data[start:end]):
            yield start, end


def joined(parts: Iterable[Output]) -> bytes:
    """As one text, in which each line has the number that it had."""
    texts, lines = [], 0
    for text, lines_above in parts:
        texts.append(b"\n" * (lines_above - lines) + text)
        lines = lines_above + text.count(b"\n")
    return b"".join(texts)


def has_objects(text: bytes) -> bool:
    return bool(_KUBERNETES.search(text, 0, HEAD_BYTES))


def has_document(text: bytes) -> bool:
    """Whether any line looks like the start of JSON, YAML or XML."""
    return bool(_CONTENT_START.search(text, 0, HEAD_BYTES))


def without_prompts(data: bytes) -> bytes:
    """JSON, YAML or XML without what a terminal showed above and below it. Lines keep their numbers."""
    start = _CONTENT_START.search(data, 0, HEAD_BYTES)
    if start and (above := data[: start.start()]).strip():
        data = b"".join((b"\n" * above.count(b"\n"), memoryview(data)[len(above) :]))
    is_json = start and start[0].lstrip().startswith((b"{", b"["))
    below = (_BELOW_JSON if is_json else _BELOW_YAML).search(data, max(0, len(data) - 400))
    return data[: below.start() + 1] if below else data
