"""A node's devices in the order that the scheduler tries them. Sets of them are bitsets over that order."""

from bisect import bisect_right
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

from allocator.dra.counters import PoolCounters, pack_counters
from allocator.dra.device_list import AttributeValue, CapacityGroup, DeviceList
from allocator.dra.pools import Pool
from allocator.dra.reach import reaches
from allocator.dra.search.problem import Counters
from allocator.model import bitset
from allocator.model.gates import FeatureGates
from allocator.model.nodes import Node
from allocator.model.selectors import Taint
from allocator.model.slices import Device, ResourceSlice


class Segment(NamedTuple):
    start: int
    listing: DeviceList
    source: ResourceSlice
    pool: Pool


class Layout:
    def __init__(self, node: Node, pools: list[Pool], gates: FeatureGates) -> None:
        self.node = node
        self.pools = pools
        self.gates = gates
        self.unusable_pools = [pool for pool in pools if pool.status != "complete"]
        self.segments: list[Segment] = []
        self.size = self.out_of_reach = 0
        for pool in pools:
            for source, listing in pool.parts if pool.status == "complete" else ():
                if listing.devices:
                    self._append(Segment(self.size, listing, source, pool))
        self.shareable = self._joined(lambda listing: listing.shareable)
        self.drawing = self._joined(lambda listing: listing.drawing)
        self.with_policy = self._joined(lambda listing: listing.with_policy)
        self.unbindable = 0 if gates.honours_binding_conditions else self._joined(lambda listing: listing.binding)
        self._values: dict[str, tuple[int, ...]] = {}

    def _append(self, segment: Segment) -> None:
        self.segments.append(segment)
        self.size += len(segment.listing.devices)
        if segment.source.spec.per_device_node_selection:
            devices = enumerate(segment.listing.devices, segment.start)
            self.out_of_reach |= bitset.from_members(at for at, device in devices if not reaches(device, self.node))

    def _joined(self, subset: Callable[[DeviceList], int]) -> int:
        return sum([subset(segment.listing) << segment.start for segment in self.segments])

    def locate(self, position: int) -> tuple[Segment, Device]:
        segment = self.segments[bisect_right(self.segments, position, key=lambda each: each.start) - 1]
        return segment, segment.listing.devices[position - segment.start]

    def select(self, expressions: tuple[str, ...]) -> tuple[int, int]:
        """The devices that the node can use and that pass the selectors, and those on which a selector fails."""
        matching = failing = 0
        for start, listing, _, _ in self.segments:
            passes, fails = listing.select(expressions)
            matching |= passes << start
            failing |= fails << start
        return matching & ~self.unbindable & ~self.out_of_reach, failing & ~self.unbindable

    def by_value(self, attribute: str) -> dict[AttributeValue, int]:
        having: dict[AttributeValue, int] = {}
        for start, listing, _, _ in self.segments:
            for value, devices in listing.values(attribute).items():
                having[value] = having.get(value, 0) | devices << start
        return having

    def values(self, attribute: str) -> tuple[int, ...]:
        if (found := self._values.get(attribute)) is None:
            found = self._values[attribute] = tuple(self.by_value(attribute).values())
        return found

    @cached_property
    def taints(self) -> dict[Taint, int]:
        tainted: dict[Taint, int] = {}
        for start, listing, _, _ in self.segments:
            for taint, devices in listing.taints.items():
                tainted[taint] = tainted.get(taint, 0) | devices << start
        return tainted

    def capacity_groups(self, devices: int) -> list[CapacityGroup]:
        """`devices`, grouped by equal capacity."""
        return [
            (members, capacity)
            for start, listing, _, _ in self.segments
            if devices >> start & listing.everything
            for group, capacity in listing.capacity_groups
            if (members := group << start & devices)
        ]

    @cached_property
    def shared_capacity_names(self) -> list[str]:
        return sorted({name for _, capacity in self.capacity_groups(self.shareable) for name in capacity})

    @cached_property
    def pool_counters(self) -> dict[Pool, PoolCounters]:
        packed: dict[Pool, PoolCounters] = {}
        end = 0
        for _, listing, _, pool in self.segments:
            if listing.drawing and pool not in packed and self.gates.partitionable_devices:
                packed[pool] = pack_counters(pool, end)
                end = packed[pool].end
        return packed

    @cached_property
    def counters(self) -> Counters:
        pools = self.pool_counters
        if not pools:
            return Counters()
        draws = [0] * self.size
        for start, listing, _, pool in self.segments:
            for position in bitset.members(listing.drawing):
                draws[start + position] = pools[pool].draws[listing.devices[position].name]
        fields = tuple(field.bits for pool in pools.values() for field in pool.fields)
        return Counters(tuple(draws), self.drawing, sum(pool.guards for pool in pools.values()), fields)
