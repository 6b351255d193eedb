"""The API server's rules for one device."""

from functools import lru_cache, partial

from allocator.analysis.lint.api.policies import policy_problems
from allocator.analysis.lint.api.problems import (
    ATTRIBUTE,
    DUPLICATE,
    LABEL,
    LABEL_KEY,
    LABEL_VALUE,
    VALUE,
    Problem,
    Problems,
    at_most,
    entries,
    once_each,
    quoted,
    under,
    unique,
)
from allocator.cel import EvaluationError
from allocator.cel.library.versions import parse_version
from allocator.model.selectors import Taint
from allocator.model.slices import Attribute, Capacity, CounterConsumption, CounterSet, Device

_TAINT_EFFECTS = ("NoSchedule", "NoExecute", "None")
_MAX_NAMES, _MAX_VALUES, _MAX_TEXT = 32, 48, 64
_MAX_COUNTERS, _MAX_TAINTS, _MAX_CONDITIONS = 32, 16, 4


class DeviceChecker:
    """Checks each shared part of a device once."""

    def __init__(self) -> None:
        self._attributes = once_each(_attributes_problems)
        self._shareable_capacity = once_each(partial(_capacity_problems, is_shareable=True))
        self._exclusive_capacity = once_each(partial(_capacity_problems, is_shareable=False))
        self._draws = once_each(_draws_problems)

    def problems(self, device: Device) -> list[Problem]:
        found = [*LABEL.check("name", device.name), *self._attributes(device.attributes)]
        found += at_most("", len(device.attributes) + len(device.capacity), _MAX_NAMES, "attributes and capacities")
        if device.capacity:
            check = self._shareable_capacity if device.allow_multiple_allocations else self._exclusive_capacity
            found += check(device.capacity)
        if device.consumes_counters:
            found += self._draws(device.consumes_counters)
        if device.taints:
            found += entries("taints", device.taints, _MAX_TAINTS, taint_problems)
        if device.binding_conditions or device.binding_failure_conditions:
            found += _binding_problems(device)
        return found


def _attributes_problems(attributes: dict[str, Attribute]) -> Problems:
    values = 0
    for count, problems in map(_checked_attribute, attributes, attributes.values()):
        values += count
        if problems:
            yield from problems
    yield from at_most("attributes", values, _MAX_VALUES, "values")


@lru_cache(maxsize=8192)
def _checked_attribute(name: str, attribute: Attribute) -> tuple[int, list[Problem]]:
    """How many values it has, and what is wrong with it."""
    kind, values = attribute.elements
    field = f"attributes[{name[:100]}]"
    found = list(ATTRIBUTE.check("attributes", name))
    if not values:
        found.append(Problem(VALUE, field, "a list cannot be empty"))
    for value in values:
        if isinstance(value, str):
            found += at_most(field, len(value.encode()), _MAX_TEXT, "bytes")
            if kind == "version" and not _is_version(value):
                found.append(Problem(VALUE, field, "it must be a version such as 1.2.3", f"is {quoted(value)}"))
        elif not -(2**63) <= value < 2**63:
            found.append(Problem(VALUE, field, "it must fit in 64 bits"))
    return len(values), found


def _is_version(text: str) -> bool:
    try:
        parse_version(text)
    except EvaluationError:
        return False
    return True


def _capacity_problems(capacities: dict[str, Capacity], *, is_shareable: bool) -> Problems:
    for name, capacity in capacities.items():
        yield from ATTRIBUTE.check("capacity", name)
        if policy := capacity.request_policy:
            field = f"capacity[{name[:100]}].requestPolicy"
            yield from under(field, policy_problems(policy, capacity.value, is_shareable))


def _draws_problems(draws: tuple[CounterConsumption, ...]) -> Problems:
    yield from unique("consumesCounters", [each.counter_set for each in draws])
    yield from entries("consumesCounters", draws, None, lambda each: LABEL.check("counterSet", each.counter_set))
    yield from entries("consumesCounters", draws, None, counter_problems)


def counter_problems(owner: CounterSet | CounterConsumption) -> Problems:
    if not owner.counters:
        yield Problem(VALUE, "counters", "it needs at least one counter")
    yield from at_most("counters", len(owner.counters), _MAX_COUNTERS)
    for name in owner.counters:
        yield from LABEL.check("counters", name)


def taint_problems(taint: Taint) -> Problems:
    yield from LABEL_KEY.check("key", taint.key)
    yield from LABEL_VALUE.check("value", taint.value)
    yield from effect_problems(taint.effect)


def effect_problems(effect: str) -> Problems:
    if effect not in _TAINT_EFFECTS:
        yield Problem(VALUE, "effect", f"it must be one of {', '.join(_TAINT_EFFECTS)}", f"is {quoted(effect)}")


def _binding_problems(device: Device) -> Problems:
    ready, failed = device.binding_conditions, device.binding_failure_conditions
    for field, conditions in (("bindingConditions", ready), ("bindingFailureConditions", failed)):
        if not conditions:
            yield Problem(VALUE, field, "the two kinds of binding condition go together", "is missing")
        yield from unique(field, conditions)
        yield from entries(field, conditions, _MAX_CONDITIONS, lambda condition: LABEL_KEY.check("", condition))
    for condition in sorted(set(ready) & set(failed)):
        yield Problem(DUPLICATE, "bindingFailureConditions", "so does bindingConditions", f"has {quoted(condition)}")
