"""Regular expressions, in RE2's syntax and linear time."""

from collections.abc import Callable
from functools import lru_cache
from typing import Protocol

from allocator.cel import cost
from allocator.cel.errors import EvaluationError
from allocator.cel.library.overload import method

FUNCTIONS = ("matches", "find", "findAll")
_MAX_PROGRAM_BYTES = 1 << 20


class _Match(Protocol):
    def span(self) -> tuple[int, int]: ...


@lru_cache(maxsize=64)
def searcher(pattern: str) -> tuple[Callable[[bytes, int], _Match | None], int]:
    """The pattern's search function, and the number of instructions that it compiled to."""
    import re2

    options = re2.Options()
    options.log_errors = False
    options.never_capture = True
    options.max_mem = _MAX_PROGRAM_BYTES
    try:
        compiled = re2.compile(pattern.encode(), options)
    except re2.error as error:
        reason = error.args[0].decode(errors="replace")
        raise EvaluationError(f"invalid regular expression: {reason[:100]}") from None
    return compiled.search, compiled.programsize


def _find_all(text: str, pattern: str, limit: int = -1) -> list[str]:
    """As in Go, an empty match straight after another match does not count."""
    search, data = searcher(pattern)[0], text.encode()
    found: list[str] = []
    at, last_end = 0, -1
    while len(found) != limit and at <= len(data) and (match := search(data, at)):
        start, end = match.span()
        if end != last_end:
            found.append(data[start:end].decode(errors="replace"))
        at, last_end = end + (start == end), end
        while at < len(data) and data[at] & 0xC0 == 0x80:
            at += 1
    return found


def _search_cost(text: str, pattern: str, *_: object) -> int:
    """A short pattern such as `\\pL{200}` can be a large program, and is then charged as one."""
    size = max(len(pattern), searcher(pattern)[1] // 8)
    return cost.tenths(len(text) + 1) * ((size + 3) // 4)


def _find_all_cost(text: str, pattern: str, *_: object) -> int:
    """Each character can be a match, after which the rest may be scanned again."""
    return _search_cost(text, pattern) + len(text) + len(text) ** 2 // 1000


OVERLOADS = [
    method("matches", "string string", lambda text, pattern: bool(_find_all(text, pattern, 1)), _search_cost),
    method("find", "string string -> string", lambda text, pattern: "".join(_find_all(text, pattern, 1)), _search_cost),
    method("findAll", "string string -> list<string>", _find_all, _find_all_cost),
    method("findAll", "string string int -> list<string>", _find_all, _find_all_cost),
]
