"""Guards the checker from text that would overwhelm it, and bridges its few differences from Kubernetes' parser."""

import re
from collections.abc import Iterator

from allocator.cel.errors import CompileError
from allocator.cel.source import Token, tokenise
from allocator.cel.syntax import error_at

MAX_BYTES = 10 * 1024
_MAX_TYPE_WORK = 2_000_000
_NEEDS_A_LOOK = re.compile(r"[`{]|exists_one|has")


def _check_size(expression: str) -> None:
    try:
        size = len(expression.encode())
    except UnicodeEncodeError:
        raise CompileError("the expression is not valid Unicode") from None
    if size > MAX_BYTES:
        raise CompileError(f"the expression has {size:,} bytes; the limit is {MAX_BYTES:,}")


def _open_maps(tokens: list[Token]) -> Iterator[Token]:
    """Maps whose first key is not a literal. Each can double the size of a type, as `{x: x}` does."""
    for at, token in enumerate(tokens):
        if token.text == "{":
            first = " ".join(each.text[-1] if each.text[-1] in "\"'" else each.text for each in tokens[at + 1 : at + 4])
            if not re.match(r"""([?-] )?(["']|[0-9]\w*|true|false) :""", first):
                yield token


def _check_type_growth(expression: str, tokens: list[Token]) -> None:
    """The checker writes out the type of every node, and each bracket can make a type one level deeper."""
    work = len(tokens) * sum(token.text in ("(", "[", "{") for token in tokens)
    for token in _open_maps(tokens):
        if (work := 2 * work) > _MAX_TYPE_WORK:
            raise error_at(expression, token.start, "too many maps without literal keys for an expression this long")


def _has_three_arguments(tokens: list[Token], bracket: int) -> bool:
    commas = 0
    for at in range(bracket + 1, len(tokens)):
        if (below := tokens[at].depth - tokens[bracket].depth) <= 0:
            break
        commas += below == 1 and tokens[at].text == ","
    return commas == 2


def _respellings(tokens: list[Token]) -> Iterator[tuple[Token, str]]:
    for at, token in enumerate(tokens):
        match [each.text for each in tokens[at : at + 6]]:
            case ["exists_one", "(", *_] if _has_three_arguments(tokens, at + 1):
                yield token, "existsOne"
            case ["has", "(", "device", ".", "attributes" | "capacity", ")"]:
                yield tokens[at + 4], "driver"  # Also always there, and the checker knows it as a field.


def screen(expression: str) -> str:
    """The text to give the checker. Everything stays at its offset."""
    _check_size(expression)
    if not _NEEDS_A_LOOK.search(expression):
        return expression
    tokens = tokenise(expression)
    for token in tokens:
        if token.text.startswith("`"):
            raise error_at(expression, token.start, 'names cannot be quoted with `; write ["name"]')
    _check_type_growth(expression, tokens)
    for token, text in _respellings(tokens):
        expression = expression[: token.start] + text.ljust(len(token.text)) + expression[token.end :]
    return expression
