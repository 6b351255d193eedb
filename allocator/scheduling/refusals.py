"""Groups of nodes that refuse a pod for the same cause, and which group came closest."""

from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple

from allocator.model.causes import Cause
from allocator.scheduling.nodes import NodeIndex, NodeSet


class Refusal(NamedTuple):
    cause: Cause
    nodes: NodeSet
    node: str  # The first of them; empty when no node could change the answer.
    holders_on: Callable[[str], Collection[str]]
    explain_on: Callable[[str], Cause] | None = None

    def explain(self) -> Cause:
        """The cause with its costly details, which are remembered until the node changes."""
        return self.explain_on(self.node) if self.explain_on else self.cause

    def holders(self) -> Collection[str]:
        """The keys of the pods that may be in the way on the first node."""
        return self.holders_on(self.node)

    def among(self, nodes: NodeSet, index: NodeIndex) -> "Refusal":
        shared = self.nodes & nodes
        return self if shared == self.nodes else self._replace(nodes=shared, node=index.first(shared))


def first_per_node(refusals: Iterable[Refusal], index: NodeIndex) -> list[Refusal]:
    """Leaves each node in only the first group that has it."""
    kept, rest = [], index.all
    for refusal in refusals:
        if refusal.nodes & rest:
            kept.append(refusal.among(rest, index))
            rest ^= kept[-1].nodes
    return kept


def farthest_per_node(refusals: list[Refusal], index: NodeIndex) -> list[Refusal]:
    """A node is as close as its worst cause. Of two as bad, the later filter's is kept: devices before CPU."""
    latest_first = reversed(refusals)
    return first_per_node(sorted(latest_first, key=lambda refusal: refusal.cause.closeness), index)


def closest_first(refusals: Iterable[Refusal]) -> list[Refusal]:
    return sorted(refusals, key=lambda refusal: (-refusal.cause.closeness, _shortfall(refusal.cause), refusal.node))


def _shortfall(cause: Cause) -> float:
    """As a share of what is wanted, so that bytes and devices compare."""
    return 1 - cause.available / cause.wanted if cause.wanted > max(cause.available, 0) else 0
