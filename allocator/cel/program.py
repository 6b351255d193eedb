"""An expression, checked and ready to run."""

from functools import lru_cache

from allocator.cel import library
from allocator.cel.checker import check
from allocator.cel.compiler import LAZY_FUNCTIONS, DeviceNeededError, Frame, compile_tree
from allocator.cel.cost import CostLimitError
from allocator.cel.errors import CompileError, EvaluationError
from allocator.cel.reads import Reads
from allocator.cel.syntax import Call, Node, walk
from allocator.cel.validation import validate
from allocator.cel.values import kind_of
from allocator.model.slices import Device

Verdict = bool | EvaluationError


def _check_with_least_library(expression: str, list_attributes: bool) -> tuple[Node, library.Library]:
    core = library.core()
    try:
        tree = check(expression, core, list_attributes)
        if {node.function for node in walk(tree) if isinstance(node, Call)} - LAZY_FUNCTIONS <= core.names:
            return tree, core
    except CompileError:
        pass
    return check(expression, library.complete(), list_attributes), library.complete()


class Program:
    def __init__(self, expression: str, list_attributes: bool) -> None:
        self.tree, functions = _check_with_least_library(expression, list_attributes)
        validate(expression, self.tree)
        self._code = compile_tree(expression, self.tree, functions)
        self.reads = Reads(self.tree)
        self.attributes = self.reads.names("attributes")
        self.capacities = self.reads.names("capacity")
        self.verdict_for_driver = lru_cache(maxsize=256)(self._verdict_for_driver)

    def _verdict_for_driver(self, driver: str) -> Verdict | None:
        """The verdict on every device of the driver, if evaluation ends without looking at one."""
        try:
            return self._run(Frame(driver, None))
        except DeviceNeededError:
            return None

    def evaluate(self, driver: str, device: Device) -> tuple[Verdict, int]:
        """The verdict and its cost."""
        if not self.reads.whole_device:
            attributes, capacity = device.attributes, device.capacity
            device = Device(
                device.name,
                {key: attributes[key] for key in _keys(self.attributes, driver) if key in attributes},
                {key: capacity[key] for key in _keys(self.capacities, driver) if key in capacity},
                allow_multiple_allocations=device.allow_multiple_allocations,
            )
        frame = Frame(driver, device)
        return self._run(frame), frame.cost

    def _run(self, frame: Frame) -> Verdict:
        try:
            result = self._code(frame)
            frame.charge(0)
        except EvaluationError as error:
            return error.with_traceback(None)
        except CostLimitError:
            return EvaluationError("operation cancelled: actual cost limit exceeded")
        except RecursionError:
            return EvaluationError("a value is nested too deeply")
        if isinstance(result, bool):
            return result
        return EvaluationError(f"CEL result of type {kind_of(result)} could not be converted to bool")


def spellings(name: str, driver: str) -> tuple[str, ...]:
    """The keys under which a device of the driver can hold a qualified name, the one that wins first."""
    domain, _, short_name = name.partition("/")
    return (name, short_name) if domain == driver else (name,)


@lru_cache(maxsize=1024)
def _keys(names: tuple[str, ...], driver: str) -> list[str]:
    return [key for name in names for key in spellings(name, driver)]
