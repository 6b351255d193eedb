"""A pool's counters, packed into one integer so that testing a device against all of them is one subtraction."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from math import gcd
from typing import NamedTuple

from allocator.dra.pools import Pool
from allocator.model.slices import CounterConsumption, CounterSet


class Field(NamedTuple):
    counter_set: str
    name: str
    bits: int  # Its guard bit included.


@dataclass(frozen=True)
class _Partitioning:
    """Like cards differ in their attributes but not in this, so their nodes share one packing."""

    devices: tuple[str, ...]
    consumptions: list[tuple[CounterConsumption, ...]] = field(hash=False)
    counter_sets: dict[str, CounterSet] = field(hash=False)


def pack_counters(pool: Pool, first_bit: int) -> "PoolCounters":
    listings = [part.listing for part in (*pool.parts, *pool.elsewhere) if part.listing.drawing]
    devices = [device for listing in listings for device in listing.devices if device.consumes_counters]
    names, consumptions = tuple([each.name for each in devices]), [each.consumes_counters for each in devices]
    return _packed(_Partitioning(names, consumptions, pool.counter_sets), first_bit)


class PoolCounters:
    def __init__(self, hardware: _Partitioning, first_bit: int) -> None:
        users: dict[str, dict[str, list[tuple[str, int]]]] = {
            name: {counter: [] for counter in counters.counters} for name, counters in hardware.counter_sets.items()
        }
        self.draws = dict.fromkeys(hardware.devices, 0)
        for device, consumptions in zip(hardware.devices, hardware.consumptions, strict=True):
            for consumption in consumptions:
                for counter, amount in consumption.counters.items():
                    users[consumption.counter_set][counter].append((device, max(0, amount.value.nanos)))
        self.fields: list[Field] = []
        self.full = self.guards = 0
        self.end = first_bit
        for name, counters in users.items():
            for counter, draws in counters.items():
                published = hardware.counter_sets[name].counters[counter].value
                self._add_field(name, counter, max(0, published.nanos), draws)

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


_packed = lru_cache(maxsize=64)(PoolCounters)
