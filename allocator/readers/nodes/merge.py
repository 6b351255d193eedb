"""Adds up the files of one node, and says where they contradict each other."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import fields, replace

from allocator.model.bitset import from_members
from allocator.model.cpuset import format_cpuset
from allocator.model.facts import NodeFacts, NodeFile, Pin, PluginDevice
from allocator.model.kubelet import KubeletSettings
from allocator.readers.nodes import (
    cadvisor,
    cpu_driver,
    cpu_manager_state,
    hwloc,
    kubelet_config,
    memory_manager_state,
    resource_topology,
)
from allocator.readers.nodes.merge_machines import merge_machines

# Where files disagree, the one nearest to what kubelet sees wins. Formats not named here have rank 0.
_RANK = {
    cadvisor.FORMAT: -2,
    hwloc.FORMAT: -1,
    kubelet_config.CONFIGZ_FORMAT: -1,
    cpu_manager_state.FORMAT: -1,
    memory_manager_state.FORMAT: -1,
    resource_topology.FORMAT: 1,
    cpu_driver.FORMAT: 1,
}
_TOPOLOGY_SETTINGS = ("topology_manager_policy", "topology_manager_scope")


def merge_facts(files: Iterable[NodeFile]) -> NodeFacts:
    """Of two files of the same rank, the later one wins."""
    latest_first = list(files)[::-1]
    ranked = sorted(latest_first, key=lambda file: _RANK.get(file.format, 0))
    if len(ranked) == 1:
        return ranked[0].facts
    facts = [file.facts for file in ranked]
    machine, about_machine = merge_machines([(f.format, f.facts.machine) for f in ranked if f.facts.machine])
    pins, about_pins = _merge_pins([file for file in ranked if file.facts.pins is not None])
    state = next((entry for entry in facts if entry.cpu_policy is not None), NodeFacts())
    merged = NodeFacts(
        machine=machine,
        kubelet=next((entry.kubelet for entry in facts if entry.kubelet), None),
        pins=pins,
        cpu_policy=state.cpu_policy,
        shared_cpus=state.shared_cpus,
        pod_pins=state.pod_pins,
        plugin_devices=_merge_plugin_devices(facts),
        memory_blocks=next((entry.memory_blocks for entry in facts if entry.memory_blocks), ()),
        zones=next((entry.zones for entry in facts if entry.zones), ()),
    )
    contradictions = [
        *(sentence for entry in facts for sentence in entry.contradictions),
        *about_machine,
        *_settings_contradictions(ranked, state.cpu_policy),
        *about_pins,
        *_against_machine(merged),
    ]
    return replace(merged, contradictions=tuple(dict.fromkeys(contradictions)))


def _settings_contradictions(ranked: Sequence[NodeFile], state_policy: str | None) -> Iterator[str]:
    given = [(file.format, file.facts.kubelet) for file in ranked if file.facts.kubelet]
    if not given:
        return
    (source, used), *others = given
    for other_source, other in others:
        for field in fields(KubeletSettings):
            is_stated = other_source != resource_topology.FORMAT or field.name in _TOPOLOGY_SETTINGS
            if is_stated and getattr(used, field.name) != getattr(other, field.name):
                yield f"{source} and {other_source} disagree on {field.encode_name}; {source} is used."
    if source != resource_topology.FORMAT and state_policy not in (None, used.cpu_manager_policy):
        yield (
            f"{source} sets the CPU policy {used.cpu_manager_policy}, but cpu_manager_state was written under "
            f"{state_policy}; kubelet does not start with both."
        )


def _merge_pins(files: Sequence[NodeFile]) -> tuple[tuple[Pin, ...] | None, list[str]]:
    """A state file knows pods by UID and PodResources by name. The container and its CPUs tie the two together."""
    if not files:
        return None, []
    used = files[0].facts.pins or ()
    known = {(pin.container, pin.cpus) for pin in used} | {("", pin.cpus) for pin in used if pin.container_id}
    names, contradictions = {}, []
    for file in files[1:]:
        for pin in file.facts.pins or ():
            if known & {(pin.container, pin.cpus), ("", pin.cpus)}:
                names[pin.container, pin.cpus] = names["", pin.cpus] = pin
            else:
                holder = "/".join(filter(None, (pin.pod or pin.pod_uid, pin.container or pin.container_id)))
                contradictions.append(
                    f"{file.format} pins {holder} to CPUs {format_cpuset(from_members(pin.cpus))}, but "
                    f"{files[0].format}, which is used, does not; collect both at the same time."
                )
    named = [(pin, names.get((pin.container, pin.cpus), pin)) for pin in used]
    pods = {pin.pod_uid: other.pod for pin, other in named if pin.pod_uid and other.pod}
    pins = (
        replace(pin, pod=pin.pod or pods.get(pin.pod_uid, other.pod), container=pin.container or other.container)
        for pin, other in named
    )
    return tuple(pins), contradictions


def _merge_plugin_devices(facts: Iterable[NodeFacts]) -> tuple[PluginDevice, ...]:
    devices: dict[tuple[str, str], PluginDevice] = {}
    for entry in facts:
        for device in entry.plugin_devices:
            known = devices.setdefault((device.resource, device.id), device)
            if device.pod and not known.pod:
                devices[device.resource, device.id] = replace(device, numa=device.numa or known.numa)
    return tuple(devices.values())


def _against_machine(facts: NodeFacts) -> Iterator[str]:
    machine = facts.machine
    if machine is None or machine.from_slices or not machine.cpus:
        return
    online = from_members(cpu.id for cpu in machine.cpus)
    recorded = from_members({*(facts.shared_cpus or ()), *(cpu for pin in facts.pins or () for cpu in pin.cpus)})
    if unknown := recorded & ~online:
        yield f"kubelet's state uses CPUs {format_cpuset(unknown)}, which the topology does not have online."
    sizes = {node.id: len(node.cpus) for node in machine.numa_nodes}
    for zone in facts.zones:
        if (cpu := zone.resources.get("cpu")) and cpu.capacity.value != sizes.get(zone.numa, 0):
            yield (
                f"NodeResourceTopology counts {cpu.capacity} CPUs on NUMA node {zone.numa}, "
                f"but the topology has {sizes.get(zone.numa, 0)}."
            )
