"""Choosing among the node groups that could take some of the pods."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from allocator.analysis.occupancy import NodeSummary
from allocator.analysis.scaling.policy import NodeGroup
from allocator.model.pods import Pod


@dataclass
class Offer:
    """What new nodes of one group would do for the pods that wait."""

    group: NodeGroup
    nodes: list[str] = field(default_factory=list)
    placements: list[tuple[Pod, str]] = field(default_factory=list)
    nodes_by_then: dict[str, int] = field(default_factory=dict)  # By pod: how many of the nodes it took to reach it.
    waste: float = 0


# Lower is better.
EXPANDERS: dict[str, Callable[[Offer], float]] = {
    "least-waste": lambda offer: offer.waste,
    "most-pods": lambda offer: -len(offer.placements),
    "least-nodes": lambda offer: len(offer.nodes),
    "priority": lambda offer: -offer.group.priority,
    "price": lambda offer: (offer.group.price or 0) * len(offer.nodes) / len(offer.placements),
}


def best_offer(offers: Sequence[Offer], chain: Sequence[str]) -> Offer:
    """Each expander settles the ties of the one before, and the policy's order settles the last."""
    return min(offers, key=lambda offer: [round(EXPANDERS[name](offer), 9) for name in chain])


def idle_shares(node: NodeSummary) -> float:
    """Of CPU, of memory and of devices, added. Where a node has GPUs, they stand for its devices."""
    idle = sum(1 - amount.used / amount.total for amount in (node.cpu, node.memory) if amount.total)
    devices = [usage for usage in node.types if usage.kind == "gpu"] or [u for u in node.types if u.kind != "cpu"]
    total = sum(usage.total for usage in devices)
    return idle + (1 - sum(usage.used for usage in devices) / total if total else 0)
