"""What a node's running pods hold: as kubelet's files record it, or else inferred."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from allocator.cpu.accumulator import NO_OPTIONS
from allocator.cpu.admission import NO_AFFINITY, Verdict, admit
from allocator.cpu.demand import CPU, MEMORY, PodDemand, is_memory, pod_demand
from allocator.cpu.hints import Affinity
from allocator.cpu.kubelet import CpuHolding, State, Taking
from allocator.cpu.node import NodeCpus
from allocator.cpu.packed import take_packed
from allocator.cpu.startup import set_up, zone_counts
from allocator.model.bitset import from_members
from allocator.model.facts import MemoryBlock, NodeFacts, Pin
from allocator.model.nodes import Node
from allocator.model.pods import Pod
from allocator.model.report import Notice
from allocator.model.wording import counted

UNIDENTIFIED = "unidentified pods"
_INFERRED = Notice(
    "pinning_inferred",
    "What the node's running pods hold was inferred by replaying them in start order, so the real CPUs may differ. "
    "Add the node's cpu_manager_state for an exact answer.",
)


def current_cpus(facts: NodeFacts, node: Node | None = None, pods: Sequence[Pod] = ()) -> NodeCpus:
    """`pods` are those that name the node, finished ones included."""
    current = NodeCpus(set_up(facts, node))
    _Restorer(current, facts, pods).restore()
    return current


class _Restorer:
    """Takes what kubelet's files record, and replays the running pods for the rest."""

    def __init__(self, node: NodeCpus, facts: NodeFacts, pods: Sequence[Pod]) -> None:
        self.node, self.kubelet, self.facts, self.pods = node, node.kubelet, facts, pods
        self.finished = {pod.key for pod in pods if pod.is_finished}
        self.by_uid = {pod.kubelet_uid: pod.key for pod in pods if pod.kubelet_uid}
        self.recorded: set[str] = set()  # The resources that need no replay.

    def restore(self) -> None:
        if self.facts.pins is not None and self.node.setup.knows_cpu_ids:
            self._read_pins(self.facts.pins)
        self._read_devices()
        self._read_memory()
        withheld = self._withhold_free_in_zones()
        running = (pod for pod in self.pods if pod.is_bound)
        demands = [(pod.key, demand) for pod in sorted(running, key=_start) if (demand := pod_demand(pod))]
        self._check_all_are_recorded(demands)
        for key, demand in demands:
            self._replay(key, demand)
        self._settle_zones(withheld)
        if self.node.inferred and self.node.setup.knows_cpu_ids:
            self.node.notices.append(_INFERRED)

    def _hold(self, key: str, holding: CpuHolding) -> None:
        if key not in self.finished:  # kubelet clears those out before it admits a pod.
            self.node.reserve(key, holding)

    def _read_pins(self, pins: Iterable[Pin]) -> None:
        self.recorded.add(CPU)
        by_id = {
            status.container_id.rpartition("://")[2]: (pod.key, status.name)
            for pod in self.pods
            for status in (*pod.status.init_container_statuses, *pod.status.container_statuses)
            if status.container_id
        }
        for pin in (*self.facts.pod_pins, *pins):
            named = pin.pod or self.by_uid.get(pin.pod_uid, ""), pin.container
            key, container = by_id.get(pin.container_id, named)
            holding = CpuHolding(pins=((container, from_members(pin.cpus)),))
            self._hold(key or pin.pod_uid or pin.container_id or UNIDENTIFIED, holding)

    def _read_devices(self) -> None:
        stock = dict(self.kubelet.stock)
        listed = [device for device in self.facts.plugin_devices if device.resource in stock]
        self.recorded |= {device.resource for device in listed}
        for device in {(device.resource, device.id): device for device in listed if device.pod}.values():
            self._hold(device.pod, CpuHolding(takings=self._takings(device.resource, 1, device.numa[:1])))

    def _read_memory(self) -> None:
        stock = dict(self.kubelet.stock)
        for block in self.facts.memory_blocks:
            if block.resource in stock:
                self.recorded |= set(filter(is_memory, stock))
                key = block.pod or self.by_uid.get(block.pod_uid, block.pod_uid)
                self._hold(key or UNIDENTIFIED, self._memory_holding(block, has_owner=bool(key)))

    def _memory_holding(self, block: MemoryBlock, has_owner: bool) -> CpuHolding:
        """A node that was split off from a group stays so while the group's containers do, so they hold that too."""
        groups = [from_members(block.numa), *(1 << node for node in block.split_off)]
        if block.shares:
            shares = zip(block.numa, block.shares, strict=True)
            takings = sum((self._takings(block.resource, share, [node]) for node, share in shares), ())
        else:
            takings = self._takings(block.resource, block.size, block.numa)
        if block.resource != MEMORY or not has_owner:
            return CpuHolding(takings=takings)
        return CpuHolding(takings=takings, memory_groups=tuple(group & self.kubelet.nodes for group in groups))

    def _takings(self, resource: str, amount: int, nodes: Iterable[int]) -> tuple[Taking, ...]:
        free, takings = dict(enumerate(dict(self.node.state.stock)[resource])), []
        for node in sorted(set(nodes)):
            if (taken := min(amount, free.get(node, 0))) > 0:
                takings.append(Taking(resource, node, taken))
                amount -= taken
        return tuple(takings)

    def _withhold_free_in_zones(self) -> CpuHolding:
        """Zones say how much is free on each NUMA node. The replay may use only the rest."""
        cpus = 0
        takings: list[Taking] = []
        if (layout := self.kubelet.layout) and CPU not in self.recorded:
            for numa, counts in zone_counts(self.facts, CPU).items():
                pinnable = layout.numa.get(numa, 0) & self.kubelet.pinnable
                used = max(0, pinnable.bit_count() - counts.available.value)
                cpus |= pinnable & ~(take_packed(layout, pinnable, used, None) or 0)
        for resource in dict(self.kubelet.stock).keys() - self.recorded:
            for numa, counts in zone_counts(self.facts, resource).items():
                takings += self._takings(resource, counts.available.value, [numa])
        withheld = CpuHolding(pins=(("", cpus),), takings=tuple(takings))
        self.node.state = self.node.state.after_taking(withheld)
        return withheld

    def _settle_zones(self, withheld: CpuHolding) -> None:
        """What the zones count as used, and no replayed pod took, belongs to pods that we were not given."""
        state = self.node.state
        zoned = {resource for zone in self.facts.zones for resource in zone.resources} - self.recorded
        takings = [
            Taking(resource, numa, amount)
            for resource, amounts in state.stock
            for numa, amount in enumerate(amounts)
            if amount and resource in zoned
        ]
        pins = (("", state.cpus),) if state.cpus and CPU in zoned else ()
        if pins or takings:
            self.node.reserve(UNIDENTIFIED, CpuHolding(pins=pins, takings=tuple(takings)))
            self.node.inferred |= bool(pins)
        self.node.state = self.node.state.after_returning(withheld, self.kubelet.pinnable)

    def _check_all_are_recorded(self, demands: list[tuple[str, PodDemand]]) -> None:
        if not (self.kubelet.layout and CPU in self.recorded):
            return
        pinned = {key for key, holding in self.node.holdings.items() if holding.pins}
        if missing := [key for key, demand in demands if CPU in demand.peak and key not in pinned]:
            message = (
                f"The node's recorded pinning has no entry for {counted(len(missing), 'running pod')} that should be "
                f"pinned, such as {missing[0]}. If the file is older than the dump, collect it again."
            )
            self.node.notices.append(Notice("pinning_out_of_date", message))

    def _replay(self, key: str, demand: PodDemand) -> None:
        """The pod runs, so it was admitted. If it would not be now, pods that have since gone made room for it."""
        demand = _without(demand, self.recorded)
        held, layout = self.node.holdings.get(key), self.kubelet.layout
        near = Affinity(layout.nodes_of(held.cpus), False) if held and held.cpus and layout else None
        verdict = admit(self.kubelet, self.node.state, demand, near)
        if verdict.cause:
            verdict = self._admit_anywhere(self.node.state, demand)
        if not verdict.cause and (verdict.holding.pins or verdict.holding.takings):
            self.node.reserve(key, verdict.holding)
            self.node.inferred |= bool(verdict.holding.pins)

    def _admit_anywhere(self, state: State, demand: PodDemand) -> Verdict:
        lenient = replace(self.kubelet, policy=replace(self.kubelet.policy, options=NO_OPTIONS))
        verdict = admit(lenient, state, demand, NO_AFFINITY)
        if verdict.cause:  # Its CPUs are still taken if it is the memory or the devices that we cannot place.
            verdict = admit(lenient, state, _without(demand, dict(state.stock)), NO_AFFINITY)
        return verdict


def _start(pod: Pod) -> tuple[bool, str]:
    time = pod.status.start_time or pod.metadata.creation_timestamp
    return time is None, time or ""


def _without(demand: PodDemand, resources: Collection[str]) -> PodDemand:
    return PodDemand(
        tuple(
            container._replace(amounts=tuple(each for each in container.amounts if each[0] not in resources))
            for container in demand.containers
        )
    )
