"""One Machine from several files' views of it, which come most trusted first and with their formats."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from allocator.model.bitset import from_members
from allocator.model.cpuset import format_cpuset
from allocator.model.machine import Cpu, Machine, NumaNode, PciDevice
from allocator.readers.nodes import cadvisor, layout

View = tuple[str, Machine]
_NVIDIA = "10de"
_LEVELS = {"core": "a core", "socket": "a socket", "l3": "an L3 cache"}


def merge_machines(views: Sequence[View]) -> tuple[Machine | None, list[str]]:
    if len(views) < 2:
        return views[0][1] if views else None, []
    views = sorted(views, key=lambda view: not view[1].cpus)
    (source, first), others = views[0], views[1:]
    differences = [_difference(first, other) for _, other in others]
    contradictions = [
        f"{source} and {other_source} disagree on {difference}; {source} is used."
        for (other_source, _), difference in zip(others, differences, strict=True)
        if difference
    ]
    agreeing = [first, *(other for (_, other), difference in zip(others, differences, strict=True) if not difference)]
    machine = replace(_merge_layouts(agreeing), from_slices=first.from_slices)
    if source == cadvisor.FORMAT:
        machine = layout.with_uncores(machine, {cpu.id: cpu.uncore for cpu in first.cpus})
    devices, about_devices = _merge_devices([other for _, other in views], machine)
    machine = replace(
        machine,
        devices=devices,
        displays=next((other.displays for _, other in views if other.displays), ()),
        links=next((other.links for _, other in views if other.links), ()),
    )
    return machine, contradictions + about_devices


def _numa_of_cpus(machine: Machine) -> dict[int, int]:
    return {cpu: node.id for node in machine.numa_nodes if not node.assumed for cpu in node.cpus}


def _online(machine: Machine) -> set[int]:
    return {cpu for node in machine.numa_nodes for cpu in node.cpus}


def _difference(first: Machine, other: Machine) -> str:
    """The first thing on which two views disagree."""
    mine, theirs = _online(first), _online(other)
    if mine and theirs and mine != theirs and not (first.from_slices and mine < theirs):
        return f"whether CPUs {format_cpuset(from_members(mine ^ theirs))} are online"
    my_nodes, their_nodes = _numa_of_cpus(first), _numa_of_cpus(other)
    if moved := [cpu for cpu, node in my_nodes.items() if their_nodes.get(cpu, node) != node]:
        return f"the NUMA node of CPUs {format_cpuset(from_members(moved))}"
    for level, noun in _LEVELS.items():
        groups = [set(layout.cpus_by(machine.cpus, level).values()) for machine in (first, other)]
        if all(groups) and groups[0] != groups[1]:
            return f"whether CPUs {format_cpuset(from_members(min(groups[0] ^ groups[1])))} form {noun}"
    distances = {node.id: node.distances for node in other.numa_nodes}
    for node in first.numa_nodes:
        if any(distances.get(node.id, {}).get(to, value) != value for to, value in node.distances.items()):
            return f"the distances from NUMA node {node.id}"
    return ""


def _merge_layouts(machines: Sequence[Machine]) -> Machine:
    """Each detail comes from the first view that has it."""
    nodes = _merge_nodes(machines)
    layouts = [machine.cpus for machine in machines if machine.cpus]
    if not layouts:
        return Machine(numa_nodes=tuple(nodes))
    numa = {cpu: node for machine in reversed(machines) for cpu, node in _numa_of_cpus(machine).items()}
    sockets = next(filter(_has_physical_sockets, layouts), layouts[0])
    caches = next((cpus for cpus in layouts if any(cpu.l3 is not None for cpu in cpus)), layouts[0])
    kinds = next((cpus for cpus in layouts if any(cpu.kind for cpu in cpus)), layouts[0])
    threads = [
        layout.Thread(cpu.id, cpu.core, by_socket.socket, numa.get(cpu.id), by_cache.l3, by_kind.kind)
        for cpu, by_socket, by_cache, by_kind in zip(layouts[0], sockets, caches, kinds, strict=True)
    ]
    return layout.build_machine(threads, nodes, (cpu for machine in machines for cpu in machine.offline_cpus))


def _has_physical_sockets(cpus: Sequence[Cpu]) -> bool:
    """lscpu numbers sockets as it meets them, so any other numbering is the kernel's."""
    ids = list(layout.cpus_by(cpus, "socket"))
    return ids != list(range(len(ids)))


def _merge_nodes(machines: Iterable[Machine]) -> list[NumaNode]:
    nodes: dict[int, NumaNode] = {}
    for machine in machines:
        for node in machine.numa_nodes:
            if not node.assumed:
                known = nodes.get(node.id, node)
                nodes[node.id] = NumaNode(
                    node.id,
                    node.memory_bytes if known.memory_bytes is None else known.memory_bytes,
                    node.distances | known.distances,
                    known.cpus or node.cpus,
                    known.hugepages or node.hugepages,
                )
    return [nodes[node] for node in sorted(nodes)]


def _merge_devices(machines: Sequence[Machine], merged: Machine) -> tuple[tuple[PciDevice, ...], list[str]]:
    """hwloc knows addresses, and nvidia-smi the names that its links use."""
    on_bus = next((m.devices for m in machines if m.devices and m.devices[0].address), ())
    in_matrix = next((m.devices for m in machines if m.devices and m.devices[0].label), ())
    located = [_located(device, merged) for device in in_matrix]
    contradictions = list(_affinity_contradictions(in_matrix, merged))
    if not (on_bus and located):
        return on_bus or tuple(located), contradictions
    bus_gpus = [device for device in on_bus if device.kind == "gpu" and device.vendor_id == _NVIDIA]
    gpus = [device for device in located if device.kind == "gpu"]
    if len(bus_gpus) != len(gpus):
        return on_bus, [
            *contradictions,
            f"hwloc has {len(bus_gpus)} NVIDIA GPUs and nvidia-smi {len(gpus)}; hwloc is used.",
        ]
    twins = {device.address: gpu for device, gpu in zip(bus_gpus, gpus, strict=True)}
    nics = {device.name: device for device in located if device.kind == "nic"}
    devices = []
    for device in on_bus:
        twin = twins.get(device.address) or nics.pop(device.name, None)
        if twin is None:  # The numbered names now belong to the GPUs in the matrix.
            devices.append(replace(device, name=device.address) if device.kind == "gpu" else device)
            continue
        common = set(twin.local_nodes) & set(device.local_nodes)
        if twin.local_nodes and device.local_nodes and not common:
            contradictions.append(f"hwloc and nvidia-smi disagree on the NUMA node of {twin.name}; hwloc is used.")
        named = replace(device, name=twin.name, label=twin.label, local_cpus=twin.local_cpus)
        devices.append(layout.local_to(named, common or device.local_nodes or twin.local_nodes))
    return (*devices, *nics.values()), contradictions


def _nodes_near(device: PciDevice, machine: Machine) -> set[int]:
    cpus = set(device.local_cpus)
    return {node.id for node in machine.numa_nodes if not cpus.isdisjoint(node.cpus)}


def _located(device: PciDevice, machine: Machine) -> PciDevice:
    """Old drivers give a GPU's CPUs but not its NUMA node."""
    near = _nodes_near(device, machine)
    return layout.local_to(device, near) if near and device.numa is None else device


def _affinity_contradictions(devices: Iterable[PciDevice], machine: Machine) -> Iterator[str]:
    online = _online(machine)
    for device in devices:
        if device.kind != "gpu" or not online:
            continue
        if not machine.from_slices and (unknown := set(device.local_cpus) - online - set(machine.offline_cpus)):
            cpus = format_cpuset(from_members(unknown))
            yield f"nvidia-smi puts {device.name} beside CPUs {cpus}, which the topology does not have."
        elif device.numa is not None and (near := _nodes_near(device, machine)) and device.numa not in near:
            yield f"nvidia-smi puts {device.name} on NUMA node {device.numa}, but the topology has its CPUs elsewhere."
