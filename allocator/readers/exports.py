"""The two kinds of item that dra-web's own export has besides Kubernetes objects."""

from typing import Any

from allocator.model.base import Value
from allocator.model.cpuset import parse_cpuset
from allocator.model.errors import InputError, InputTooLargeError
from allocator.model.facts import NodeFacts
from allocator.model.machine import Machine
from allocator.readers.limits import MAX_LINKED_DEVICES, MAX_PINS
from allocator.readers.nodes import layout

API_VERSION = "export.dra-web/v1"


class Header(Value, frozen=True, tag_field="kind", tag="ClusterExport"):
    cluster: str = ""
    revision: int = 0
    policy: dict[str, Any] = {}


class Target(Value, frozen=True):
    """A node, or a label selector. Of two selectors, the one of higher `order` wins."""

    order: int
    node: str = ""
    selector: str = ""

    def __post_init__(self) -> None:
        if bool(self.node) == bool(self.selector):
            raise ValueError("exactly one of node and selector is needed")


class ExportedFile(Value, frozen=True, tag_field="kind", tag="NodeFile"):
    file: str
    format: str
    facts: NodeFacts
    targets: tuple[Target, ...] = ()
    serves: tuple[str, ...] = ()  # The nodes that the targets come to, for a reader that keeps no selectors.


def check_exported(facts: NodeFacts) -> None:
    """These skipped the reader of their format, so its limits and what the engine relies on are checked here."""
    pinned = [cpu for pin in (*(facts.pins or ()), *facts.pod_pins) for cpu in pin.cpus]
    if len(pinned) > MAX_PINS:
        raise InputTooLargeError(f"it pins more than the limit of {MAX_PINS:,} CPUs", field="facts.pins")
    for cpu in (*pinned, *(facts.shared_cpus or ())):
        layout.cpu_id(cpu)
    for nodes in (*(each.numa for each in facts.plugin_devices), *(each.numa for each in facts.memory_blocks)):
        for node in nodes:
            layout.numa_id(node)
    for block in facts.memory_blocks:
        if len(block.shares) not in (0, len(block.numa)) or not set(block.split_off) <= set(block.numa):
            raise InputError("a block does not agree with its NUMA nodes", field="facts.memoryBlocks")
    for zone in facts.zones:
        layout.numa_id(zone.numa)
    if facts.kubelet:
        parse_cpuset(facts.kubelet.reserved_system_cpus)
    if facts.machine:
        _check_machine(facts.machine)


def _check_machine(machine: Machine) -> None:
    nodes = layout.nodes_by_id(machine.numa_nodes)
    cpus = {layout.cpu_id(cpu.id): cpu for cpu in machine.cpus}
    devices = (*machine.devices, *machine.displays)
    listed = [cpu for node in nodes.values() for cpu in node.cpus]
    for number in (*listed, *machine.offline_cpus, *(cpu for device in devices for cpu in device.local_cpus)):
        layout.cpu_id(number)
    for device in devices:
        for node in (*device.local_nodes, device.numa or 0):
            layout.numa_id(node)
    if len(machine.links) > MAX_LINKED_DEVICES**2:
        raise InputTooLargeError(f"it links more than the limit of {MAX_LINKED_DEVICES} devices", field="facts.machine")
    members = {node.id: node.cpus for node in nodes.values() if node.cpus}
    is_whole = len(cpus) == len(machine.cpus) and all(cpu.core in cpus for cpu in machine.cpus)
    if cpus and not (is_whole and members == layout.cpus_by(machine.cpus, "numa")):
        raise InputError("its CPUs, cores and NUMA nodes do not agree", field="facts.machine")
