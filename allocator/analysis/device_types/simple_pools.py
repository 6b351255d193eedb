"""A shortcut for summaries: in most pools each device is simply free or allocated, which takes no allocator to tell."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from operator import attrgetter
from typing import NamedTuple

from allocator.analysis.device_types.hardware import Hardware, pool_hardware
from allocator.dra.inventory import DeviceView, Holding, PoolView
from allocator.dra.reach import SlicesByNode
from allocator.model.claims import DeviceResult
from allocator.model.cluster import Cluster
from allocator.model.nodes import Node
from allocator.model.slices import Device, DeviceTaintRule, ResourceSlice

_HELD = (Holding(claim=""),)
_pool_and_place = attrgetter("pool", "node_name", "node_selector", "all_nodes")


class SimplePool(NamedTuple):
    """Complete, valid and all in one place, with no counters or taints, and no device that is held in part."""

    slices: list[ResourceSlice]
    devices: list[Device]
    allocated: set[str]

    @property
    def node(self) -> str:
        """Empty for a pool that is local to no node."""
        return self.slices[0].spec.node_name

    def hardware(self) -> list[Hardware]:
        """It says which devices are held, but not by whom."""
        spec, allocated = self.slices[0].spec, self.allocated
        views = [
            DeviceView(device, "allocated", _HELD) if device.name in allocated else DeviceView(device, "free")
            for device in self.devices
        ]
        pool = PoolView(spec.driver, spec.pool.name, spec.pool.generation, "complete", len(self.slices))
        return pool_hardware(pool, views)


def simple_pools(cluster: Cluster) -> Iterator[SimplePool]:
    slices_in: defaultdict[tuple[str, str], list[ResourceSlice]] = defaultdict(list)
    for item in sorted(cluster.slices.values(), key=attrgetter("metadata.name")):
        slices_in[item.spec.driver, item.spec.pool.name].append(item)
    allocated: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
    for result in allocation_results(cluster):
        if result.share_id is not None or result.consumed_capacity:
            slices_in.pop((result.driver, result.pool), None)
        elif not result.admin_access:
            allocated[result.driver, result.pool].add(result.device)
    rules = [rule.spec.device_selector for rule in cluster.of(DeviceTaintRule).values()]
    tainted = {(selector.driver, selector.pool) for selector in rules if selector is not None}
    for (driver, name), slices in slices_in.items():
        if tainted and not tainted.isdisjoint([(driver, name), (driver, None), (None, name), (None, None)]):
            continue
        devices = [device for item in slices for device in item.spec.devices]
        if _is_complete_in_one_place(slices) and _are_plain(devices):
            yield SimplePool(slices, devices, allocated[driver, name])


def within_reach(pools: list[SimplePool], nodes: Iterable[Node]) -> list[SimplePool]:
    """Those of the pools that at least one of the nodes can use."""
    if not pools:
        return []
    slices = SlicesByNode(pool.slices[0] for pool in pools)
    reached = {item.name for node in nodes for item in slices.reaching(node)}
    return [pool for pool in pools if pool.slices[0].name in reached]


def allocation_results(cluster: Cluster) -> Iterator[DeviceResult]:
    for claim in cluster.claims.values():
        if claim.status.allocation:
            yield from claim.status.allocation.devices.results


def _is_complete_in_one_place(slices: list[ResourceSlice]) -> bool:
    first = slices[0].spec
    for item in slices:
        spec = item.spec
        if spec.shared_counters or spec.per_device_node_selection:
            return False
        if spec is not first and _pool_and_place(spec) != _pool_and_place(first):
            return False
    return first.pool.resource_slice_count == len(slices)


def _are_plain(devices: list[Device]) -> bool:
    """Whether each has a name of its own, and nothing but a claim on it keeps it from being free."""
    names = {device.name for device in devices if not (device.taints or device.consumes_counters or device.node_name)}
    return len(names) == len(devices)
