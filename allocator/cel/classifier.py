"""Verdicts on many devices, from one evaluation for each distinct tuple of the values that a program reads."""

from collections.abc import Hashable, Iterable, Sequence
from typing import TypeVar

from allocator.cel.cost import COST_LIMIT
from allocator.cel.errors import EvaluationError
from allocator.cel.program import Program, Verdict, spellings
from allocator.model.slices import Attribute, Capacity, Device, Scalar

T = TypeVar("T")
COST_LIMIT_PER_CALL = 5 * COST_LIMIT
_MAX_REMEMBERED = 16_384
_OTHER = object()
_MATCH, _MISS, _FAILURE = "1", "0", "x"


def _column(tables: list[dict[str, T]], name: str, driver: str) -> list[T | None]:
    full, *short = spellings(name, driver)
    if not short:
        return [table.get(full) for table in tables]
    key = short[0]
    return [table.get(full) or table.get(key) for table in tables]


def _merging_others(column: list[Attribute | None], literals: set[Scalar] | None) -> Sequence[Hashable]:
    """Strings that equal none of the literals all get one key, so that pinning a UUID costs two evaluations."""
    if literals is None:
        return column
    return [_OTHER if each and each.string is not None and each.string not in literals else each for each in column]


def _amounts(capacities: Iterable[Capacity | None]) -> list[Hashable]:
    return [(each.value.nanos, each.value.binary) if each else None for each in capacities]


def _everything(device: Device) -> Hashable:
    return (
        *device.attributes.items(),
        *device.capacity,
        *_amounts(device.capacity.values()),
        device.allow_multiple_allocations,
    )


def _mark(verdict: Verdict) -> str:
    return _FAILURE if isinstance(verdict, EvaluationError) else _MATCH if verdict else _MISS


class Classifier:
    """Threads may share one: each change to what it remembers is a single dict operation."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._remembered: dict[tuple[str, Hashable], tuple[str, int]] = {}

    def classify(self, driver: str, devices: Sequence[Device]) -> tuple[int, int]:
        if (verdict := self._program.verdict_for_driver(driver)) is not None:
            everything = (1 << len(devices)) - 1
            return (0, everything) if isinstance(verdict, EvaluationError) else (everything if verdict else 0, 0)
        keys = self.keys(driver, devices, merge_others=True)
        firsts: dict[Hashable, int] = {}
        first_alike = list(map(firsts.setdefault, keys, range(len(devices))))
        marks, spent = [_FAILURE] * len(devices), 0
        for key, position in firsts.items():
            if spent > COST_LIMIT_PER_CALL:
                break
            marks[position], cost = self._remembered.get((driver, key)) or self._learn(driver, key, devices[position])
            spent += cost  # Remembered work counts too, so that the answer does not depend on earlier calls.
        digits = "0" + "".join(map(marks.__getitem__, reversed(first_alike)))
        failing = int(digits.replace(_MATCH, "0").replace(_FAILURE, "1"), 2) if _FAILURE in digits else 0
        return int(digits.replace(_FAILURE, "0"), 2), failing

    def _learn(self, driver: str, key: Hashable, device: Device) -> tuple[str, int]:
        verdict, cost = self._program.evaluate(driver, device)
        if len(self._remembered) >= _MAX_REMEMBERED:
            self._remembered.clear()
        self._remembered[driver, key] = known = _mark(verdict), min(cost, COST_LIMIT)
        return known

    def keys(self, driver: str, devices: Sequence[Device], *, merge_others: bool = False) -> Iterable[Hashable]:
        """What the program reads of each device. Only without `merge_others` do they hold for other programs too."""
        program = self._program
        if program.reads.whole_device:
            return map(_everything, devices)
        columns: list[Sequence[Hashable]] = []
        if program.attributes:
            attributes = [device.attributes for device in devices]
            for name in program.attributes:
                literals = program.reads.only_compared_with(name) if merge_others else None
                columns.append(_merging_others(_column(attributes, name, driver), literals))
        if program.capacities:
            capacities = [device.capacity for device in devices]
            columns += [_amounts(_column(capacities, name, driver)) for name in program.capacities]
        if program.reads.sharing or not columns:
            columns.append([device.allow_multiple_allocations for device in devices])
        return columns[0] if len(columns) == 1 else zip(*columns, strict=True)
