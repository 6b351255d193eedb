"""What the allocated claims leave of a node's devices, at one moment."""

from collections import Counter
from collections.abc import Hashable, Iterator
from functools import cached_property

from allocator.dra.layout import Layout
from allocator.dra.ledger import Ledger, Results, devices_in_use
from allocator.dra.pools import Pool
from allocator.dra.search.problem import Amounts
from allocator.model import bitset
from allocator.model.slices import Capacity


class Occupancy:
    def __init__(self, layout: Layout, results: Results) -> None:
        self.layout = layout
        self.held = 0  # Taken whole.
        self.shares: dict[int, Counter[str]] = {}  # By position, the nano units that shares consume.
        sharing = layout.gates.consumable_capacity
        for start, listing, _, pool in layout.segments:
            positions = listing.positions
            for result in results[pool.key]:
                if result.device not in positions or result.admin_access:
                    continue
                position = start + positions[result.device]
                if result.share_id is None or not sharing:
                    self.held |= 1 << position
                else:
                    used = self.shares.setdefault(position, Counter())
                    for capacity, amount in result.consumed_capacity.items():
                        used[capacity] += amount.nanos
        self.shared = bitset.from_members(self.shares)
        self.paid = self.shared & layout.shareable
        self.left = 0  # Of the counters.
        self.starved = 0  # The devices that the counters left cannot pay for.
        self.overdrawn = 0  # Those of them in a pool with an overdrawn counter, which blocks the whole pool.
        if layout.drawing:
            self._draw_counters(results)

    def _draw_counters(self, results: Results) -> None:
        layout = self.layout
        payable = 0
        for pool, counters in layout.pool_counters.items():
            left = counters.left_after(devices_in_use(results[pool.key]))
            drawing = sum([each.listing.drawing << each.start for each in layout.segments if each.pool is pool])
            if left is None:
                self.left |= counters.guards
                self.overdrawn |= drawing
            else:
                self.left |= left
                payable |= drawing
        draws, guards, left = layout.counters.draws, layout.counters.guards, self.left
        fitting = sum([1 << at for at in bitset.members(payable) if (left - draws[at]) & guards == guards])
        self.starved = layout.drawing & ~fitting & ~(self.paid if layout.gates.partitionable_devices else 0)

    @property
    def busy(self) -> int:
        """Held whole or in part."""
        return self.held | self.shared

    def state_of(self, devices: int) -> Hashable | None:
        """All that bears on requests for these devices. None if one has shares although it allows none."""
        layout, shared = self.layout, devices & self.shared
        if not (shared or devices & layout.drawing):
            return self.held & devices
        if shared & ~layout.shareable:
            return None
        shares = [(position, *self.shares[position].items()) for position in bitset.members(shared)]
        return self.held & devices, self.starved & devices, self.left if devices & layout.drawing else 0, *shares

    def claims_in_the_way(self, wanted: int, ledger: Ledger) -> Iterator[str]:
        """The claims that hold any of these devices, or draw on counters that they need."""
        layout = self.layout
        draws = bitset.union(layout.counters.draws[at] for at in bitset.members(wanted & layout.counters.drawing))
        needed = sum(field for field in layout.counters.fields if field & draws or wanted & self.overdrawn)
        names: dict[Pool, dict[str, None]] = {pool: {} for pool in layout.pools}
        for position in bitset.members(wanted & self.busy):
            segment, device = layout.locate(position)
            names[segment.pool][device.name] = None
        for pool, devices in names.items():
            holders = ledger.holders(pool.key)
            if counters := layout.pool_counters.get(pool):
                devices.update({name: None for name in holders if counters.draws.get(name, 0) & needed})
            for name in devices:
                yield from (claim for claim, result in holders[name] if not result.admin_access)

    @cached_property
    def partly_used(self) -> list[tuple[int, dict[str, Capacity], dict[str, int]]]:
        """The devices that have shares, grouped by equal capacity and equal remainder of it."""
        groups = []
        for devices, capacity in self.layout.capacity_groups(self.shared):
            by_use: dict[tuple[int, ...], int] = {}
            for position in bitset.members(devices):
                room = tuple([offered.value.nanos - self.shares[position][name] for name, offered in capacity.items()])
                by_use[room] = by_use.get(room, 0) | 1 << position
            groups += [(members, capacity, dict(zip(capacity, room, strict=True))) for room, members in by_use.items()]
        return groups

    def rooms(self, devices: int) -> tuple[tuple[int, Amounts], ...]:
        """What remains of each of these shareable devices."""
        names = self.layout.shared_capacity_names
        rooms = []
        for members, capacity in self.layout.capacity_groups(devices):
            for position in bitset.members(members):
                used = self.shares.get(position, Counter())
                room = [capacity[name].value.nanos - used[name] if name in capacity else 0 for name in names]
                rooms.append((position, tuple(room)))
        return tuple(rooms)
