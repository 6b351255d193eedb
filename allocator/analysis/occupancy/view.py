"""All that is known of one node: its machine, its devices, and who holds what."""

from collections import defaultdict
from collections.abc import Container, Sequence

from msgspec.structs import replace

from allocator.analysis.device_types import Census, Hardware, NodeHardware, SharedHardware
from allocator.analysis.device_types.naming import CPU_DRIVER, own_attribute
from allocator.analysis.occupancy.attachment import Attached, attach
from allocator.analysis.occupancy.summary import summarise_node
from allocator.analysis.occupancy.values import NodeSummary
from allocator.cpu import current_pinning
from allocator.cpu.views import Pinning
from allocator.dra.inventory import Holding, PoolView
from allocator.model.base import Value
from allocator.model.bitset import members
from allocator.model.cluster import Cluster
from allocator.model.cpuset import format_cpuset, parse_cpuset
from allocator.model.facts import NodeFacts
from allocator.model.machine import Machine
from allocator.model.nodes import Node
from allocator.model.pods import Pod
from allocator.scheduling import pod_requests


class Holder(Value, frozen=True):
    """A pod on the node, or a claim that no pod uses."""

    name: str
    requests: dict[str, int] = {}  # Millicores of cpu, and whole units of the rest.
    cpus: str = ""  # Pinned by kubelet or held through a DRA driver.
    devices: tuple[str, ...] = ()
    cpu_numa_nodes: frozenset[int] = frozenset()
    device_numa_nodes: frozenset[int] = frozenset()
    is_known_pod: bool = False  # False for a claim, and for a pod that only a claim or kubelet names.

    @property
    def extended_requests(self) -> dict[str, int]:
        return {name: count for name, count in self.requests.items() if "/" in name and count}

    @property
    def holds_hardware(self) -> bool:
        return bool(self.cpus or self.devices or self.extended_requests)

    @property
    def is_misaligned(self) -> bool:
        """Whether it has CPUs of its own, and a device on a NUMA node where it has none."""
        return bool(self.cpu_numa_nodes and self.device_numa_nodes - self.cpu_numa_nodes)


class NodeView(Value, frozen=True):
    node: Node
    facts: NodeFacts
    summary: NodeSummary
    pinning: Pinning | None
    pools: Sequence[PoolView]
    cpu_devices: dict[int, Hardware]  # What a DRA driver publishes for each CPU of the machine.
    attached: list[Attached]  # The rest of the node's own hardware.
    shared: list[Hardware]  # Within its reach, but local to no node.
    holders: list[Holder] = []


def holder_names(holding: Holding) -> tuple[str, ...]:
    """The pods that use a claim, or the claim itself if there are none."""
    return holding.pods or (f"claim {holding.claim}",)


def machine_cpus(machine: Machine | None) -> dict[int, int]:
    """The NUMA node of each online CPU, also where no file says which share a core."""
    if machine is None:
        return {}
    by_numa_node = {cpu: node.id for node in machine.numa_nodes for cpu in node.cpus}
    return {cpu.id: cpu.numa for cpu in machine.cpus} or by_numa_node


def view_node(cluster: Cluster, name: str, pinning: Pinning | None = None) -> NodeView:
    """With the pinning given in place of the current one."""
    node, facts = cluster.nodes[name], cluster.facts.get(name, NodeFacts())
    hardware, shared = Census(cluster).node(name), SharedHardware()
    shared.add(hardware.pools)
    pods = [pod for pod in cluster.pods.values() if pod.is_bound and pod.spec.node_name == name]
    pinning = pinning or current_pinning(cluster, name)
    cpu_devices, rest = _split_cpus(hardware, facts)
    attached = attach(rest, hardware.pools, facts)
    summary = summarise_node(node, hardware, pods)
    view = NodeView(node, facts, summary, pinning, hardware.pools, cpu_devices, attached, shared.hardware())
    return replace(view, holders=_holders(view, pods))


def _split_cpus(hardware: NodeHardware, facts: NodeFacts) -> tuple[dict[int, Hardware], list[Hardware]]:
    """The devices that stand for a CPU of the machine, by its id, and the rest."""
    online = machine_cpus(facts.machine)
    cpus, rest = {}, []
    for piece in hardware.local:
        cpu = own_attribute(piece.driver, piece.devices[0].device, "cpuID") if piece.driver == CPU_DRIVER else None
        if cpu and cpu.integer is not None and cpu.integer in online and cpu.integer not in cpus:
            cpus[cpu.integer] = piece
        else:
            rest.append(piece)
    return cpus, rest


def _holders(view: NodeView, pods: list[Pod]) -> list[Holder]:
    """Those with CPUs or devices of their own first."""
    requests = {pod.key: pod_requests(pod) for pod in pods}
    cpus, devices = _cpus_by_holder(view), _devices_by_holder(view, requests.keys())
    numa_of = machine_cpus(view.facts.machine)

    def holder(name: str) -> Holder:
        return Holder(
            name,
            requests.get(name, {}),
            cpus=format_cpuset(cpus[name]),
            devices=tuple(device for device, _numa in devices[name]),
            cpu_numa_nodes=frozenset(numa_of[cpu] for cpu in members(cpus[name]) if cpu in numa_of),
            device_numa_nodes=frozenset(numa for _device, numa in devices[name] if numa is not None),
            is_known_pod=name in requests,
        )

    with_hardware = sorted({*cpus, *devices})
    return [holder(name) for name in with_hardware + sorted(requests.keys() - with_hardware)]


def _cpus_by_holder(view: NodeView) -> defaultdict[str, int]:
    """Bitsets of what kubelet pinned and what is held through a DRA driver."""
    cpus: defaultdict[str, int] = defaultdict(int)
    for pinned in view.pinning.containers if view.pinning else ():
        cpus[pinned.pod] |= parse_cpuset(pinned.cpus)
    for cpu_id, piece in view.cpu_devices.items():
        for holder, _device in _held(piece):
            cpus[holder] |= 1 << cpu_id
    return cpus


def _devices_by_holder(view: NodeView, local_pods: Container[str]) -> defaultdict[str, list[tuple[str, int | None]]]:
    """Each device's name and NUMA node. Of the devices that other nodes reach too, only what local pods hold."""
    devices = defaultdict(list)
    for item in view.attached:
        if item.hardware:
            for holder, device in _held(item.hardware):
                devices[holder].append((device, item.numa))
        elif item.plugin and item.plugin.pod:
            devices[item.plugin.pod].append((item.plugin.resource, item.numa))
    for piece in view.shared:
        for holder, device in _held(piece):
            if holder in local_pods:
                devices[holder].append((device, None))
    return devices


def _held(piece: Hardware) -> list[tuple[str, str]]:
    """Pairs of a holder and a device's name."""
    if piece.card:
        return [(holding.pod, f"card {piece.card.index}") for holding in piece.card.holdings]
    return [
        (holder, view.device.name)
        for view in piece.devices
        for holding in view.holdings
        if not holding.admin_access
        for holder in holder_names(holding)
    ]
