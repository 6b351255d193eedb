"""hwloc XML, versions 1 to 3. Nesting differs between them, so objects are related by their CPU sets."""

import re
from collections import defaultdict
from collections.abc import Iterable
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree
from msgspec.structs import replace

from allocator.model.bitset import lowest, members, union
from allocator.model.cpuset import format_cpuset
from allocator.model.errors import InputError
from allocator.model.facts import NodeFacts
from allocator.model.machine import CoreKind, NumaNode
from allocator.readers.documents import TOO_DEEP
from allocator.readers.limits import MAX_DEPTH, MAX_XML_TAGS
from allocator.readers.nodes import layout
from allocator.readers.nodes.hwloc_pci import cpuset, infos, pci_devices

FORMAT = "hwloc"
PATTERN = re.compile(r"<topology[\s>]|<!DOCTYPE topology")
_LITTLE_CORE = 0.85  # Of the fastest core's capacity. The cores of a uniform chip differ by a few percent.


def read(text: str) -> NodeFacts:
    topology = _parse(text)
    root = topology.find("object")
    if root is None:
        raise InputError("the topology has no objects")
    objects: defaultdict[str, list[Element]] = defaultdict(list)
    _collect(root, objects, 0)
    listed = union(1 << layout.cpu_id(_index(pu)) for pu in objects["PU"])
    online = cpuset(root, "online_cpuset") or listed
    owned = _own_cpus(objects["NUMANode"]) or {0: listed}
    cores = _owners(enumerate(map(cpuset, objects["Core"])))
    sockets = _owners(_numbered(objects["Package"] + objects["Socket"]))
    caches = _owners(_numbered(objects["L3Cache"] + [c for c in objects["Cache"] if c.get("depth") == "3"]))
    nodes, kinds = _owners(owned.items()), _core_kinds(topology)
    threads = [
        layout.Thread(
            cpu,
            core=cores.get(cpu, -1 - cpu),  # A CPU that is in no core is one of its own.
            socket=sockets.get(cpu, 0),
            numa=nodes.get(cpu),
            l3=caches.get(cpu),
            kind=kinds.get(cpu, ""),
        )
        for cpu in members(listed & online)
    ]
    offline = members(cpuset(root, "complete_cpuset") & ~online)
    machine = layout.build_machine(threads, _numa_nodes(topology, objects["NUMANode"]), offline)
    devices = pci_devices(root, owned)
    machine = replace(
        machine,
        devices=tuple(device for device in devices if device.kind != "display"),
        displays=tuple(device for device in devices if device.kind == "display"),
    )
    hidden = format_cpuset(online & ~listed)
    warning = f"hwloc leaves out the online CPUs {hidden}: run lstopo on the node itself, not in a container."
    return NodeFacts(machine, contradictions=(warning,) if hidden else ())


def _parse(text: str) -> Element:
    start, end = max(0, text.find("<?xml")) or text.find("<"), text.rfind("</topology>")
    if text.count("<") > MAX_XML_TAGS:
        raise InputError(f"the XML has more than the limit of {MAX_XML_TAGS:,} tags")
    try:
        topology: Element = ElementTree.fromstring(text[start:] if end < 0 else f"{text[start:end]}</topology>")
    except ParseError as error:
        line = text.count("\n", 0, start) + error.position[0]
        raise InputError(f"not valid XML: {str(error).partition(':')[0][:60]}", line=line) from None
    except DefusedXmlException:
        raise InputError("XML entities are not allowed") from None
    return topology


def _collect(element: Element, objects: defaultdict[str, list[Element]], depth: int) -> None:
    if depth > MAX_DEPTH:
        raise InputError(TOO_DEEP)
    objects[element.get("type", "")].append(element)
    for child in element.findall("object"):
        _collect(child, objects, depth + 1)


def _index(element: Element) -> int:
    return _number(element, "os_index")


def _number(element: Element, attribute: str) -> int:
    return layout.number(element.get(attribute, ""), f"{attribute} of {element.get('type', element.tag)[:20]}")


def _numbered(elements: list[Element]) -> Iterable[tuple[int, int]]:
    """CPU sets by the kernel's ids or, where those are missing or repeat, by position."""
    ids = [_index(element) for element in elements if "os_index" in element.attrib]
    sets = [cpuset(element) for element in elements]
    if len(set(ids)) == len(sets):
        return zip(ids, sets, strict=True)
    return enumerate(sorted(filter(None, sets), key=lowest))


def _owners(groups: Iterable[tuple[int, int]]) -> dict[int, int]:
    """The group of each CPU."""
    owners: dict[int, int] = {}
    seen = 0
    for group, cpus in groups:
        owners.update(dict.fromkeys(members(cpus & ~seen), group))
        seen |= cpus
    return owners


def _own_cpus(nodes: list[Element]) -> dict[int, int]:
    """hwloc lends a CPU-less node the CPUs near it. They belong to the narrowest node of ordinary memory."""
    owned, taken = {}, 0
    for node in sorted(nodes, key=lambda n: (n.get("subtype", "DRAM") != "DRAM", cpuset(n).bit_count(), _index(n))):
        owned[_index(node)] = cpuset(node) & ~taken
        taken |= cpuset(node)
    return owned


def _numa_nodes(topology: Element, elements: list[Element]) -> Iterable[NumaNode]:
    distances = _distances(topology, [_index(element) for element in elements])
    for element in elements:
        pages = sorted((_number(page, "size"), _number(page, "count")) for page in element.findall("page_type"))
        memory = _number(element, "local_memory") if "local_memory" in element.attrib else None
        node = _index(element)
        yield NumaNode(node, memory, distances.get(node, {}), hugepages=layout.hugepages(pages[1:]))


def _distances(topology: Element, ids: list[int]) -> dict[int, dict[int, int]]:
    for matrix in topology.findall("distances2[@type='NUMANode'][@indexing='os']"):
        if matrix.get("name", "NUMALatency") == "NUMALatency":
            return layout.distance_rows(_chunks(matrix, "indexes"), _chunks(matrix, "u64values"))
    for matrix in topology.findall(f"object/distances[@nbobjs='{len(ids)}']"):
        try:
            base = float(matrix.get("latency_base", "10"))
            values = [round(float(latency.get("value", "")) * base) for latency in matrix.findall("latency")]
        except (ValueError, OverflowError):
            raise InputError("expected a number for each NUMA distance") from None
        return layout.distance_rows(ids, [layout.number(str(value), "a NUMA distance") for value in values])
    return {}


def _chunks(matrix: Element, tag: str) -> list[int]:
    return [layout.number(word, tag) for chunk in matrix.findall(tag) for word in (chunk.text or "").split()]


def _core_kinds(topology: Element) -> dict[int, CoreKind]:
    elements = topology.findall("cpukind")
    described = [infos(element) for element in elements]
    capacities = [layout.number(info.get("LinuxCapacity", "0"), "LinuxCapacity") for info in described]
    threshold = _LITTLE_CORE * max(capacities, default=0)
    is_little = [
        info["CoreType"] != "IntelCore" if "CoreType" in info else capacity < threshold
        for info, capacity in zip(described, capacities, strict=True)
    ]
    if len(set(is_little)) < 2:
        return {}
    positions = _owners(enumerate(map(cpuset, elements)))
    return {cpu: "efficiency" if is_little[position] else "performance" for cpu, position in positions.items()}
