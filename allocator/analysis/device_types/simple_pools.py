"""A shortcut for summaries: in most pools each device is simply free or allocated, which takes no allocator to tell."""

from collections import defaultdict
from collections.abc import Iterator
from operator import attrgetter
from typing import NamedTuple

from allocator.analysis.device_types.hardware import Hardware, pool_hardware
from allocator.dra.inventory import DeviceView, Holding, PoolView
from allocator.model.claims import DeviceResult
from allocator.model.cluster import Cluster
from allocator.model.slices import Device, DeviceTaintRule, ResourceSlice

_HELD = (Holding(claim=""),)


class SimplePool(NamedTuple):
    """Complete, valid and local to one node, with no counters, taints or shared devices."""

    slices: list[ResourceSlice]
    devices: list[Device]
    allocated: set[str]

    @property
    def node(self) -> str:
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
    for result in _results(cluster):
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
        if _is_complete_and_local(slices) and _are_plain(devices):
            yield SimplePool(slices, devices, allocated[driver, name])


def _results(cluster: Cluster) -> Iterator[DeviceResult]:
    for claim in cluster.claims.values():
        if claim.status.allocation:
            yield from claim.status.allocation.devices.results


def _is_complete_and_local(slices: list[ResourceSlice]) -> bool:
    first = slices[0].spec
    for item in slices:
        spec = item.spec
        if spec.shared_counters or spec.per_device_node_selection:
            return False
        if spec.node_name != first.node_name or spec.pool != first.pool:
            return False
    return bool(first.node_name) and first.pool.resource_slice_count == len(slices)


def _are_plain(devices: list[Device]) -> bool:
    """Whether each has a name of its own, and nothing but a claim on it keeps it from being free."""
    names = {
        device.name
        for device in devices
        if not (device.taints or device.consumes_counters or device.allow_multiple_allocations)
    }
    return len(names) == len(devices)
