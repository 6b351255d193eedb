"""Sets up a node's kubelet from whichever files were given, and says what had to be assumed."""

from collections import Counter
from dataclasses import dataclass

from msgspec.structs import replace

from allocator.cpu.demand import CPU, MEMORY, is_device, is_memory
from allocator.cpu.kubelet import Kubelet
from allocator.cpu.layout import layout_of
from allocator.cpu.packed import take_packed
from allocator.cpu.policy import MASK_BITS, MAX_NODES_OPTION, Policy, check_settings, read_policy
from allocator.model.bitset import from_members, lowest_members, union
from allocator.model.cpuset import MAX_CPU_ID, format_cpuset
from allocator.model.errors import InputError
from allocator.model.facts import NodeFacts, ZoneResource
from allocator.model.kubelet import KubeletSettings
from allocator.model.machine import Cpu, Machine
from allocator.model.nodes import Node
from allocator.model.report import Notice

_Stocks = dict[str, dict[int, int]]
_ASK_FOR_TOPOLOGY = "Add the output of lscpu -p or lstopo --of xml."
_NO_TOPOLOGY = Notice(
    "topology_unknown",
    f"The node pins CPUs, but its topology is not known, so kubelet's verdict is not predicted. {_ASK_FOR_TOPOLOGY}",
)
_NO_CORES = Notice(
    "cores_unknown",
    "Only the node's CPUs per NUMA node are known, so alignment is predicted, but neither the CPU ids nor "
    f"full-pcpus-only. {_ASK_FOR_TOPOLOGY}",
)
_NO_SETTINGS = Notice(
    "kubelet_settings_assumed",
    "The node pins CPUs, but its KubeletConfiguration was not given: its reserved CPUs and options are assumed.",
)
_NO_MEMORY = Notice(
    "numa_memory_unknown",
    "The memory policy is Static, but no file gives the memory of each NUMA node, so memory is not aligned here. "
    "Add its memory_manager_state, or the output of numactl -H.",
)


@dataclass(frozen=True, slots=True)
class Setup:
    kubelet: Kubelet
    notices: tuple[Notice, ...] = ()  # For each pod that asks for pinned CPUs or memory.
    problem: str = ""  # Why kubelet would not start. It then pins nothing.
    knows_cores: bool = True
    knows_cpu_ids: bool = True


def check_facts(facts: NodeFacts) -> tuple[Notice, ...]:
    """`check_settings` for a node's files. Settings known only from a NodeResourceTopology are never refused."""
    if facts.kubelet is None or _lacks_configuration(facts):
        return ()
    return check_settings(facts.kubelet, facts.machine)


def set_up(facts: NodeFacts, node: Node | None) -> Setup:
    known = facts.machine or Machine()
    machine = known if known.cpus else replace(known, cpus=_stand_in_cpus(facts))
    knows_cpu_ids = bool(known.cpus) or not machine.cpus or any(numa.cpus for numa in known.numa_nodes)
    settings = node_settings(facts, node, machine)
    notices = [_NO_SETTINGS] if _is_assumed_static(facts) else []
    if not knows_cpu_ids:
        settings = replace(settings, reserved_system_cpus=format_cpuset(_assumed_reservation(facts, node, machine)))
    try:
        policy = read_policy(settings, machine)
    except InputError as error:
        notice = Notice("kubelet_refuses_settings", f"Pinning is not predicted on this node: {error}.")
        return Setup(Kubelet.of(Policy(), Machine(), {}), (notice,), str(error))
    stocks = _device_stocks(facts, node)
    if policy.static_memory or _zones_are_all_we_know(facts):
        stocks |= _memory_stocks(facts, settings)
        notices += [_NO_MEMORY] if policy.static_memory and MEMORY not in stocks else []
    if policy.static_cpus and not known.cpus:
        notices.append(_NO_CORES if machine.cpus else _NO_TOPOLOGY)
    kubelet = Kubelet.of(policy, machine, stocks)
    return Setup(kubelet, (*notices, *policy.doubts), knows_cores=bool(known.cpus), knows_cpu_ids=knows_cpu_ids)


def node_settings(facts: NodeFacts, node: Node | None, machine: Machine) -> KubeletSettings:
    """Those given or, where other files show that the node pins CPUs, the least that would explain it."""
    settings = facts.kubelet or KubeletSettings()
    if _lacks_configuration(facts):
        settings = replace(settings, topology_manager_policy_options={MAX_NODES_OPTION: str(MASK_BITS)})
    return as_static(settings, facts, node, machine) if _is_assumed_static(facts) else settings


def as_static(settings: KubeletSettings, facts: NodeFacts, node: Node | None, machine: Machine) -> KubeletSettings:
    """With the static CPU policy, and with a reservation if the settings have none."""
    if not (settings.reserved_system_cpus or CPU in settings.kube_reserved or CPU in settings.system_reserved):
        settings = replace(settings, reserved_system_cpus=format_cpuset(_assumed_reservation(facts, node, machine)))
    return replace(settings, cpu_manager_policy="static")


def zone_counts(facts: NodeFacts, resource: str) -> dict[int, ZoneResource]:
    return {zone.numa: zone.resources[resource] for zone in facts.zones if resource in zone.resources}


def _lacks_configuration(facts: NodeFacts) -> bool:
    """A NodeResourceTopology gives only the topology policy and scope."""
    if facts.kubelet is None:
        return True
    rest = replace(facts.kubelet, topology_manager_policy="none", topology_manager_scope="container")
    return bool(facts.zones) and rest == KubeletSettings()


def _zones_are_all_we_know(facts: NodeFacts) -> bool:
    """Zones count CPUs and memory only under the static policies, so they show that those are on."""
    return bool(facts.zones) and _lacks_configuration(facts)


def _is_assumed_static(facts: NodeFacts) -> bool:
    if not _lacks_configuration(facts):
        return False
    return facts.cpu_policy == "static" if facts.cpu_policy else bool(facts.pins or zone_counts(facts, CPU))


def _stand_in_cpus(facts: NodeFacts) -> tuple[Cpu, ...]:
    """One-thread cores, for a machine of which only the NUMA nodes are known."""
    nodes = facts.machine.numa_nodes if facts.machine else ()
    places = [(cpu, numa.id) for numa in nodes for cpu in numa.cpus]
    if not places:
        zones = zone_counts(facts, CPU).items()
        owners = [numa for numa, counts in zones for _ in range(min(counts.capacity.value, MAX_CPU_ID))]
        places = list(enumerate(owners[: MAX_CPU_ID + 1]))
    return tuple(Cpu(cpu, cpu, numa, numa, numa) for cpu, numa in places)


def _assumed_reservation(facts: NodeFacts, node: Node | None, machine: Machine) -> int:
    """As many unpinned CPUs as the zones or the node hold back, and at least the one that kubelet insists on."""
    if not machine.cpus:
        return 1
    layout = layout_of(machine.cpus)
    unpinned = layout.cpus & ~from_members(cpu for pin in facts.pins or () for cpu in pin.cpus)
    wanted = [
        (layout.numa.get(numa, 0), counts.capacity.value - counts.allocatable.value)
        for numa, counts in zone_counts(facts, CPU).items()
    ]
    if not wanted and node and CPU in node.status.capacity and CPU in node.allocatable:
        wanted = [(layout.cpus, -((node.allocatable[CPU].millis - node.status.capacity[CPU].millis) // 1000))]
    parts = (take_packed(layout, cpus & unpinned, count, None) or 0 for cpus, count in wanted if count > 0)
    return union(parts) or lowest_members(unpinned or layout.cpus, 1)


def _zone_stocks(facts: NodeFacts) -> _Stocks:
    names = sorted({resource for zone in facts.zones for resource in zone.resources})
    return {name: {numa: each.allocatable.value for numa, each in zone_counts(facts, name).items()} for name in names}


def _device_stocks(facts: NodeFacts, node: Node | None) -> _Stocks:
    """A resource is aligned only if one source places all of its devices."""
    stocks = {resource: counts for resource, counts in _zone_stocks(facts).items() if is_device(resource)}
    allocatable = {name: amount.value for name, amount in node.allocatable.items() if is_device(name)} if node else {}
    gpus = [device.numa for device in facts.machine.devices if device.kind == "gpu"] if facts.machine else []
    for resource in sorted({*allocatable, *(device.resource for device in facts.plugin_devices)} - stocks.keys()):
        listed = {device.id: device for device in facts.plugin_devices if device.resource == resource}.values()
        homes = [device.numa[0] if device.numa else None for device in listed]
        is_whole = any(not device.pod for device in listed) or len(homes) == allocatable.get(resource)
        if not is_whole and None not in homes:
            homes = gpus if resource.endswith("/gpu") and len(gpus) == allocatable.get(resource) else []
        if homes and None not in homes:
            stocks[resource] = Counter(home for home in homes if home is not None)
    return {resource: counts for resource, counts in stocks.items() if any(counts.values())}


def _memory_stocks(facts: NodeFacts, settings: KubeletSettings) -> _Stocks:
    zoned = {resource: counts for resource, counts in _zone_stocks(facts).items() if is_memory(resource)}
    if MEMORY in zoned or _zones_are_all_we_know(facts):
        return zoned
    nodes = facts.machine.numa_nodes if facts.machine else ()
    stocks: _Stocks = {}
    for numa in nodes:
        ordinary = {MEMORY: numa.memory_bytes - sum(numa.hugepages.values())} if numa.memory_bytes else {}
        reserved = {entry.numa_node: entry.limits for entry in settings.reserved_memory}.get(numa.id, {})
        for resource, size in (ordinary | numa.hugepages).items():
            withheld = reserved[resource].value if resource in reserved else 0
            stocks.setdefault(resource, {})[numa.id] = max(0, size - withheld)
    return stocks if MEMORY in stocks else {}
