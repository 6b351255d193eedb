"""Choosing among the node groups that could take some of the pods."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from allocator.analysis.scaling.policy import NodeGroup


class Offer(NamedTuple):
    """What new nodes of one group would do for the pods that wait."""

    group: NodeGroup
    nodes: float  # These two are fractions where they are scaled up from a sample.
    pods: float
    waste: float


# Lower is better.
EXPANDERS: dict[str, Callable[[Offer], float]] = {
    "least-waste": lambda offer: offer.waste,
    "most-pods": lambda offer: -offer.pods,
    "least-nodes": lambda offer: offer.nodes / offer.pods,
    "priority": lambda offer: -offer.group.priority,
    "price": lambda offer: (offer.group.price or 0) * offer.nodes / offer.pods,
}


def best_offer(offers: Iterable[Offer], chain: Sequence[str]) -> Offer:
    """Each expander settles the ties of the one before, and the policy's order settles the last."""
    if "least-waste" in chain:  # Of equally full nodes, fewer are better: a gang may have room in one rack already.
        chain = [*chain, "least-nodes"]
    return min(offers, key=lambda offer: [round(EXPANDERS[name](offer), 9) for name in chain])
