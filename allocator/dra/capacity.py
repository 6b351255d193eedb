"""How much of a device's capacity a request consumes."""

from collections.abc import Mapping

from allocator.model.quantity import UNIT, Quantity
from allocator.model.slices import Capacity, RequestPolicy, ValidRange


def consumption(requested: Mapping[str, Quantity], capacity: Mapping[str, Capacity]) -> dict[str, Quantity] | None:
    """An amount for each capacity of the device. None if the device could not serve the request even when idle."""
    if not requested.keys() <= capacity.keys():
        return None
    amounts = {}
    for name, offered in capacity.items():
        policy = offered.request_policy or RequestPolicy()
        amount = _rounded_up(requested[name], policy) if name in requested else policy.default or offered.value
        if amount > offered.value or not _is_valid(amount, policy):
            return None
        amounts[name] = amount
    return amounts


def _rounded_up(amount: Quantity, policy: RequestPolicy) -> Quantity:
    valid = policy.valid_range
    if valid is None or valid.min is None:
        return next((value for value in policy.valid_values if amount <= value), amount)
    if amount < valid.min:
        return valid.min
    if valid.step is None:
        return amount
    return Quantity((amount.value + _to_next_step(amount, valid)) * UNIT, valid.step.binary)


def _to_next_step(amount: Quantity, valid: ValidRange) -> int:
    step = valid.step.value if valid.step else 0
    return ((valid.min.value if valid.min else 0) - amount.value) % step if step > 0 else 0


def _is_valid(amount: Quantity, policy: RequestPolicy) -> bool:
    if amount == policy.default:
        return True
    if (valid := policy.valid_range) is not None:
        return (valid.max is None or amount <= valid.max) and not _to_next_step(amount, valid)
    return not policy.valid_values or amount in policy.valid_values
