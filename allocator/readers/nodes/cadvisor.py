"""cAdvisor's machine info, from which kubelet itself builds its topology."""

from typing import Annotated

from msgspec import Meta, Raw, Struct

from allocator.model.facts import NodeFacts
from allocator.model.machine import NumaNode
from allocator.readers.documents import decode
from allocator.readers.nodes import layout

FORMAT = "cAdvisor"
KEYS = {"topology"}
_Size = Annotated[int, Meta(ge=0, le=2**62)]


class _Cache(Struct):
    level: int
    id: _Size | None = None


class _Core(Struct):
    thread_ids: tuple[int, ...] = ()
    socket_id: int = 0
    uncore_caches: tuple[_Cache, ...] = ()


class _Pages(Struct):
    page_size: _Size  # In KiB.
    num_pages: _Size = 0


class _Node(Struct):
    node_id: int
    memory: _Size | None = None
    hugepages: tuple[_Pages, ...] = ()
    cores: tuple[_Core, ...] = ()
    caches: tuple[_Cache, ...] = ()
    distances: tuple[_Size, ...] = ()


class _MachineInfo(Struct):
    topology: tuple[_Node, ...]


def read(json: bytes | Raw) -> NodeFacts:
    nodes = decode(json, _MachineInfo).topology
    threads, uncores = [], {}
    for node in nodes:
        for position, core in enumerate(node.cores):
            socket = max(0, core.socket_id)  # The kernel says -1 where the firmware does not know.
            caches = [cache for cache in core.uncore_caches + node.caches if cache.level == 3]
            l3 = (node.node_id if caches[0].id is None else caches[0].id) if caches else None
            threads += [layout.Thread(cpu, position, socket, node.node_id, l3) for cpu in core.thread_ids]
            uncore = (core.uncore_caches[0].id or 0) if core.uncore_caches else socket
            uncores.update(dict.fromkeys(core.thread_ids, uncore))
    return NodeFacts(layout.with_uncores(layout.build_machine(threads, _numa_nodes(nodes)), uncores))


def _numa_nodes(nodes: tuple[_Node, ...]) -> list[NumaNode]:
    ordered = sorted(nodes, key=lambda node: node.node_id)  # The order of the columns in sysfs.
    values = [distance for node in ordered for distance in node.distances]
    distances = layout.distance_rows([node.node_id for node in ordered], values) if values else {}
    return [
        NumaNode(
            node.node_id,
            node.memory,
            distances.get(node.node_id, {}),
            hugepages=layout.hugepages((pages.page_size * 1024, pages.num_pages) for pages in node.hugepages),
        )
        for node in ordered
    ]
