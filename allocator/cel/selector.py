"""The public face of a compiled selector. The machinery behind it is imported on first use."""

from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property, lru_cache

from allocator.cel.errors import CompileError, EvaluationError
from allocator.model.base import Value
from allocator.model.bitset import from_members
from allocator.model.gates import FeatureGates
from allocator.model.slices import Device, Scalar


class Comparison(Value, frozen=True):
    """A test that an attribute, by its qualified name, has one of some literal values."""

    attribute: str
    literals: tuple[Scalar, ...]


def _list_attribute(device: Device) -> str | None:
    return next((name for name, attribute in device.attributes.items() if attribute.is_list), None)


class Selector:
    """A CEL expression over one device. Threads may share it."""

    def __init__(self, expression: str, list_attributes: bool, text: str = "") -> None:
        from allocator.cel.classifier import Classifier
        from allocator.cel.program import Program

        self.expression = expression
        self.text = text or expression.strip()  # For display: a clause's leaves out the `cel.bind` around it.
        self._list_attributes = list_attributes
        self._program = Program(expression, list_attributes)
        self.result_type = self._program.tree.type
        self._classifier = Classifier(self._program)

    def __repr__(self) -> str:
        return f"Selector({self.expression!r})"

    def matches(self, driver: str, device: Device) -> bool:
        if not self._list_attributes and (name := _list_attribute(device)) is not None:
            raise EvaluationError(f"attribute {name}: unsupported attribute value (DRAListTypeAttributes is off)")
        verdict = self._program.verdict_for_driver(driver)
        if verdict is None:
            verdict, _ = self._program.evaluate(driver, device)
        if isinstance(verdict, EvaluationError):
            raise verdict.with_traceback(None)
        return verdict

    def classify(self, driver: str, devices: Sequence[Device]) -> tuple[int, int]:
        """Bitsets, by position, of the devices that match and of those on which evaluation fails."""
        matching, failing = self._classifier.classify(driver, devices)
        if not self._list_attributes:
            failing |= from_members(at for at, device in enumerate(devices) if _list_attribute(device) is not None)
        return matching & ~failing, failing

    def strings_told_apart(self, attribute: str) -> set[Scalar] | None:
        """The attribute's values that can get another verdict than any other string. None if all can."""
        return self._program.reads.strings_told_apart(attribute)

    def parts_read(self, driver: str, devices: Sequence[Device]) -> Iterable[Hashable]:
        """For each device, a key. Devices with equal keys get the same verdict."""
        keys = self._classifier.keys(driver, devices)
        return keys if self._list_attributes else zip(keys, map(_list_attribute, devices), strict=True)

    def rules_out(self, driver: str) -> bool:
        """Whether it is false of every device of the driver, without looking at one."""
        return self._program.verdict_for_driver(driver) is False

    def failure(self, driver: str, device: Device) -> EvaluationError:
        """Why `classify` counted this device as failing."""
        try:
            self.matches(driver, device)
        except EvaluationError as error:
            return error
        return EvaluationError("operation cancelled: the selector costs too much to evaluate on this many devices")

    @property
    def reads(self) -> tuple[str, ...]:
        """The qualified names of the attributes and capacities that the expression spells out, in its order."""
        return self._program.reads.names("attributes", "capacity")

    @cached_property
    def clauses(self) -> tuple["Selector", ...]:
        """The operands of the outermost `&&`s; a device matches if and only if it matches them all."""
        from allocator.cel.source import split_clauses

        parts = split_clauses(self.expression)
        return tuple(Selector(part.expression, self._list_attributes, part.text) for part in parts)

    @property
    def comparison(self) -> Comparison | None:
        """Set if the whole expression compares one attribute with literals, by `==`, `in` or `includes`."""
        test = self._program.reads.outermost_test()
        return Comparison(test.attribute, tuple(literal.value for literal in test.literals)) if test else None

    def with_name(self, old: str, new: str) -> str:
        """The expression, reading another attribute or capacity in place of one. Both names are qualified."""
        from allocator.cel.source import rewrite

        domain, _, key = new.partition("/")
        mentions = [each for each in self._program.reads.references if each.name == old]
        steps = [pair for each in mentions for pair in ((each.domain, domain), (each.key, key))]
        return rewrite(self.expression, ((step.node, name) for step, name in steps if step.key != name))

    def with_literal(self, attribute: str, old: Scalar, new: Scalar) -> str:
        """The expression, comparing the attribute with `new` wherever it compared it with `old`."""
        from allocator.cel.source import rewrite

        compared = [each for test in self._program.reads.tests if test.attribute == attribute for each in test.literals]
        return rewrite(self.expression, ((each.node, new) for each in compared if repr(each.value) == repr(old)))


@lru_cache(maxsize=512)
def _compile(expression: str, list_attributes: bool) -> Selector | CompileError:
    try:
        selector = Selector(expression, list_attributes)
    except CompileError as error:
        return CompileError(error.problem, error.line, error.column)  # Without the frames of its traceback.
    kind = selector.result_type
    if kind in ("bool", "dyn" if list_attributes else "any"):
        return selector
    return CompileError(f"must evaluate to bool or the unknown type, not {kind}")


def compile_selector(expression: str, gates: FeatureGates) -> Selector:
    compiled = _compile(expression, gates.list_attributes)
    if isinstance(compiled, CompileError):
        raise CompileError(compiled.problem, compiled.line, compiled.column)
    return compiled
