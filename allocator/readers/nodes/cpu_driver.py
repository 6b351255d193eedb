"""The CPU layout that dra-driver-cpu publishes in its individual mode, one device for each CPU."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from allocator.model.errors import InputError
from allocator.model.facts import NodeFacts, NodeFile
from allocator.model.machine import CoreKind
from allocator.model.slices import Device, ResourceSlice, SliceSpec
from allocator.readers.nodes import layout

FORMAT = "dra.cpu slices"
_DRIVER = "dra.cpu"
_NUMA_NAMES = ("dra.cpu/numaNodeID", "resource.kubernetes.io/numaNode", "dra.net/numaNode")
_KINDS: dict[str | None, CoreKind] = {"p-core": "performance", "e-core": "efficiency"}


def files_from_slices(slices: Iterable[ResourceSlice]) -> Iterator[tuple[str, NodeFile]]:
    """By node. Nodes that share their device lists share the file too."""
    by_node: defaultdict[str, list[SliceSpec]] = defaultdict(list)
    for item in slices:
        if item.spec.driver == _DRIVER and item.spec.node_name:
            by_node[item.spec.node_name].append(item.spec)
    files: dict[frozenset[int], NodeFile | None] = {}
    for node, specs in by_node.items():
        newest = max(spec.pool.generation for spec in specs)
        lists = [spec.devices for spec in specs if spec.pool.generation == newest]
        key = frozenset(map(id, lists))
        if key not in files:
            files[key] = _file(device for devices in lists for device in devices)
        if file := files[key]:
            yield node, file


def _file(devices: Iterable[Device]) -> NodeFile | None:
    try:
        machine = layout.build_machine([thread for device in devices if (thread := _thread(device))])
    except InputError:
        return None  # Grouped mode names no CPUs, and slices with impossible ids can still be allocated from.
    return NodeFile(FORMAT, NodeFacts(replace(machine, from_slices=True)))


def _thread(device: Device) -> layout.Thread | None:
    def number(*names: str) -> int | None:
        for name in names:
            if attribute := device.attribute(_DRIVER, name):
                value = attribute.ints[0] if attribute.ints else attribute.integer
                return value if value is not None and value >= 0 else None
        return None

    cpu, core = number("dra.cpu/cpuID"), number("dra.cpu/coreID")
    if cpu is None or core is None:
        return None
    core_type = device.attribute(_DRIVER, "dra.cpu/coreType")
    kind = _KINDS.get(core_type.string if core_type else None, "")
    socket = number("dra.cpu/socketID") or 0
    return layout.Thread(cpu, core, socket, number(*_NUMA_NAMES), number("dra.cpu/cacheL3ID"), kind)
