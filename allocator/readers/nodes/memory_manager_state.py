"""kubelet's checkpoint of pinned memory: the one file that shows what pods left behind on each NUMA node."""

from collections import Counter
from collections.abc import Iterator
from typing import Annotated

from msgspec import Meta, Raw, field
from msgspec.structs import replace

from allocator.model.base import Value
from allocator.model.errors import InputError
from allocator.model.facts import MemoryBlock, NodeFacts
from allocator.model.machine import Machine, NumaNode
from allocator.readers.documents import decode
from allocator.readers.limits import MAX_NUMA_ID
from allocator.readers.nodes import layout

FORMAT = "memory_manager_state"
KEYS = {"machineState"}
_Size = Annotated[int, Meta(ge=0, le=2**62)]
_NumaId = Annotated[int, Meta(ge=0, le=MAX_NUMA_ID)]


class _Amounts(Value, frozen=True):
    total: _Size = 0
    used: _Size = field(default=0, name="reserved")


class _Node(Value, frozen=True):
    memory_map: dict[str, _Amounts] = {}
    cells: tuple[_NumaId, ...] = ()  # The group of NUMA nodes that the latest container on this one was given.


class _Block(Value, frozen=True):
    numa_affinity: Annotated[tuple[_NumaId, ...], Meta(min_length=1)]
    type: str
    size: _Size = 0


class _Checkpoint(Value, frozen=True):
    machine_state: dict[str, _Node] = {}
    entries: dict[str, dict[str, tuple[_Block, ...]]] = {}  # By pod UID and container.


def read(json: bytes | Raw) -> NodeFacts:
    state = decode(json, _Checkpoint)
    nodes = {layout.number(numa, "a NUMA node"): node for numa, node in state.machine_state.items()}
    numa_nodes = layout.nodes_by_id(_numa_node(numa, node) for numa, node in nodes.items())
    blocks = [
        MemoryBlock("", container, block.type, block.size, tuple(sorted(set(block.numa_affinity))), pod_uid=uid)
        for uid, containers in sorted(state.entries.items())
        for container, listed in sorted(containers.items())
        for block in listed
    ]
    if unknown := {numa for block in blocks for numa in block.numa} - nodes.keys():
        raise InputError(f"NUMA node {min(unknown)} is not in machineState", field="entries")
    machine = Machine(numa_nodes=tuple(numa_nodes.values())) if nodes else None
    return NodeFacts(machine, memory_blocks=tuple(_placed(blocks, nodes)))


def _numa_node(numa: int, node: _Node) -> NumaNode:
    totals = {resource: amounts.total for resource, amounts in node.memory_map.items() if amounts.total}
    memory = totals.pop("memory", None)
    return NumaNode(numa, memory, hugepages=totals)


def _placed(blocks: list[MemoryBlock], nodes: dict[int, _Node]) -> Iterator[MemoryBlock]:
    """Shares out what kubelet counts as used on each node, to the narrowest blocks first.

    kubelet gives a block back to the lowest nodes of its group, wherever it took it, so some may belong to no pod.
    """
    used: Counter[tuple[int, str]] = Counter()
    for numa, node in nodes.items():
        used.update({(numa, resource): amounts.used for resource, amounts in node.memory_map.items()})
    for block in sorted(blocks, key=lambda block: len(block.numa)):
        shares, rest = [], block.size
        for numa in block.numa:
            share = min(rest, used[numa, block.resource])
            used[numa, block.resource] -= share
            rest -= share
            shares.append(share)
        split_off = tuple(numa for numa in block.numa if nodes[numa].cells == (numa,) != block.numa)
        yield replace(block, shares=tuple(shares), split_off=split_off)
    for (numa, resource), size in (+used).items():
        yield MemoryBlock("", "", resource, size, (numa,))
