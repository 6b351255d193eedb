"""Kubernetes' library for semantic versions."""

import re

from allocator.cel import cost
from allocator.cel.errors import EvaluationError
from allocator.cel.library.overload import function, method, ordering_methods, succeeds
from allocator.cel.values import MAX_UINT, Opaque, as_signed

_WORDS = r"[0-9A-Za-z-]+(?:\.[0-9A-Za-z-]+)*"
_SYNTAX = rf"([0-9]+)\.([0-9]+)\.([0-9]+)(?:-({_WORDS}))?(?:\+{_WORDS})?"
_MAX_LENGTH = 1024  # Comparing two versions costs one unit, so they have to be short.


class Version(Opaque, frozen=True, order=True):
    """Its fields sort in order of precedence."""

    KIND = "Semver"
    numbers: tuple[int, ...]
    released: bool
    prerelease: tuple[tuple[str, int], ...]  # A number is ("", number), and so precedes any (word, 0).


def _is_number(digits: str) -> bool:
    return len(digits) <= 20 and digits == str(int(digits)) and int(digits) <= MAX_UINT


def _one_number_first(part: str) -> str:
    rest = part.lstrip("0")
    return rest if rest[:1].isdigit() else f"0{rest}"


def _normalised(text: str) -> str:
    """Without a leading "v" or leading zeros, and padded to three parts."""
    parts = [_one_number_first(part) if len(part) > 1 else part for part in text.removeprefix("v").split(".", 2)]
    return ".".join(parts if re.search("[+-]", parts[-1]) else [*parts, "0", "0"][:3])


def parse_version(text: str, normalise: bool = False) -> Version:
    parts = len(text) <= _MAX_LENGTH and re.fullmatch(_SYNTAX, _normalised(text) if normalise else text)
    if parts:
        numbers, words = parts.groups()[:3], parts[4].split(".") if parts[4] else []
        if all(_is_number(word) for word in (*numbers, *words) if word.isdigit()):
            prerelease = tuple(("", int(word)) if word.isdigit() else (word, 0) for word in words)
            return Version(tuple(map(int, numbers)), not words, prerelease)
    raise EvaluationError(f"{text[:80]!r} is not a semantic version such as 1.2.3")


OVERLOADS = [
    function("semver", "string -> Semver", parse_version, cost.scan),
    function("semver", "string bool -> Semver", parse_version, cost.scan),
    function("isSemver", "string -> bool", succeeds(parse_version), cost.scan),
    function("isSemver", "string bool -> bool", succeeds(parse_version), cost.scan),
    *ordering_methods("Semver", lambda left, right: (left > right) - (left < right)),
    method("major", "Semver -> int", lambda version: as_signed(version.numbers[0])),
    method("minor", "Semver -> int", lambda version: as_signed(version.numbers[1])),
    method("patch", "Semver -> int", lambda version: as_signed(version.numbers[2])),
]
