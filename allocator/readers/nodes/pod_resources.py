"""Answers of kubelet's PodResources service, as Go's JSON (`cpu_ids`) or protobuf's (`cpuIds`, numbers as text)."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from msgspec import Raw, field

from allocator.model.base import Value
from allocator.model.facts import MemoryBlock, NodeFacts, Pin, PluginDevice
from allocator.readers.documents import convert, parse
from allocator.readers.nodes import layout

FORMAT = "PodResources"
KEYS = {"pod_resources", "podResources"}
ALLOCATABLE_FORMAT = "allocatable resources"
ALLOCATABLE_KEYS = {"devices", "cpu_ids", "cpuIds"}


class _NumaNode(Value, frozen=True):
    id: int | str = field(default=0, name="ID")


class _Topology(Value, frozen=True):
    nodes: tuple[_NumaNode, ...] = ()

    @property
    def ids(self) -> tuple[int, ...]:
        return tuple(sorted({layout.numa_id(layout.number(str(node.id), "a NUMA node")) for node in self.nodes}))


class _Devices(Value, frozen=True):
    resource_name: str
    device_ids: tuple[str, ...] = ()
    topology: _Topology = _Topology()


class _Memory(Value, frozen=True):
    memory_type: str
    size: int | str = 0
    topology: _Topology = _Topology()


class _Container(Value, frozen=True):
    name: str = ""
    cpu_ids: tuple[int | str, ...] = ()
    devices: tuple[_Devices, ...] = ()
    memory: tuple[_Memory, ...] = ()


class _Pod(Value, frozen=True):
    name: str
    namespace: str = "default"
    containers: tuple[_Container, ...] = ()


class _List(Value, frozen=True):
    pod_resources: tuple[_Pod, ...] = ()


def read(json: bytes | Raw) -> NodeFacts:
    pins, blocks = [], []
    devices: list[PluginDevice] = []
    for pod in convert(_in_camel_case(parse(json)), _List).pod_resources:
        key = f"{pod.namespace}/{pod.name}"
        for container in pod.containers:
            if cpus := sorted({layout.cpu_id(layout.number(str(cpu), "a CPU id")) for cpu in container.cpu_ids}):
                pins.append(Pin(tuple(cpus), container.name, key))
            devices += _devices(container.devices, key, container.name)
            for memory in container.memory:
                size = layout.number(str(memory.size), "a memory size")
                blocks.append(MemoryBlock(key, container.name, memory.memory_type, size, memory.topology.ids))
    return NodeFacts(pins=tuple(pins), plugin_devices=tuple(devices), memory_blocks=tuple(blocks))


def read_allocatable(json: bytes | Raw) -> NodeFacts:
    """GetAllocatableResources is the one source of the devices that no pod holds."""
    return NodeFacts(plugin_devices=tuple(_devices(convert(_in_camel_case(parse(json)), _Container).devices, "", "")))


def _devices(entries: Iterable[_Devices], pod: str, container: str) -> Iterator[PluginDevice]:
    """A device that is local to several NUMA nodes is listed once for each."""
    nodes: dict[tuple[str, str], set[int]] = {}
    for entry in entries:
        ids = entry.topology.ids
        for device in entry.device_ids:
            nodes.setdefault((entry.resource_name, device), set()).update(ids)
    for (resource, device), numa in nodes.items():
        yield PluginDevice(resource, device, tuple(sorted(numa)), pod, container)


def _in_camel_case(plain: Any) -> Any:
    if isinstance(plain, list):
        return [_in_camel_case(entry) for entry in plain]
    if not isinstance(plain, dict):
        return plain
    return {re.sub("_(.)", lambda letter: letter[1].upper(), k): _in_camel_case(v) for k, v in plain.items()}
