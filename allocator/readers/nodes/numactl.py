"""`numactl -H`: NUMA nodes with their CPUs, memory and distances."""

import re

from allocator.model.errors import InputError
from allocator.model.facts import NodeFacts
from allocator.model.machine import Machine, NumaNode
from allocator.readers.limits import MIB
from allocator.readers.nodes import layout

FORMAT = "numactl"
_FLAGS = re.IGNORECASE | re.MULTILINE
PATTERN = re.compile(r"^[ \t]*node[ \t]+(\d+)[ \t]+cpus:(.*)", _FLAGS)
_COUNT = re.compile(r"^[ \t]*available:[ \t]+(\d{1,9})[ \t]+nodes", _FLAGS)
_SIZE = re.compile(r"^[ \t]*node[ \t]+(\d{1,9})[ \t]+size:[ \t]+(\d{1,12})[ \t]+MB", _FLAGS)
_COLUMNS = re.compile(r"^[ \t]*node((?:[ \t]+\d{1,9})++)[ \t\r]*$", _FLAGS)
_ROW = re.compile(r"^[ \t]*(\d{1,9}):((?:[ \t]+\d{1,9})++)[ \t\r]*$", _FLAGS)


def read(text: str) -> NodeFacts:
    sizes = {int(node): int(size) * MIB for node, size in _SIZE.findall(text)}
    distances = _distances(text)
    nodes = layout.nodes_by_id(_node(line, sizes, distances) for line in PATTERN.finditer(text))
    if (stated := _COUNT.search(text)) and int(stated[1]) != len(nodes):
        raise InputError(f"it announces {stated[1]} NUMA nodes and lists {len(nodes)}: give the whole output")
    if distances and distances.keys() != nodes.keys():
        raise InputError("the table of distances does not list the same NUMA nodes: give the whole output")
    cpus = [cpu for node in nodes.values() for cpu in node.cpus]
    if len(cpus) != len(set(cpus)):
        raise InputError("a CPU is listed twice")
    return NodeFacts(Machine(numa_nodes=tuple(nodes.values())))


def _node(line: re.Match[str], sizes: dict[int, int], distances: dict[int, dict[int, int]]) -> NumaNode:
    try:
        node = layout.number(line[1], "a NUMA node")
        cpus = sorted(layout.cpu_id(layout.number(cpu, "a CPU")) for cpu in line[2].split())
    except InputError as error:
        error.line = line.string.count("\n", 0, line.start()) + 1
        raise
    return NumaNode(node, sizes.get(node), distances.get(node, {}), tuple(cpus))


def _distances(text: str) -> dict[int, dict[int, int]]:
    if (header := _COLUMNS.search(text)) is None:
        return {}
    ids = [int(node) for node in header[1].split()]
    rows = {int(node): row.split() for node, row in _ROW.findall(text, header.end())}
    return layout.distance_rows(ids, [int(value) for node in dict.fromkeys(ids) for value in rows.get(node, ())])
