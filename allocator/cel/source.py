"""Cutting and editing the text of a valid expression, so that the result reads as its author wrote it."""

import re
from collections.abc import Iterable
from itertools import pairwise

import msgspec
from msgspec import Struct

from allocator.cel.syntax import Constant, Node, Select
from allocator.model.slices import Scalar

_RAW_STRING = r"""(?:[bB]?[rR]|[rR][bB])(?P<raw>"{3}|'{3}|"|').*?(?:(?P=raw)|\Z)"""
_STRING = r"""[bB]?(?P<quote>"{3}|'{3}|"|')(?:\\.|[^\\])*?(?:(?P=quote)|\\?\Z)"""
_TOKEN = re.compile(rf"//[^\n]*|{_RAW_STRING}|{_STRING}|`[^`]*`|\w+|&&|\|\||\.\s*\?|\S", re.DOTALL)
_RESERVED = ("in", "true", "false", "null")


class Token(Struct, frozen=True):
    text: str
    start: int
    end: int
    depth: int  # Brackets count as outside what they enclose.


class Clause(Struct, frozen=True):
    text: str
    expression: str  # The text within the bindings that it uses.


def tokenise(expression: str) -> list[Token]:
    tokens, depth = [], 0
    for match in _TOKEN.finditer(expression):
        if not (text := match[0]).startswith("//"):
            depth -= text in (")", "]", "}")
            tokens.append(Token(text, match.start(), match.end(), depth))
            depth += text in ("(", "[", "{")
    return tokens


def _split(tokens: list[Token], separator: str) -> list[list[Token]]:
    cuts = [at for at, token in enumerate(tokens) if token.text == separator and token.depth == tokens[0].depth]
    return [tokens[start + 1 : end] for start, end in pairwise([-1, *cuts, len(tokens)])]


def _inside(tokens: list[Token], *opening: str) -> list[Token]:
    """What lies between `opening` and its bracket, if those are the two ends of the tokens."""
    inner = tokens[len(opening) : -1]
    encloses = all(token.depth > tokens[0].depth for token in inner)
    return inner if encloses and tuple(token.text for token in tokens[: len(opening)]) == opening else []


def split_clauses(expression: str) -> list[Clause]:
    """The operands of the outermost `&&`s, looking through brackets and `cel.bind`."""

    def text(tokens: list[Token]) -> str:
        return expression[tokens[0].start : tokens[-1].end]

    def within(clause: Clause, name: str, value: str) -> Clause:
        if all(token.text != name for token in tokenise(clause.expression)):
            return clause
        return Clause(clause.text, f"cel.bind({name},{value},{clause.expression})")

    def clauses(tokens: list[Token]) -> list[Clause]:
        if inner := _inside(tokens, "("):
            return clauses(inner)
        if inner := _inside(tokens, "cel", ".", "bind", "("):
            name, value, body = _split(inner, ",")
            return [within(clause, name[-1].text, text(value)) for clause in clauses(body)]
        operands = _split(tokens, "&&")
        if len(operands) == 1 or any(len(_split(tokens, looser)) > 1 for looser in ("||", "?")):
            return [Clause(text(tokens), text(tokens))]
        return [clause for operand in operands for clause in clauses(operand)]

    return clauses(tokenise(expression))


def _spelled(value: Scalar, like: str) -> str:
    text = msgspec.json.encode(value).decode()
    if isinstance(value, str) and like.endswith("'"):
        return "'" + text[1:-1].replace("'", "\\'") + "'"
    return text


def _edit(tokens: list[Token], node: Node, value: Scalar) -> tuple[int, int, str]:
    at = next(at for at, token in enumerate(tokens) if token.end > node.offset)
    if isinstance(node, Constant):
        last = tokens[at + (tokens[at].text == "-")]
        return tokens[at].start, last.end, _spelled(value, last.text)
    if isinstance(node, Select) and node.tests_presence:  # Its offset is that of the bracket after `has`.
        end = next(end for end in range(at + 1, len(tokens)) if tokens[end].depth == tokens[at].depth)
        at = next(dot for dot in range(end, at, -1) if tokens[dot].text == ".")
    dot, field = tokens[at : at + 2]
    name = str(value)
    plain = name.isascii() and name.isidentifier() and name not in _RESERVED
    return dot.start, field.end, dot.text + name if plain else f"[{dot.text[1:]}{_spelled(name, '')}]"


def rewrite(expression: str, changes: Iterable[tuple[Node, Scalar]]) -> str:
    """Gives each node, a literal or a field selection, a new value or name."""
    tokens = tokenise(expression)
    for start, end, text in sorted({_edit(tokens, node, value) for node, value in changes}, reverse=True):
        expression = expression[:start] + text + expression[end:]
    return expression
