"""A node's facts in words, for its page."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from allocator.analysis.occupancy import Holder, NodeView, machine_cpus
from allocator.model.bitset import from_members
from allocator.model.cpuset import format_cpuset, parse_cpuset
from allocator.model.machine import Machine
from allocator.model.wording import byte_size, counted, some_of
from dra_web.charts.paints import HolderPaints

Facts = list[tuple[str, str]]


class RequestRow(NamedTuple):
    label: str
    used: float
    total: float
    free: float
    unit: str


class HolderRow(NamedTuple):
    name: str
    is_known_pod: bool
    colour: str  # The stylesheet's variable, if it has a colour in the figures.
    cpus: str
    cpu_count: int
    devices: str
    numa_nodes: str
    is_misaligned: bool
    requests: str


def _stated(facts: Mapping[str, object]) -> Facts:
    """Without those that are empty or zero."""
    return [(name, str(value)) for name, value in facts.items() if value]


def _settings(settings: Mapping[str, object]) -> str:
    return "\n".join(name if value == "true" else f"{name}={value}" for name, value in settings.items())


def _either(numbers: Iterable[int]) -> str:
    return " or ".join(map(str, sorted(set(numbers))))


def machine_facts(machine: Machine | None) -> Facts:
    if machine is None:
        return []
    threads = Counter(cpu.core for cpu in machine.cpus)
    kinds = Counter(cpu.kind for cpu in machine.cpus if cpu.kind and cpu.id == cpu.core)
    nodes, cpus = machine.numa_nodes, machine_cpus(machine)
    without_cpus = len(nodes) - len(set(cpus.values())) if cpus else 0
    memory = sum(node.memory_bytes or 0 for node in nodes)
    return _stated(
        {
            "Sockets": len({cpu.socket for cpu in machine.cpus}),
            "NUMA nodes": f"{len(nodes)}, {without_cpus} without CPUs" if without_cpus else len(nodes),
            "L3 caches": len({cpu.l3 for cpu in machine.cpus} - {None}),
            "Cores": ", ".join(f"{count} {kind}" for kind, count in kinds.items()) or len(threads),
            "Threads per core": _either(threads.values()),
            "CPUs": len(cpus),
            "Offline": format_cpuset(from_members(machine.offline_cpus)),
            "Memory": memory and byte_size(memory),
        }
    )


def kubelet_facts(view: NodeView) -> Facts:
    settings, pinning = view.facts.kubelet, view.pinning
    facts: dict[str, object] = {"CPU policy": view.facts.cpu_policy}
    if settings:
        facts = {
            "CPU policy": view.facts.cpu_policy or settings.cpu_manager_policy,
            "CPU options": _settings(settings.cpu_manager_policy_options),
            "Topology policy": settings.topology_manager_policy,
            "Topology scope": settings.topology_manager_scope,
            "Topology options": _settings(settings.topology_manager_policy_options),
            "Memory policy": settings.memory_manager_policy,
            "kubeReserved": _settings(settings.kube_reserved),
            "systemReserved": _settings(settings.system_reserved),
        }
    if pinning:
        free = parse_cpuset(pinning.free).bit_count()
        facts |= {
            "Reserved CPUs": pinning.reserved.replace(",", ", "),
            "Free to pin": free and counted(free, "CPU"),
            "Pinning": pinning.containers and ("inferred" if pinning.inferred else "read from kubelet"),
        }
    return _stated(facts)


def node_facts(view: NodeView) -> Facts:
    node, pods = view.node, view.summary.pods
    extended = {name: amount for name, amount in node.allocatable.items() if "/" in name and amount.nanos}
    return _stated(
        {
            "kubelet": node.status.node_info.kubelet_version,
            "Pods": f"{pods.used} / {pods.total}" if pods.total else pods.used,
            "Resources": _settings(extended),
            "Taints": "\n".join(map(str, node.spec.taints)),
        }
    )


def request_rows(view: NodeView) -> list[RequestRow]:
    """Nothing is free on a node that takes no pods."""
    is_open = view.summary.schedulable
    rows = (("CPU", view.summary.cpu, 1000, "CPUs"), ("Memory", view.summary.memory, 2**30, "GiB"))
    return [
        RequestRow(label, amount.used / size, amount.total / size, amount.free / size if is_open else 0, unit)
        for label, amount, size, unit in rows
        if amount.total
    ]


def node_state(view: NodeView) -> str:
    """Empty for a node that is known only from its slices or files."""
    if view.node.spec.unschedulable:
        return "cordoned"
    if not view.summary.schedulable:
        return "not ready"
    return "ready" if view.node.status.conditions else ""


def _cpu_and_memory(requests: Mapping[str, int]) -> str:
    parts = []
    if millicores := requests.get("cpu"):
        parts.append(f"{millicores / 1000:g} CPU{'' if millicores == 1000 else 's'}")
    if memory := requests.get("memory"):
        parts.append(byte_size(memory))
    return ", ".join(parts)


def holder_rows(view: NodeView) -> list[HolderRow]:
    paints = HolderPaints(view.holders)

    def row(holder: Holder) -> HolderRow:
        by_plugin = [f"{count} {name}" for name, count in holder.extended_requests.items()]
        return HolderRow(
            holder.name,
            holder.is_known_pod,
            paints[holder.name].line if holder.holds_hardware else "",
            holder.cpus.replace(",", ", "),
            parse_cpuset(holder.cpus).bit_count(),
            some_of(holder.devices or by_plugin, shown=8),
            ", ".join(map(str, sorted(holder.cpu_numa_nodes | holder.device_numa_nodes))),
            holder.is_misaligned,
            _cpu_and_memory(holder.requests),
        )

    return [row(holder) for holder in view.holders]
