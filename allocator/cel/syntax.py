"""The type-checked tree of an expression, read from a serialised `cel.expr.CheckedExpr`."""

from collections.abc import Iterator
from functools import lru_cache

from msgspec import Struct

from allocator.cel.errors import CompileError
from allocator.cel.messages import Message, parse
from allocator.cel.values import UInt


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
    match _only_field(parse("Type", data)):
        case "primitive", number:
            return _PRIMITIVES[number]
        case "well_known", number:
            return _WELL_KNOWN[number]
        case "null", _:
            return "null_type"
        case "list", kind:
            return f"list({_type_name(kind.element)})"
        case "map", kind:
            return f"map({_type_name(kind.key)}, {_type_name(kind.value)})"
        case "type", kind:
            return f"type({_type_name(kind)})"
        case "abstract", kind:
            parameters = ", ".join(map(_type_name, kind.parameters))
            return f"{kind.name}({parameters})" if parameters else str(kind.name)
        case "message", name:
            return str(name)
    return "dyn"


def _only_field(message: Message) -> tuple[str, Message]:
    """The name and value of the member of a `oneof` that is set. It has the highest number of the fields present."""
    fields = message.ListFields()
    return (fields[-1][0].name, fields[-1][1]) if fields else ("", None)


def _constant(constant: Message) -> object:
    kind, value = _only_field(constant)
    return UInt(value) if kind == "uint" else value


def _name(head: tuple[int, str], name: str) -> Node:
    """The checker knows the fields of `device` as variables of their own, with dots in their names."""
    variable, _, field = name.lstrip(".").partition(".")
    if variable == "device" and field:
        return Select(*head, Name(head[0], "dyn", ".device"), field, tests_presence=False)
    return Name(*head, name)


class _Reader:
    def __init__(self, expression: str, checked: Message) -> None:
        self.expression = expression
        self.types = {entry.key: entry.value for entry in checked.type_map}
        self.offsets = {entry.key: entry.value for entry in checked.source_info.positions}

    def node(self, data: bytes) -> Node:
        expr = parse("Expr", data)
        head = self.offsets.get(expr.id, 0), _type_name(self.types.get(expr.id, b""))
        kind, body = _only_field(expr)
        match kind:
            case "constant":
                return Constant(*head, _constant(body))
            case "ident":
                return _name(head, body.name)
            case "select":
                return Select(*head, self.node(body.operand), body.field, body.test_only)
            case "call":
                arguments = tuple(map(self.node, (*body.target, *body.args)))
                return Call(*head, body.function, arguments, is_method=bool(body.target))
            case "list":
                optional = set(body.optional_indices)
                items = (Entry(self.node(item), index in optional) for index, item in enumerate(body.elements))
                return Collection(*head, tuple(items), is_map=False)
            case "struct" if body.message_name:
                raise error_at(self.expression, head[0], f"a selector cannot build a {body.message_name}")
            case "struct":
                return Collection(*head, tuple(map(self._map_entry, body.entries)), is_map=True)
        return self._comprehension(head, body)

    def _map_entry(self, entry: Message) -> Entry:
        return Entry(self.node(entry.value), entry.optional_entry, self.node(entry.map_key))

    def _comprehension(self, head: tuple[int, str], body: Message) -> Node:
        start, result = self.node(body.accu_init), self.node(body.result)
        if body.iter_var == "#unused":
            return Bind(*head, body.accu_var, start, result)
        variables = tuple(filter(None, (body.iter_var, body.iter_var2)))
        over, condition, step = map(self.node, (body.iter_range, body.loop_condition, body.loop_step))
        return Loop(*head, variables, over, body.accu_var, start, condition, step, result)


def read_tree(expression: str, serialised: bytes) -> Node:
    checked = parse("Packed", serialised).value
    return _Reader(expression, checked).node(checked.expr)
