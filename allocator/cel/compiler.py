"""Turns a checked tree into closures."""

from collections.abc import Callable, Iterable

from allocator.cel.cost import COST_LIMIT, CostLimitError, weight
from allocator.cel.device import attribute_value, device_value
from allocator.cel.errors import EvaluationError
from allocator.cel.library import Library, regexes
from allocator.cel.library.operators import find, index
from allocator.cel.syntax import Bind, Call, Collection, Constant, Entry, Loop, Name, Node, Select, error_at, walk
from allocator.cel.values import Map, Optional, Type, kind_of, no_overload
from allocator.model.slices import Device

LAZY_FUNCTIONS = frozenset({"_&&_", "_||_", "_?_:_", "@not_strictly_false", "or", "orValue"})
_CONVERSIONS = frozenset({"bool", "bytes", "double", "duration", "dyn", "int", "string", "timestamp", "type", "uint"})
_TYPE_NAMES = {
    **{name: name for name in ("bool", "bytes", "double", "int", "list", "map", "string", "type", "uint")},
    **{name: name for name in ("null_type", "optional_type")},
    "google.protobuf.Duration": "duration",
    "google.protobuf.Timestamp": "timestamp",
}
_LIST_COST, _MAP_COST = 10, 30
_ATTRIBUTE_COST = 4  # One for each step of the path.
_UNSET = object()


class DeviceNeededError(Exception):
    """The driver's name alone does not settle the expression."""


class Frame:
    """The state of one evaluation."""

    __slots__ = ("cost", "device", "device_value", "driver", "variables")

    def __init__(self, driver: str, device: Device | None) -> None:
        self.driver = driver
        self.device = device
        self.device_value: Map | None = None
        self.cost = 0
        self.variables: dict[object, object] = {}

    def charge(self, amount: int) -> None:
        self.cost += amount
        if self.cost > COST_LIMIT:
            raise CostLimitError


Code = Callable[[Frame], object]
Scope = dict[str, Code]


class _Fixed:
    """Code whose value is known beforehand."""

    def __init__(self, value: object) -> None:
        self.value = value

    def __call__(self, frame: Frame) -> object:
        return self.value


def _attempt(code: Code, frame: Frame) -> object:
    """The value, or the failure as a value."""
    try:
        return code(frame)
    except EvaluationError as error:
        return error.with_traceback(None)


def _device(frame: Frame) -> Map:
    if frame.device is None:
        raise DeviceNeededError
    frame.cost += 1
    if frame.device_value is None:
        frame.device_value = device_value(frame.driver, frame.device)
    return frame.device_value


def _attribute(name: str, in_general: Code) -> Code:
    """`device.attributes[domain].key`, which most selectors are made of, without building the maps on the way."""

    def run(frame: Frame) -> object:
        if frame.device is None or (attribute := frame.device.attribute(frame.driver, name)) is None:
            return in_general(frame)
        frame.cost += _ATTRIBUTE_COST
        return attribute_value(attribute)

    return run


def _driver(frame: Frame) -> str:
    frame.cost += 2
    return frame.driver


def _variable(initial: Code | None = None) -> Code:
    """Reads a new variable, which frames keep under this very function. `initial` runs on first use."""

    def read(frame: Frame) -> object:
        frame.cost += 1
        value = frame.variables[read]
        if value is _UNSET and initial:
            value = frame.variables[read] = _attempt(initial, frame)
        if isinstance(value, EvaluationError):
            raise value
        return value

    return read


def _logical(name: str, left: Code, right: Code) -> Code:
    """An operand that decides the result absorbs a failure of the other."""
    decisive = name == "_||_"
    neutral = not decisive

    def run(frame: Frame) -> bool:
        if (first := _attempt(left, frame)) is decisive or (second := _attempt(right, frame)) is decisive:
            return decisive
        if first is neutral and second is neutral:
            return neutral
        fault = second if first is neutral else first
        raise fault if isinstance(fault, EvaluationError) else no_overload(name, fault)

    return run


def _conditional(condition: Code, then: Code, otherwise: Code) -> Code:
    def run(frame: Frame) -> object:
        if not isinstance(holds := condition(frame), bool):
            raise no_overload("?:", holds)
        return then(frame) if holds else otherwise(frame)

    return run


def _fallback(name: str, first: Code, second: Code) -> Code:
    def run(frame: Frame) -> object:
        if not isinstance(optional := first(frame), Optional):
            raise no_overload(name, optional)
        if not optional.present:
            return second(frame)
        return optional if name == "or" else optional.value

    return run


def _lazy_call(name: str, arguments: list[Code]) -> Code:
    if name == "_?_:_":
        return _conditional(*arguments)
    if name == "@not_strictly_false":
        return lambda frame: _attempt(arguments[0], frame) is not False
    return _fallback(name, *arguments) if name.startswith("or") else _logical(name, *arguments)


def _append(accumulator: Code, items: Code) -> Code:
    """The step of `map` and `filter`, in place so that they take linear time."""

    def run(frame: Frame) -> object:
        target, more = accumulator(frame), items(frame)
        assert isinstance(target, list)
        assert isinstance(more, list)
        frame.charge(weight(more))
        target += more
        return target

    return run


def _pattern(source: Code) -> Code:
    return lambda frame: regexes.compile_pattern(source(frame), frame.charge)


def _bindings(collection: object, count: int) -> Iterable[tuple[object, ...]]:
    if isinstance(collection, Map):
        return collection.items()
    if isinstance(collection, list):
        return enumerate(collection) if count == 2 else zip(collection)
    raise EvaluationError(f"got '{kind_of(collection)}', expected iterable type")


def _copy(start: object) -> object:
    return [] if isinstance(start, list) else Map({}) if isinstance(start, Map) else start


class _Compiler:
    def __init__(self, expression: str, library: Library) -> None:
        self.expression = expression
        self.library = library
        self.constants = Frame("", None)  # One budget for all that is worked out beforehand.

    def compile(self, node: Node, scope: Scope) -> Code:
        match node:
            case Constant():
                return _Fixed(node.value)
            case Name():
                return self._name(node, scope)
            case Select():
                return self._select(node, scope)
            case Call():
                return self._call(node, scope)
            case Collection():
                return self._collection(node, scope)
            case Bind():
                return self._bind(node, scope)
        assert isinstance(node, Loop)
        return self._loop(node, scope)

    def _name(self, node: Name, scope: Scope) -> Code:
        if node.name in scope:
            return scope[node.name]
        name = node.name.lstrip(".")
        if name == "device":
            return _device
        if name not in _TYPE_NAMES:
            raise error_at(self.expression, node.offset, f"undeclared reference to '{name}'")
        return _Fixed(Type(_TYPE_NAMES[name]))

    def _select(self, node: Select, scope: Scope) -> Code:
        operand, field = self.compile(node.operand, scope), node.field
        if node.tests_presence:
            return lambda frame: find(operand(frame), field).present
        if operand is _device and field == "driver":
            return _driver

        def run(frame: Frame) -> object:
            frame.cost += 1
            return index(operand(frame), field)

        match node.operand:
            case Call(
                function="_[_]",
                arguments=(Select(operand=Name() as root, field="attributes"), Constant(value=str(domain))),
            ) if self._name(root, scope) is _device and "/" not in domain + field:
                return _attribute(f"{domain}/{field}", run)
        return run

    def _call(self, node: Call, scope: Scope) -> Code:
        name, resolve = node.function, self.library.resolve
        arguments = [self.compile(argument, scope) for argument in node.arguments]
        match node.arguments:
            case _ if name in LAZY_FUNCTIONS:
                return _lazy_call(name, arguments)
            case (Name(name="@result"), Collection()):
                if name == "_+_":
                    return _append(*arguments)
            case (_, Collection(entries=(), is_map=False)) if name == "@in":
                return _Fixed(False)  # Upstream never looks at the left side.
            case (_, pattern, *_) if name in regexes.FUNCTIONS:
                source = arguments[1]
                arguments[1] = self._folded(pattern, _pattern(source), [source])
            case (_,) if name == "sum":
                arguments.append(_Fixed(Type(node.type)))  # An empty list sums to the zero of its static type.

        def run(frame: Frame) -> object:
            values = [argument(frame) for argument in arguments]
            overload = resolve(name, values)
            frame.charge(overload.cost(*values))
            return overload.run(*values)

        return self._folded(node, run, arguments) if name in _CONVERSIONS else run

    def _collection(self, node: Collection, scope: Scope) -> Code:
        def compile_entry(entry: Entry) -> tuple[Code, Code, bool]:
            key = self.compile(entry.key, scope) if entry.key else _Fixed(None)
            return key, self.compile(entry.value, scope), entry.optional

        entries = [compile_entry(entry) for entry in node.entries]

        def present(frame: Frame) -> Iterable[tuple[object, object]]:
            for key_code, value_code, optional in entries:
                key, value = key_code(frame), value_code(frame)
                if not optional:
                    yield key, value
                elif not isinstance(value, Optional):
                    raise EvaluationError(f"cannot initialize an optional entry from a {kind_of(value)}")
                elif value.present:
                    yield key, value.value

        def build_list(frame: Frame) -> object:
            items = [value for _, value in present(frame)]
            frame.charge(max(_LIST_COST, weight(items)))
            return items

        def build_map(frame: Frame) -> object:
            result = Map({})
            for key, value in present(frame):
                result.put(key, value)
            frame.charge(max(_MAP_COST, weight(result)))
            return result

        parts = [part for key, value, _ in entries for part in (key, value)]
        return self._folded(node, build_map if node.is_map else build_list, parts)

    def _folded(self, node: Node, code: Code, parts: list[Code]) -> Code:
        """Upstream works out collections, conversions and regexes of constants once, and refuses those that fail."""
        if not all(isinstance(part, _Fixed) for part in parts):
            return code
        try:
            return _Fixed(code(self.constants))
        except EvaluationError as error:
            raise error_at(self.expression, node.offset, str(error)) from None
        except CostLimitError:
            raise error_at(self.expression, node.offset, "the regular expressions are too large") from None

    def _bind(self, node: Bind, scope: Scope) -> Code:
        variable = _variable(self.compile(node.value, scope))
        body = self.compile(node.body, scope | {node.name: variable})

        def run(frame: Frame) -> object:
            frame.variables[variable] = _UNSET
            return body(frame)

        return run

    def _loop(self, node: Loop, scope: Scope) -> Code:
        over, start = self.compile(node.over, scope), self.compile(node.start, scope)
        accumulator, variables = _variable(), [_variable() for _ in node.variables]
        inner = scope | dict(zip(node.variables, variables, strict=True)) | {node.accumulator: accumulator}
        condition, step, result = (self.compile(part, inner) for part in (node.condition, node.step, node.result))

        overhead = sum(1 for _ in walk(node.step)) // 8  # Constants and logic are free upstream, but they take time.

        def run(frame: Frame) -> object:
            bindings = _bindings(over(frame), len(variables))
            frame.variables[accumulator] = _copy(start(frame))
            for values in bindings:
                frame.charge(overhead)
                if not condition(frame):
                    break
                frame.variables.update(zip(variables, values, strict=False))
                frame.variables[accumulator] = _attempt(step, frame)
            return result(frame)

        return run


def compile_tree(expression: str, tree: Node, library: Library) -> Code:
    return _Compiler(expression, library).compile(tree, {})
