"""Regular expressions, in RE2's syntax and linear time."""

from collections.abc import Callable
from typing import Protocol

from allocator.cel import cost
from allocator.cel.errors import EvaluationError
from allocator.cel.library.overload import method
from allocator.cel.values import Opaque, no_overload

FUNCTIONS = ("matches", "find", "findAll")
_MAX_PROGRAM_BYTES = 1 << 20
_COMPILING_COST, _REFUSAL_COST = 20, 50_000  # RE2 may work up to its limit before it refuses.


class _Match(Protocol):
    def span(self) -> tuple[int, int]: ...


class Pattern(Opaque, frozen=True):
    """What the functions here get in place of the string that is their second argument."""

    KIND = "string"
    search: Callable[[bytes, int], _Match | None]
    size: int


def compile_pattern(source: object, charge: Callable[[int], None]) -> Pattern:
    import re2

    if not isinstance(source, str):
        raise no_overload("matches", "", source)
    charge(_COMPILING_COST + len(source) + 1000 * source.lower().count("\\p"))  # Unicode classes are slow to parse.
    options = re2.Options()
    options.log_errors = False
    options.never_capture = True
    options.max_mem = _MAX_PROGRAM_BYTES
    try:
        compiled = re2.compile(source.encode(), options)
    except re2.error as error:
        charge(_REFUSAL_COST)
        reason = error.args[0].decode(errors="replace")
        raise EvaluationError(f"invalid regular expression: {reason[:100]}") from None
    charge(compiled.programsize)
    return Pattern(compiled.search, max(len(source), compiled.programsize // 8))


def _find_all(text: str, pattern: Pattern, limit: int = -1) -> list[str]:
    """As in Go, an empty match straight after another match does not count."""
    data = text.encode()
    found: list[str] = []
    at, last_end = 0, -1
    while len(found) != limit and at <= len(data) and (match := pattern.search(data, at)):
        start, end = match.span()
        if end != last_end:
            found.append(data[start:end].decode(errors="replace"))
        at, last_end = end + (start == end), end
        while at < len(data) and data[at] & 0xC0 == 0x80:
            at += 1
    return found


def _search_cost(text: str, pattern: Pattern) -> int:
    return cost.tenths(len(text) + 1) * (pattern.size // 4 + 1)


def _find_all_cost(text: str, pattern: Pattern, *_: object) -> int:
    """Each character can be a match, after which the rest may be scanned again."""
    return _search_cost(text, pattern) * (1 + len(text) // 100) + 2 * len(text)


OVERLOADS = [
    method("matches", "string string", lambda text, pattern: bool(_find_all(text, pattern, 1)), _search_cost),
    method("find", "string string -> string", lambda text, pattern: "".join(_find_all(text, pattern, 1)), _search_cost),
    method("findAll", "string string -> list<string>", _find_all, _find_all_cost),
    method("findAll", "string string int -> list<string>", _find_all, _find_all_cost),
]
