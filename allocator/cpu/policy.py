"""kubelet's settings as it understands them, and the reasons for which it refuses to start."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from allocator.cpu.accumulator import NO_OPTIONS, CpuOptions, KubeletHangsError, take_cpus
from allocator.cpu.layout import Layout, layout_of
from allocator.model.booleans import GO_BOOLEANS
from allocator.model.cpuset import format_cpuset, parse_cpuset
from allocator.model.errors import InputError
from allocator.model.kubelet import KubeletSettings
from allocator.model.machine import Machine
from allocator.model.policy_names import CLOSEST, CPU_POLICY_OPTIONS, TOPOLOGY_POLICIES, TOPOLOGY_SCOPES
from allocator.model.quantity import Quantity, parse_quantity
from allocator.model.report import Notice

MAX_NODES_OPTION = "max-allowable-numa-nodes"
DEFAULT_MAX_NODES = 8
MASK_BITS = 64  # kubelet holds a set of NUMA nodes in one word.
_CPU_OPTIONS = "cpuManagerPolicyOptions"
_TOPOLOGY_OPTIONS = "topologyManagerPolicyOptions"
_GATES = {
    "align-by-socket": "CPUManagerPolicyAlphaOptions",
    "distribute-cpus-across-cores": "CPUManagerPolicyAlphaOptions",
    "distribute-cpus-across-numa": "CPUManagerPolicyBetaOptions",
}
_INCOMPATIBLE = (
    ("full-pcpus-only", "distribute-cpus-across-cores"),
    ("distribute-cpus-across-numa", "distribute-cpus-across-cores"),
    ("prefer-align-cpus-by-uncorecache", "distribute-cpus-across-cores"),
    ("prefer-align-cpus-by-uncorecache", "distribute-cpus-across-numa"),
)
_NO_DISTANCES = Notice(
    "numa_distances_unknown",
    f"{CLOSEST} is on, but no file gives the NUMA distances, so nodes of one socket are taken to be closest. "
    "Add the output of numactl -H. On a machine that reports no distances, kubelet refuses to start.",
)


@dataclass(frozen=True, slots=True)
class Policy:
    static_cpus: bool = False
    options: CpuOptions = NO_OPTIONS
    reserved: int = 0
    topology: str = "none"
    pod_scope: bool = False
    closest: bool = False
    static_memory: bool = False
    doubts: tuple[Notice, ...] = ()  # What stops kubelet unless its flags or the real machine make up for it.


def check_settings(settings: KubeletSettings, machine: Machine | None = None) -> tuple[Notice, ...]:
    """Raises InputError if kubelet would refuse to start. Returns what might stop it, depending on its flags."""
    return read_policy(settings, machine).doubts


def read_policy(settings: KubeletSettings, machine: Machine | None) -> Policy:
    machine = machine or Machine()
    layout = layout_of(machine.cpus) if machine.cpus else None
    whole = None if machine.from_slices else layout  # A driver's slices leave the reserved CPUs out.
    static = _one_of(settings.cpu_manager_policy or "none", ("none", "static"), "cpuManagerPolicy") == "static"
    topology = _one_of(settings.topology_manager_policy or "none", TOPOLOGY_POLICIES, "topologyManagerPolicy")
    scope = _one_of(settings.topology_manager_scope or "container", TOPOLOGY_SCOPES, "topologyManagerScope")
    memory = _one_of(settings.memory_manager_policy or "None", ("None", "Static"), "memoryManagerPolicy")
    options = _cpu_options(settings, static, layout)
    doubts = _gate_doubts(settings) + (_check_reserved_memory(settings, machine) if memory == "Static" else [])
    closest = topology != "none" and _check_topology_options(settings.topology_manager_policy_options, machine)
    if closest and layout and len(layout.numa) > 1 and not has_distances(machine):
        doubts.append(_NO_DISTANCES)
    return Policy(
        static_cpus=static,
        options=options,
        reserved=_reserved_cpus(settings, options, whole) if static else 0,
        topology=topology,
        pod_scope=scope == "pod" and topology != "none",
        closest=closest,
        static_memory=memory == "Static",
        doubts=tuple(doubts),
    )


def options_turned_on(options: Mapping[str, str]) -> tuple[str, ...]:
    return tuple(name for name, value in options.items() if GO_BOOLEANS.get(value))


def numa_ids(machine: Machine) -> set[int]:
    return {node.id for node in machine.numa_nodes} | {cpu.numa for cpu in machine.cpus}


def has_distances(machine: Machine) -> bool:
    nodes = numa_ids(machine)
    return {node.id for node in machine.numa_nodes if nodes <= node.distances.keys()} == nodes


def _refusal(reason: str, field: str) -> InputError:
    return InputError(f"kubelet refuses to start: {reason}", field=field)


def _one_of(value: str, known: tuple[str, ...], field: str) -> str:
    if value not in known:
        raise _refusal(f"{value[:60]!r} is not one of {', '.join(known)}", field)
    return value


def _boolean(name: str, value: str, field: str) -> bool:
    if value not in GO_BOOLEANS:
        raise _refusal(f"the value of {name} must be true or false, not {value[:40]!r}", field)
    return GO_BOOLEANS[value]


def _cpu_options(settings: KubeletSettings, static: bool, layout: Layout | None) -> CpuOptions:
    given = settings.cpu_manager_policy_options
    if given and not static:
        raise _refusal(f"the CPU policy none takes no options, but {min(given)[:60]} is set", _CPU_OPTIONS)
    known = tuple(CPU_POLICY_OPTIONS)
    on = {name for name, value in given.items() if _boolean(_one_of(name, known, _CPU_OPTIONS), value, _CPU_OPTIONS)}
    for first, second in _INCOMPATIBLE:
        if {first, second} <= on:
            raise _refusal(f"{first} and {second} cannot be used together", _CPU_OPTIONS)
    if "align-by-socket" in on:
        if settings.topology_manager_policy == "single-numa-node":
            raise _refusal("align-by-socket cannot be used with the topology policy single-numa-node", _CPU_OPTIONS)
        if layout and len(layout.sockets) > len(layout.numa):
            sizes = f"{len(layout.sockets)} against {len(layout.numa)}"
            raise _refusal(f"align-by-socket cannot be used with more sockets than NUMA nodes ({sizes})", _CPU_OPTIONS)
    return CpuOptions.named(on)


def _gate_doubts(settings: KubeletSettings) -> list[Notice]:
    doubts = []
    for name in sorted(settings.cpu_manager_policy_options.keys() & _GATES.keys()):
        gate = _GATES[name]
        is_alpha = "Alpha" in gate
        state = settings.feature_gates.get(gate, settings.feature_gates.get("AllAlpha" if is_alpha else "AllBeta"))
        if state is False:
            raise _refusal(f"{name} needs the feature gate {gate}, which is off", "featureGates")
        if state is None and is_alpha:
            message = f"{name} needs the feature gate {gate}. Unless a flag turns it on, kubelet refuses to start."
            doubts.append(Notice("kubelet_gate_not_set", message))
    return doubts


def _reserved_cpus(settings: KubeletSettings, options: CpuOptions, layout: Layout | None) -> int:
    try:
        listed = parse_cpuset(settings.reserved_system_cpus)
    except InputError as error:
        raise _refusal(error.problem, "reservedSystemCPUs") from None
    if listed:
        if layout and (absent := listed & ~layout.cpus):
            raise _refusal(f"the machine has no online CPU {format_cpuset(absent)}", "reservedSystemCPUs")
        return listed
    count = _set_aside(settings, "cpu").value
    if count <= 0:
        raise _refusal(
            "the static policy needs reserved CPUs; set reservedSystemCPUs, or cpu in kubeReserved or systemReserved",
            "cpuManagerPolicy",
        )
    if layout is None:
        return 0
    try:
        reserved = take_cpus(layout, layout.cpus, count, options)
    except KubeletHangsError:
        raise _refusal(f"it loops forever while it picks {count} CPUs to reserve", "kubeReserved") from None
    if reserved is None or reserved.bit_count() != count:
        raise _refusal(f"it cannot reserve {count} of the machine's {layout.cpus.bit_count()} CPUs", "kubeReserved")
    return reserved


def _quantity(text: str, field: str) -> Quantity:
    try:
        return parse_quantity(text)
    except InputError as error:
        raise _refusal(error.problem, field) from None


def _set_aside(settings: KubeletSettings, resource: str) -> Quantity:
    lists = {"kubeReserved": settings.kube_reserved, "systemReserved": settings.system_reserved}
    nanos = sum(_quantity(amounts.get(resource, "0"), f"{name}.{resource}").nanos for name, amounts in lists.items())
    return Quantity(nanos)


def _check_topology_options(options: Mapping[str, str], machine: Machine) -> bool:
    """Returns whether the closest nodes are preferred."""
    for name in options:
        _one_of(name, (CLOSEST, MAX_NODES_OPTION), _TOPOLOGY_OPTIONS)
    limit = options.get(MAX_NODES_OPTION, str(DEFAULT_MAX_NODES))
    if not re.fullmatch(r"\+?[0-9]{1,18}", limit) or int(limit) < DEFAULT_MAX_NODES:
        reason = f"{MAX_NODES_OPTION} must be a whole number of at least {DEFAULT_MAX_NODES}, not {limit[:40]!r}"
        raise _refusal(reason, _TOPOLOGY_OPTIONS)
    nodes = numa_ids(machine)
    if len(nodes) > int(limit):
        reason = f"the machine has {len(nodes)} NUMA nodes, more than the {limit} of {MAX_NODES_OPTION}"
        raise _refusal(reason, "topologyManagerPolicy")
    if len(nodes) > MASK_BITS:
        raise _refusal(f"it cannot align more than {MASK_BITS} NUMA nodes", "topologyManagerPolicy")
    return _boolean(CLOSEST, options.get(CLOSEST, "false"), _TOPOLOGY_OPTIONS)


def _check_reserved_memory(settings: KubeletSettings, machine: Machine) -> list[Notice]:
    nodes = numa_ids(machine)
    for entry in settings.reserved_memory:
        if nodes and entry.numa_node not in nodes:
            raise _refusal(f"the machine has no NUMA node {entry.numa_node}", "reservedMemory")
    reserved = sum(entry.limits["memory"].nanos for entry in settings.reserved_memory if "memory" in entry.limits)
    if reserved <= 0:
        raise _refusal("the Static memory policy needs reservedMemory", "memoryManagerPolicy")
    eviction = settings.eviction_hard.get("memory.available", "0") if settings.eviction_hard else "100Mi"
    if eviction.endswith("%"):
        return []
    expected = _set_aside(settings, "memory").nanos + _quantity(eviction, "evictionHard").nanos
    if reserved == expected:
        return []
    reason = (
        f"reservedMemory adds up to {Quantity(reserved, True)}, but kubeReserved, systemReserved and the hard "
        f"eviction threshold add up to {Quantity(expected, True)}"
    )
    if settings.eviction_hard:
        raise _refusal(reason, "reservedMemory")
    return [Notice("reserved_memory_differs", f"{reason}. Unless flags change these, kubelet refuses to start.")]
