"""What Kubernetes refuses in an expression whose types check."""

import math
import re
from collections.abc import Iterator

from allocator.cel.errors import EvaluationError
from allocator.cel.syntax import Call, Collection, Constant, Entry, Node, children, error_at

Fault = tuple[Node, str]


def _value_type(entry: Entry) -> str:
    kind = entry.value.type
    return kind.removeprefix("optional_type(")[:-1] if entry.optional and kind != "dyn" else kind


def _mixed_types(node: Collection) -> Iterator[Fault]:
    keys = [(entry.key, entry.key.type) for entry in node.entries if entry.key]
    values = [(entry.value, _value_type(entry)) for entry in node.entries]
    for column in (keys, values):
        for item, kind in column:
            if kind != column[0][1]:
                yield item, f"expected type '{column[0][1]}' but found '{kind}'"


def _check_call(node: Call) -> None:
    match node.arguments:
        case (Constant(value=str(template)), Collection(is_map=False) as values) if node.function == "format":
            from allocator.cel.library.interpolation import check_template

            check_template(template, values)
        case (items,) if node.function == "flatten" and not re.match(r"(list\()?(dyn|any)|list\(list", items.type):
            raise EvaluationError(f"found no matching overload for 'flatten' applied to '({items.type})'")


def _faults(node: Node, may_mix: bool) -> Iterator[Fault]:
    if isinstance(node, Call):
        may_mix = may_mix or node.function == "format"
        try:
            _check_call(node)
        except EvaluationError as error:
            yield node, str(error)
    elif isinstance(node, Collection) and not may_mix:
        yield from _mixed_types(node)
    elif isinstance(node, Constant) and node.value in (math.inf, -math.inf):
        yield node, "invalid double literal"
    for child in children(node):
        yield from _faults(child, may_mix)


def validate(expression: str, tree: Node) -> None:
    for node, problem in _faults(tree, may_mix=False):
        raise error_at(expression, node.offset, problem)
