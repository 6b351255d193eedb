"""Which parts of a device an expression can read, found without running it."""

from msgspec import Struct

from allocator.cel.syntax import Bind, Call, Collection, Constant, Loop, Name, Node, Select, children
from allocator.model.slices import Scalar

_INDEXING = ("_[_]", "_[?_]", "_?._")
_SECTIONS = ("attributes", "capacity")


class Step(Struct, frozen=True):
    key: str
    node: Node  # The literal or the field selection that spells the key.


Path = tuple[Step, ...]  # From `device`.
Scope = dict[str, Path | None]


class Reference(Struct, frozen=True):
    """One mention of an attribute or a capacity."""

    section: str
    domain: Step
    key: Step

    @property
    def name(self) -> str:
        return f"{self.domain.key}/{self.key.key}"


class Literal(Struct, frozen=True):
    value: Scalar
    node: Node


class Test(Struct, frozen=True):
    """A comparison of an attribute with literals."""

    node: Node
    attribute: str
    literals: tuple[Literal, ...]


class Reads:
    def __init__(self, tree: Node) -> None:
        self._tree = tree
        self.references: list[Reference] = []
        self.whole_device = False
        self.any_value = False  # Whether it can read values that it does not name, and not only list their names.
        self.sharing = False  # Whether it reads `allowMultipleAllocations`.
        self.tests: list[Test] = []
        self._compared_with: dict[str, set[Scalar]] = {}
        self._used_otherwise: set[str] = set()
        self._use(tree, {})

    def names(self, *sections: str) -> tuple[str, ...]:
        return tuple(dict.fromkeys(each.name for each in self.references if each.section in sections))

    def only_compared_with(self, attribute: str) -> set[Scalar] | None:
        """The literals, if all that the expression does with the attribute's value is to test it for those."""
        return None if attribute in self._used_otherwise else self._compared_with.get(attribute)

    def strings_told_apart(self, attribute: str) -> set[Scalar] | None:
        if self.any_value or attribute in self._used_otherwise:
            return None
        return self._compared_with.get(attribute, set())

    def outermost_test(self) -> Test | None:
        body = self._tree
        while isinstance(body, Bind):
            body = body.body
        return next((test for test in self.tests if test.node is body), None)

    def _use(self, node: Node, scope: Scope) -> Path | None:
        """Visits a node whose value may be used in any way."""
        path = self._follow(node, scope)
        self._note_use(path)
        return path

    def _note_use(self, path: Path | None) -> None:
        if path is None:
            return
        if len(path) == 3:
            self._used_otherwise.add(_qualified_name(path))
        elif not path or path[0].key in _SECTIONS:
            self.whole_device = self.any_value = True

    def _use_keys(self, node: Node, scope: Scope) -> None:
        """Visits a node of which, if it is a map, only the keys are used."""
        path = self._follow(node, scope)
        if path and len(path) < 3 and path[0].key in _SECTIONS:
            self.whole_device = True
        else:
            self._note_use(path)

    def _follow(self, node: Node, scope: Scope) -> Path | None:
        """Visits a node, and gives its path if it is a fixed part of the device."""
        match node:
            case Name(name=name):
                return scope.get(name, () if name.lstrip(".") == "device" else None)
            case Select():
                return self._step(self._follow(node.operand, scope), Step(node.field, node), node.tests_presence)
            case Call(arguments=(operand, Constant(value=str(key)) as literal)) if node.function in _INDEXING:
                step = Step(key, node if node.function == "_?._" else literal)
                return self._step(self._follow(operand, scope), step, tests_presence=False)
            case Call(function="@in", arguments=(Constant(value=str(key)) as literal, operand)):
                path = self._follow(operand, scope)
                self._compare(node, path, literal)
                return self._step(path, Step(key, literal), tests_presence=True)
            case Call(function="orValue", arguments=(operand, default)):
                self._use(default, scope)
                path = self._use(operand, scope)
                return path if path and len(path) == 3 else None
            case Call(function="_==_" | "_!=_" | "@in" | "includes", arguments=(left, right)):
                for operand, other in (left, right), (right, left):
                    path = self._follow(operand, scope)
                    if not self._compare(node, path, other):
                        self._note_use(path)
            case Call(function="size", arguments=(operand,)):
                self._use_keys(operand, scope)
            case Bind():
                return self._follow(node.body, scope | {node.name: self._follow(node.value, scope)})
            case Loop():
                (self._use_keys if len(node.variables) == 1 else self._use)(node.over, scope)
                for part in children(node)[1:]:
                    self._use(part, scope | dict.fromkeys(node.variables))
            case _:
                for child in children(node):
                    self._use(child, scope)
        return None

    def _step(self, parent: Path | None, step: Step, tests_presence: bool) -> Path | None:
        if parent is None or (parent and parent[0].key not in _SECTIONS):
            return None
        if len(parent) == 3:
            self._note_use(parent)
            return None
        self.sharing |= not parent and step.key == "allowMultipleAllocations"
        if len(parent) == 2:
            self.references.append(Reference(parent[0].key, parent[1], step))
            if "/" in parent[1].key + step.key:
                self.whole_device = self.any_value = True
        elif tests_presence:
            self.whole_device = True
        return None if tests_presence else (*parent, step)

    def _compare(self, node: Call, path: Path | None, other: Node) -> bool:
        """Records a test of an attribute against literals. Returns whether it is one."""
        literals = _literals(other)
        if not (path and len(path) == 3 and path[0].key == "attributes" and literals):
            return False
        attribute = _qualified_name(path)
        self._compared_with.setdefault(attribute, set()).update(literal.value for literal in literals)
        if node.function != "_!=_":
            self.tests.append(Test(node, attribute, literals))
        return True


def _qualified_name(path: Path) -> str:
    return f"{path[1].key}/{path[2].key}"


def _literals(node: Node) -> tuple[Literal, ...]:
    match node:
        case Constant(value=str(value) | int(value)):
            return (Literal(value, node),)
        case Call(function="semver", arguments=(Constant() as literal,)):
            return _literals(literal)
        case Collection(is_map=False):
            each = [_literals(entry.value) for entry in node.entries]
            return tuple(literal for literals in each for literal in literals) if all(each) else ()
    return ()
