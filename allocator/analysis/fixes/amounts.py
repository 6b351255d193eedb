"""The round amounts below a quantity."""

from typing import NamedTuple

from allocator.model.quantity import UNIT, Quantity

_FEWEST_STEPS = 8
_BINARY = [UNIT * 1024**power for power in range(4, 0, -1)]
_DECIMAL = [UNIT * 1000**power for power in range(4, 0, -1)]


class Steps(NamedTuple):
    quantity: Quantity
    size: Quantity
    below: int  # The most steps that come to less than the quantity.

    def amount(self, steps: int) -> Quantity:
        """Past the last step, the quantity itself."""
        return Quantity(steps * self.size.nanos, self.size.binary) if steps <= self.below else self.quantity


def in_steps(quantity: Quantity, is_divisible: bool = False) -> Steps:
    """Steps of the largest unit that leaves some choice. Only CPU is divisible, into tenths."""
    units = _BINARY if quantity.binary else _DECIMAL
    smallest = UNIT // 10 if is_divisible and quantity.nanos < _FEWEST_STEPS * UNIT else UNIT
    size = next((unit for unit in units if quantity.nanos >= _FEWEST_STEPS * unit), smallest)
    return Steps(quantity, Quantity(size, quantity.binary), (quantity.nanos - 1) // size)
