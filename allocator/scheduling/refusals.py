"""Groups of nodes that refuse a pod for like causes, and which group came closest."""

from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple, Protocol

from allocator.model.causes import Cause, Closeness
from allocator.scheduling.nodes import NodeIndex, NodeSet


class Refuser(Protocol):
    def cause_on(self, node: str) -> Cause: ...

    def explain(self, node: str) -> Cause: ...

    def holders(self, node: str) -> Collection[str]: ...


class Barrier(NamedTuple):
    """Nodes that are closed to a pod for one cause, which is not a resource's."""

    cause: Cause
    nodes: NodeSet
    pods_in_the_way: Callable[[str], Collection[str]] | None = None

    def cause_on(self, node: str) -> Cause:
        return self.cause

    def explain(self, node: str) -> Cause:
        return self.cause

    def holders(self, node: str) -> Collection[str]:
        return self.pods_in_the_way(node) if self.pods_in_the_way else ()


class Refusal(NamedTuple):
    nodes: NodeSet
    node: str  # The first of them; empty when no node could change the answer.
    cause: Cause  # On that node.
    refuser: Refuser

    @classmethod
    def of(cls, refuser: Refuser, nodes: NodeSet, index: NodeIndex) -> "Refusal":
        node = index.first(nodes)
        return cls(nodes, node, refuser.cause_on(node), refuser)

    @classmethod
    def everywhere(cls, cause: Cause, nodes: NodeSet) -> "Refusal":
        return cls(nodes, "", cause, Barrier(cause, nodes))

    def explain(self) -> Cause:
        """The cause with its costly details, which are remembered until the node changes."""
        return self.refuser.explain(self.node)

    def holders(self) -> Collection[str]:
        """The keys of the pods that may be in the way on the first node; none if emptying it would not help."""
        return self.refuser.holders(self.node) if self.cause.closeness >= Closeness.OCCUPIED else ()

    def among(self, nodes: NodeSet, index: NodeIndex) -> "Refusal":
        shared = self.nodes & nodes
        return self if shared == self.nodes else self.of(self.refuser, shared, index)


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
    return sorted(refusals, key=lambda refusal: (distance(refusal), refusal.node))


def distance(refusal: Refusal) -> tuple[int, float]:
    return -refusal.cause.closeness, _shortfall(refusal.cause)


def _shortfall(cause: Cause) -> float:
    """As a share of what is wanted, so that bytes and devices compare."""
    return 1 - cause.available / cause.wanted if cause.wanted > max(cause.available, 0) else 0
