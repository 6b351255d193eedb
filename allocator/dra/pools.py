"""The pools that the scheduler gathers for a node: which generation counts, which are usable, and in what order."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from msgspec.structs import replace

from allocator.dra.device_list import DeviceList
from allocator.dra.inventory import PoolStatus
from allocator.dra.ordering import KUBERNETES, Ordering
from allocator.dra.ordering.cutting import recut
from allocator.dra.reach import SlicesByNode
from allocator.model.cluster import Cluster
from allocator.model.gates import FeatureGates
from allocator.model.nodes import Node
from allocator.model.slices import CounterSet, Device, DeviceTaintRule, ResourceSlice
from allocator.model.wording import counted

PoolKey = tuple[str, str]  # Driver and name.


class Part(NamedTuple):
    source: ResourceSlice
    listing: DeviceList


@dataclass(eq=False, slots=True)
class Pool:
    """A pool as one node sees it."""

    key: PoolKey
    generation: int
    expected_slices: int
    parts: list[Part]  # The slices that reach the node or hold counters, in the order tried.
    elsewhere: list[Part] = field(default_factory=list)  # The others, whose devices draw on the same counters.
    counter_sets: dict[str, CounterSet] = field(default_factory=dict)
    status: PoolStatus = "complete"
    problem: str = ""

    def __str__(self) -> str:
        return "/".join(self.key)


class Pools:
    def __init__(self, cluster: Cluster, gates: FeatureGates, ordering: Ordering = KUBERNETES) -> None:
        self._gates = gates
        self._ordering = ordering
        self._listings: dict[tuple[str, int], DeviceList] = {}
        self._parts: dict[str, Part] = {}
        self._views: dict[tuple[str, ...], Pool | None] = {}
        self._slices: dict[PoolKey, list[ResourceSlice]] = {}
        # A slice of counters alone counts for every node. One that lists devices too, as in 1.34, is like any other.
        self._counter_slices: dict[PoolKey, list[ResourceSlice]] = {}
        placed = []
        published: Iterable[ResourceSlice] = cluster.slices.values()
        if ordering.sorts_devices:
            published = [item for pool in recut(published, ordering) for item in pool.slices]
        for item in published:
            spec = item.spec
            key = (spec.driver, spec.pool.name)
            self._slices.setdefault(key, []).append(item)
            if gates.partitionable_devices or not (spec.shared_counters or spec.per_device_node_selection):
                placed.append(item)
                if spec.shared_counters and not spec.devices:
                    self._counter_slices.setdefault(key, []).append(item)
        self._by_node = SlicesByNode(placed)
        self._taint_rules: dict[str | None, list[DeviceTaintRule]] = {}
        for rule in cluster.of(DeviceTaintRule).values() if gates.device_taint_rules else ():
            if rule.spec.device_selector is not None:
                self._taint_rules.setdefault(rule.spec.device_selector.pool, []).append(rule)

    def of(self, node: Node) -> list[Pool]:
        """The pools that reach the node, in the order that they are tried."""
        reaching: dict[PoolKey, list[ResourceSlice]] = {}
        for item in self._by_node.reaching(node):
            reaching.setdefault((item.spec.driver, item.spec.pool.name), []).append(item)
        views = (self._view(key, [*slices, *self._counter_slices.get(key, ())]) for key, slices in reaching.items())
        return sorted(filter(None, views), key=self._turn)

    def sources(self, node: Node) -> object:
        """Everything but the node that `of` depends on, as a value that is quick to compare."""
        keys = {(item.spec.driver, item.spec.pool.name): None for item in self._by_node.reaching(node)}
        return self._gates, self._ordering.text, self._taint_rules, [self._slices[key] for key in keys]

    def slices_of(self, node: Node) -> Sequence[ResourceSlice]:
        """Those that reach the node, whatever the state of their pools."""
        return self._by_node.reaching(node)

    def listing(self, item: ResourceSlice) -> DeviceList:
        return self._part(item).listing

    def _turn(self, pool: Pool) -> tuple[bool, int, PoolKey]:
        binds = any(part.listing.binding for part in pool.parts)
        return binds, self._ordering.pool_key([part.source for part in pool.parts]), pool.key

    def published(self) -> list[Pool]:
        """Every pool as a whole, at its newest generation, whichever nodes it reaches."""
        return list(filter(None, (self._view(key, slices) for key, slices in sorted(self._slices.items()))))

    def unsettled(self, own: Sequence[Pool]) -> Pool | None:
        """A pool, among a node's own or seen through its counters, that stops every request for all devices."""
        keys = {pool.key for pool in own}
        others = (pool for pool in self._unsettled_counter_pools if pool.key not in keys)
        return next((pool for pool in (*own, *others) if pool.status != "complete"), None)

    @cached_property
    def _unsettled_counter_pools(self) -> list[Pool]:
        views = (self._view(key, slices) for key, slices in self._counter_slices.items())
        return [pool for pool in views if pool and pool.status != "complete"]

    def _view(self, key: PoolKey, relevant: Iterable[ResourceSlice]) -> Pool | None:
        by_name = {item.name: item for item in relevant}
        names = tuple(sorted(by_name))
        if names not in self._views:
            in_order = sorted([by_name[name] for name in names], key=self._ordering.slice_key)
            self._views[names] = self._gather(key, in_order)
        return self._views[names]

    def _gather(self, key: PoolKey, relevant: list[ResourceSlice]) -> Pool | None:
        generation = max(item.spec.pool.generation for item in relevant)
        current = [item for item in relevant if item.spec.pool.generation == generation]
        pool = Pool(key, generation, current[0].spec.pool.resource_slice_count, [self._part(item) for item in current])
        if len(current) != pool.expected_slices:
            if any(item.spec.pool.generation > generation for item in self._slices[key]):
                return None
            names = {item.name for item in current}
            published = [item for item in self._slices[key] if item.spec.pool.generation == generation]
            if len(published) != pool.expected_slices:
                pool.status = "incomplete"
                pool.problem = f"it has {counted(len(published), 'slice')} and says it has {pool.expected_slices}"
                return pool
            if any(item.spec.shared_counters for item in current):
                pool.elsewhere = [self._part(item) for item in published if item.name not in names]
        pool.counter_sets = {counters.name: counters for item in current for counters in item.spec.shared_counters}
        pool.problem = _repeated_name(pool) or (_missing_counter(pool) if self._gates.partitionable_devices else "")
        if pool.problem:
            pool.status = "invalid"
        return pool

    def _part(self, item: ResourceSlice) -> Part:
        if (part := self._parts.get(item.name)) is None:
            devices = self._with_rule_taints(item)
            key = (item.spec.driver, id(devices))
            if key not in self._listings:
                self._listings[key] = DeviceList(item.spec.driver, devices, self._gates)
            part = self._parts[item.name] = Part(item, self._listings[key])
        return part

    def _with_rule_taints(self, item: ResourceSlice) -> tuple[Device, ...]:
        devices = item.spec.devices
        for rule in (*self._taint_rules.get(None, ()), *self._taint_rules.get(item.spec.pool.name, ())):
            if (selector := rule.spec.device_selector) and selector.driver in (None, item.spec.driver):
                devices = tuple(
                    replace(device, taints=(*device.taints, rule.spec.taint))
                    if selector.device in (None, device.name)
                    else device
                    for device in devices
                )
        return devices


def _repeated_name(pool: Pool) -> str:
    listings = [part.listing for part in pool.parts]
    sets = [counters.name for part in pool.parts for counters in part.source.spec.shared_counters]
    if len(set().union(*(listing.positions for listing in listings))) < sum(len(each.devices) for each in listings):
        names = Counter(device.name for listing in listings for device in listing.devices)
        return f"it lists device {names.most_common(1)[0][0]} more than once"
    if len(pool.counter_sets) < len(sets):
        return f"it lists counter set {Counter(sets).most_common(1)[0][0]} more than once"
    return ""


def _missing_counter(pool: Pool) -> str:
    for part in (*pool.parts, *pool.elsewhere):
        for name, counters in part.listing.counters_drawn.items():
            if name not in pool.counter_sets:
                return f"a device draws on counter set {name}, which does not exist"
            if missing := counters - pool.counter_sets[name].counters.keys():
                return f"a device draws on counter {min(missing)}, which counter set {name} does not have"
    return ""
