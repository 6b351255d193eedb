"""The type-checked tree of an expression, read from a serialised `cel.expr.CheckedExpr`.

The bare numbers here are field numbers of cel/expr/checked.proto and cel/expr/syntax.proto.
"""

import struct
from collections.abc import Iterator
from functools import lru_cache

from msgspec import Struct

from allocator.cel.errors import CompileError
from allocator.cel.values import UInt, as_signed
from allocator.cel.wire import Message, read_packed


class Node(Struct, frozen=True):
    offset: int  # In characters, from the start of the expression.
    type: str


class Constant(Node, frozen=True):
    value: object


class Name(Node, frozen=True):
    name: str  # A leading dot means the global of that name.


class Select(Node, frozen=True):
    operand: Node
    field: str
    tests_presence: bool


class Call(Node, frozen=True):
    function: str
    arguments: tuple[Node, ...]  # A method's receiver comes first.
    is_method: bool


class Entry(Struct, frozen=True):
    """An item of a list or, with a key, of a map. An optional one is left out if it has no value."""

    value: Node
    optional: bool
    key: Node | None = None


class Collection(Node, frozen=True):
    entries: tuple[Entry, ...]
    is_map: bool


class Bind(Node, frozen=True):
    name: str
    value: Node
    body: Node


class Loop(Node, frozen=True):
    """What macros such as `all` and `map` expand to."""

    variables: tuple[str, ...]
    over: Node
    accumulator: str
    start: Node
    condition: Node
    step: Node
    result: Node


def children(node: Node) -> tuple[Node, ...]:
    match node:
        case Select():
            return (node.operand,)
        case Call():
            return node.arguments
        case Collection():
            return tuple(part for entry in node.entries for part in (entry.key, entry.value) if part)
        case Bind():
            return node.value, node.body
        case Loop():
            return node.over, node.start, node.condition, node.step, node.result
    return ()


def walk(node: Node) -> Iterator[Node]:
    yield node
    for child in children(node):
        yield from walk(child)


def error_at(expression: str, offset: int, problem: str) -> CompileError:
    before = expression[:offset]
    return CompileError(problem, before.count("\n") + 1, offset - before.rfind("\n"))


_PRIMITIVES = ("", "bool", "int", "uint", "double", "string", "bytes")
_WELL_KNOWN = ("", "any", "timestamp", "duration")


@lru_cache(maxsize=256)
def _type_name(data: bytes) -> str:
    kind = Message(data)
    if primitive := kind.number(3):
        return _PRIMITIVES[primitive]
    if well_known := kind.number(5):
        return _WELL_KNOWN[well_known]
    if 2 in kind.numbers:
        return "null_type"
    if 6 in kind.blobs:
        return f"list({_type_name(Message(kind.blob(6)).blob(1))})"
    if 7 in kind.blobs:
        pair = Message(kind.blob(7))
        return f"map({_type_name(pair.blob(1))}, {_type_name(pair.blob(2))})"
    if 11 in kind.blobs:
        return f"type({_type_name(kind.blob(11))})"
    if 14 in kind.blobs:
        abstract = Message(kind.blob(14))
        parameters = ", ".join(map(_type_name, abstract.repeated(2)))
        return abstract.text(1) + (f"({parameters})" if parameters else "")
    return kind.text(9) or "dyn"


def _constant(constant: Message) -> object:
    match next(iter(constant.numbers or constant.blobs)):
        case 2:
            return bool(constant.number(2))
        case 3:
            return as_signed(constant.number(3))
        case 4:
            return UInt(constant.number(4))
        case 5:
            return struct.unpack("<d", constant.blob(5))[0]
        case 6:
            return constant.text(6)
        case 7:
            return constant.blob(7)
    return None


def _name(head: tuple[int, str], name: str) -> Node:
    """The checker knows the fields of `device` as variables of their own, with dots in their names."""
    variable, _, field = name.lstrip(".").partition(".")
    if variable == "device" and field:
        return Select(*head, Name(head[0], "dyn", ".device"), field, tests_presence=False)
    return Name(*head, name)


class _Reader:
    def __init__(self, expression: str, checked: Message) -> None:
        self.expression = expression
        self.types = {entry.number(1): entry.blob(2) for entry in map(Message, checked.repeated(3))}
        positions = map(Message, Message(checked.blob(5)).repeated(4))
        self.offsets = {entry.number(1): entry.number(2) for entry in positions}

    def node(self, data: bytes) -> Node:
        outer = Message(data)
        head = self.offsets.get(outer.number(2), 0), _type_name(self.types.get(outer.number(2), b""))
        kind = next(iter(outer.blobs))
        body = Message(outer.blob(kind))
        match kind:
            case 3:
                return Constant(*head, _constant(body))
            case 4:
                return _name(head, body.text(1))
            case 5:
                return Select(*head, self.node(body.blob(1)), body.text(2), bool(body.number(3)))
            case 6:
                arguments = tuple(map(self.node, body.repeated(1) + body.repeated(3)))
                return Call(*head, body.text(2), arguments, is_method=1 in body.blobs)
            case 7:
                optional = read_packed(body.blob(2))
                items = (Entry(self.node(item), index in optional) for index, item in enumerate(body.repeated(1)))
                return Collection(*head, tuple(items), is_map=False)
            case 8 if body.text(1):
                raise error_at(self.expression, head[0], f"a selector cannot build a {body.text(1)}")
            case 8:
                return Collection(*head, tuple(map(self._map_entry, body.repeated(2))), is_map=True)
        return self._comprehension(head, body)

    def _map_entry(self, data: bytes) -> Entry:
        entry = Message(data)
        return Entry(self.node(entry.blob(4)), bool(entry.number(5)), self.node(entry.blob(3)))

    def _comprehension(self, head: tuple[int, str], body: Message) -> Node:
        start, result = self.node(body.blob(4)), self.node(body.blob(7))
        if body.text(1) == "#unused":
            return Bind(*head, body.text(3), start, result)
        variables = tuple(name for name in (body.text(1), body.text(8)) if name)
        over, condition, step = (self.node(body.blob(field)) for field in (2, 5, 6))
        return Loop(*head, variables, over, body.text(3), start, condition, step, result)


def read_tree(expression: str, serialised: bytes) -> Node:
    checked = Message(Message(serialised).blob(2))  # It comes wrapped in a google.protobuf.Any.
    return _Reader(expression, checked).node(checked.blob(4))
