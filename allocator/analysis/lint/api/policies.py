"""The API server's rules for a capacity's request policy."""

from allocator.analysis.lint.api.problems import Problem, Problems, at_most, unique
from allocator.model.quantity import Quantity
from allocator.model.slices import RequestPolicy, ValidRange

_POLICY = "invalid_request_policy"
_MAX_VALID_VALUES = 10


def policy_problems(policy: RequestPolicy, capacity: Quantity, is_shareable: bool) -> Problems:
    if not is_shareable:
        yield Problem(_POLICY, "", "only a device with allowMultipleAllocations can have one")
    elif policy.valid_values and policy.valid_range:
        yield Problem(_POLICY, "", "it can have validValues or validRange, not both")
    elif policy.default is None:
        if policy.valid_values or policy.valid_range:
            yield Problem(_POLICY, "default", "validValues and validRange need one", "is missing")
    elif policy.valid_values:
        yield from _values_problems(policy.valid_values, policy.default, capacity)
    elif policy.valid_range:
        yield from _range_problems(policy.valid_range, policy.default, capacity)


def _values_problems(values: tuple[Quantity, ...], default: Quantity, capacity: Quantity) -> Problems:
    yield from at_most("validValues", len(values), _MAX_VALID_VALUES)
    yield from unique("validValues", values)
    if list(values) != sorted(values):
        yield Problem(_POLICY, "validValues", "they must be in rising order")
    if max(values) > capacity:
        yield Problem(_POLICY, "validValues", f"the capacity is {capacity}", f"has {max(values)}")
    if default not in values:
        yield Problem(_POLICY, "default", "it must be one of validValues", f"is {default}")


def _range_problems(valid: ValidRange, default: Quantity, capacity: Quantity) -> Problems:
    if valid.min is None:
        yield Problem(_POLICY, "validRange.min", "a range needs one", "is missing")
        return
    ceiling = valid.max or max(default, valid.min)
    for field, amount in (("validRange.min", valid.min), ("validRange.max", valid.max)):
        if amount and amount > capacity:
            yield Problem(_POLICY, field, f"the capacity is {capacity}", f"is {amount}")
    if valid.min > ceiling:
        yield Problem(_POLICY, "validRange.max", f"min is {valid.min}", f"is {ceiling}")
    elif not valid.min <= default <= ceiling:
        yield Problem(_POLICY, "default", "it must lie in validRange", f"is {default}")
    if (step := valid.step) is None:
        return
    if step.nanos <= 0:
        yield Problem(_POLICY, "validRange.step", "it must be above 0", f"is {step}")
        return
    if valid.min.nanos + step.nanos > capacity.nanos:
        yield Problem(_POLICY, "validRange.step", f"one step from min passes the capacity of {capacity}", f"is {step}")
    for field, amount in (("default", default), ("validRange.max", valid.max)):
        if amount and (amount.nanos - valid.min.nanos) % step.nanos:
            yield Problem(_POLICY, field, f"it must be {valid.min} plus a multiple of {step}", f"is {amount}")
