"""A pool's counters, packed into one integer so that testing a device against all of them is one subtraction."""

from collections.abc import Iterable
from math import gcd
from typing import NamedTuple

from allocator.dra.pools import Pool
from allocator.model import bitset


class Field(NamedTuple):
    counter_set: str
    name: str
    bits: int  # Its guard bit included.


class PoolCounters:
    def __init__(self, pool: Pool, first_bit: int) -> None:
        users: dict[str, dict[str, list[tuple[str, int]]]] = {
            name: {counter: [] for counter in counters.counters} for name, counters in pool.counter_sets.items()
        }
        self.draws: dict[str, int] = {}  # By device name.
        for _, listing in (*pool.parts, *pool.elsewhere):
            for position in bitset.members(listing.drawing):
                device = listing.devices[position]
                self.draws[device.name] = 0
                for consumption in device.consumes_counters:
                    of_set = users[consumption.counter_set]
                    for counter, amount in consumption.counters.items():
                        of_set[counter].append((device.name, max(0, amount.value.nanos)))
        self.fields: list[Field] = []
        self.full = self.guards = 0
        self.end = first_bit
        for name, counters in users.items():
            for counter, draws in counters.items():
                self._add_field(name, counter, max(0, pool.counter_sets[name].counters[counter].value.nanos), draws)

    def _add_field(self, counter_set: str, name: str, published: int, draws: list[tuple[str, int]]) -> None:
        unit = gcd(*[amount for _, amount in draws])
        if not unit:
            return
        start = self.end
        # A device may name a counter twice, so leave room for a sum.
        self.end += (2 * max(published, *[amount for _, amount in draws]) // unit).bit_length() + 1
        guard = 1 << self.end - 1
        self.guards |= guard
        self.full |= guard | published // unit << start
        self.fields.append(Field(counter_set, name, 2 * guard - (1 << start)))
        for device, amount in draws:
            self.draws[device] += amount // unit << start

    def left_after(self, held: Iterable[str]) -> int | None:
        """None if the held devices overdraw a counter."""
        left = self.full
        for device in held:
            left -= self.draws.get(device, 0)
            if left & self.guards != self.guards:
                return None
        return left
