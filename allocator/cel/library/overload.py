"""One signature of a function, with what it does and what it costs."""

from collections.abc import Callable

from msgspec import Struct

from allocator.cel.cost import unit
from allocator.cel.errors import EvaluationError

Run = Callable[..., object]
Cost = Callable[..., int]


class Overload(Struct, frozen=True):
    name: str
    parameters: tuple[str, ...]
    result: str  # Empty if the checker has this signature built in.
    run: Run
    cost: Cost
    is_method: bool

    def accepts(self, kinds: tuple[str, ...]) -> bool:
        return len(kinds) == len(self.parameters) and all(
            parameter.partition("<")[0] in (kind, "dyn", "~T")
            for parameter, kind in zip(self.parameters, kinds, strict=True)
        )


def function(name: str, signature: str, run: Run, cost: Cost = unit, *, is_method: bool = False) -> Overload:
    """`signature` reads "string int -> bool", or "string int" where the checker already declares it."""
    parameters, _, result = signature.partition("-> ")
    return Overload(name, tuple(parameters.split()), result, run, cost, is_method)


def method(name: str, signature: str, run: Run, cost: Cost = unit) -> Overload:
    return function(name, signature, run, cost, is_method=True)


def succeeds(parse: Run) -> Callable[..., bool]:
    """Turns `quantity` into `isQuantity`, and so on."""

    def test(*arguments: object) -> bool:
        try:
            parse(*arguments)
        except EvaluationError:
            return False
        return True

    return test


def ordering_methods(kind: str, compare: Callable[..., int]) -> list[Overload]:
    return [
        method("compareTo", f"{kind} {kind} -> int", compare),
        method("isLessThan", f"{kind} {kind} -> bool", lambda left, right: compare(left, right) < 0),
        method("isGreaterThan", f"{kind} {kind} -> bool", lambda left, right: compare(left, right) > 0),
    ]
