"""How full some nodes of the workbench are."""

import math
from collections.abc import Iterator, Sequence
from statistics import fmean

from allocator.analysis.occupancy.summary import summarise_node
from allocator.analysis.scaling.workbench import Workbench

_NODES_MEASURED = 16


def waste(bench: Workbench, nodes: Sequence[str]) -> float:
    """The idle shares of CPU, memory and devices, added, on the average node."""
    return fmean(sum(1 - share for share in shares) for shares in _used_shares(bench, nodes))


def load(bench: Workbench, nodes: Sequence[str]) -> float:
    """The largest of the used shares, on the average node."""
    return fmean([max(shares, default=0.0) for shares in _used_shares(bench, nodes)])


def _used_shares(bench: Workbench, nodes: Sequence[str]) -> Iterator[list[float]]:
    """For evenly spaced nodes. Where a node has GPUs, they stand for its devices."""
    scheduler = bench.scheduler
    for name in nodes[:: math.ceil(len(nodes) / _NODES_MEASURED)]:
        node = summarise_node(scheduler.cluster.nodes[name], bench.census.node(name), list(scheduler.pods_on(name)))
        gpus = [usage for usage in node.types if usage.kind == "gpu"]
        devices = gpus or [usage for usage in node.types if usage.kind != "cpu"]
        amounts: list[tuple[float, float]] = [(node.cpu.used, node.cpu.total), (node.memory.used, node.memory.total)]
        amounts.append((sum(usage.used for usage in devices), sum(usage.total for usage in devices)))
        yield [used / total for used, total in amounts if total]
