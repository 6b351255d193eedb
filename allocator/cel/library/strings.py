"""CEL's strings extension, version 2. Positions count code points."""

from allocator.cel import cost
from allocator.cel.errors import EvaluationError
from allocator.cel.library.overload import function, method
from allocator.cel.values import MAX_INT, kind_of

ESCAPES = {ord(raw): f"\\{letter}" for raw, letter in zip('\a\b\f\n\r\t\v\\"', 'abfnrtv\\"', strict=True)}
_SPACES = "\t\n\v\f\r \x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))


def _check_position(position: int, last: int) -> None:
    if not 0 <= position <= last:
        raise EvaluationError(f"index out of range: {position}")


def _char_at(text: str, position: int) -> str:
    _check_position(position, len(text))
    return text[position : position + 1]


def _index_of(text: str, part: str, start: int = 0) -> int:
    if not part:
        return start
    _check_position(start, MAX_INT)
    return text.find(part, start)


def _last_index_of(text: str, part: str, start: int) -> int:
    if not part:
        return start
    _check_position(start, MAX_INT)
    return text.rfind(part, 0, start + len(part)) if start < len(text) else -1


def _substring(text: str, start: int, end: int) -> str:
    _check_position(start, len(text))
    _check_position(end, len(text))
    if start > end:
        raise EvaluationError(f"invalid substring range. start: {start}, end: {end}")
    return text[start:end]


def _split(text: str, separator: str, limit: int = -1) -> list[str]:
    if not limit:
        return []
    if separator:
        return text.split(separator, max(limit - 1, -1))
    return [*text[: limit - 1], text[limit - 1 :]] if 0 < limit < len(text) else list(text)


def _join(items: list[object], separator: str = "") -> str:
    for item in items:
        if not isinstance(item, str):
            raise EvaluationError(f"join: invalid input of type {kind_of(item)}")
    return separator.join(map(str, items))


def _replace_cost(text: str, old: str, new: str, limit: int = -1) -> int:
    count = text.count(old) if limit < 0 else min(text.count(old), limit)
    return cost.tenths(2 * len(text) + count * len(new))


def _split_cost(text: str, separator: str, *_: object) -> int:
    return cost.weight(text) + text.count(separator)


def _join_cost(items: list[object], separator: str = "") -> int:
    return cost.weight(items) + cost.tenths(len(items) * len(separator))


OVERLOADS = [
    method("charAt", "string int -> string", _char_at),
    method("indexOf", "string string -> int", _index_of, cost.scan),
    method("indexOf", "string string int -> int", _index_of, cost.scan),
    method("lastIndexOf", "string string -> int", str.rfind, cost.product),
    method("lastIndexOf", "string string int -> int", _last_index_of, cost.product),
    method("lowerAscii", "string -> string", lambda text: text.encode().lower().decode(), cost.scan),
    method("upperAscii", "string -> string", lambda text: text.encode().upper().decode(), cost.scan),
    method("replace", "string string string -> string", str.replace, _replace_cost),
    method("replace", "string string string int -> string", str.replace, _replace_cost),
    method("split", "string string -> list<string>", _split, _split_cost),
    method("split", "string string int -> list<string>", _split, _split_cost),
    method("substring", "string int -> string", lambda text, start: _substring(text, start, len(text)), cost.scan),
    method("substring", "string int int -> string", _substring, cost.scan),
    method("trim", "string -> string", lambda text: text.strip(_SPACES), cost.scan),
    method("join", "list<string> -> string", _join, _join_cost),
    method("join", "list<string> string -> string", _join, _join_cost),
    function("strings.quote", "string -> string", lambda text: f'"{text.translate(ESCAPES)}"', cost.scan),
]
