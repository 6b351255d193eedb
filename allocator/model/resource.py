"""The one interface that plain resources, DRA devices, pinned CPUs and shared cards all implement."""

from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import ClassVar, Protocol, TypeVar, runtime_checkable

from allocator.model.causes import Cause
from allocator.model.claims import ResourceClaim, ResourceClaimTemplate
from allocator.model.pods import Pod
from allocator.model.report import Notice, PodResult


@dataclass(frozen=True, slots=True, kw_only=True)
class Grant:
    """What a node would give a pod. Each resource adds the particulars in a subclass."""

    score: int = 0  # For kube-scheduler to normalise over the nodes that fit and add to its other scores.
    points: int = 0  # Added to the other scores as they are.
    rank: float = 0  # For an extender that picks the node itself: the highest wins, whatever the scores.


Need = TypeVar("Need", bound=Hashable)
Ranked = TypeVar("Ranked", bound=Hashable, contravariant=True)
Given = TypeVar("Given", bound=Grant)


class Resource(Protocol[Need, Given]):
    """The state of one kind of resource across a cluster, starting with what the bound pods hold.

    A node's state is built when it is first asked about, so making a resource costs little on any cluster.
    """

    # kube-scheduler cannot see such a resource: it binds the pod, and kubelet then admits or rejects it.
    decided_by_kubelet: ClassVar[bool]

    def need(self, pod: Pod) -> Need | Cause | None:
        """What the pod asks for; None if nothing; a cause if no node could serve it.

        Equal needs get equal verdicts from a node until its state changes, so callers cache by need.
        """

    def fit(self, need: Need, node: str) -> Given | Cause:
        """The node's verdict. It changes nothing, and is called often enough that it must be quick."""

    def explain(self, need: Need, node: str) -> Cause:
        """The cause that `fit` gives, with the details that are too costly to work out for every node."""

    def holders(self, need: Need, node: str) -> Collection[str]:
        """The keys of the pods that hold something this need could use on the node."""

    def reserve(self, pod: Pod, node: str, grant: Given) -> Collection[str]:
        """Give the pod its grant. Returns the other nodes whose verdicts may have changed."""

    def held(self, pod: Pod, node: str) -> Given | None:
        """What a bound or placed pod holds, such that `reserve` undoes a `release`."""

    def release(self, pod: Pod, node: str) -> Collection[str]:
        """Take back all that the pod holds, if anything. Returns the other nodes whose verdicts may have changed."""

    def record(self, pod: Pod, node: str, grant: Given, result: PodResult) -> None:
        """Write a grant that was just reserved, and any warnings about it, into the pod's result."""


@runtime_checkable
class Assuming(Protocol):
    """A resource whose verdicts may rest on assumptions about a node."""

    def warnings(self, node: str) -> list[Notice]:
        """Those assumptions, for a pod that the node rejects. For a placed pod, `record` writes them."""


@runtime_checkable
class Extender(Protocol[Ranked]):
    """A resource that picks the node itself, and can often tell which without a verdict from every node."""

    def best_first(self, need: Ranked, nodes: Iterable[str]) -> list[tuple[str, float]]:
        """Those nodes that may fit, each with the most that its `Grant.rank` could be, in falling order of that."""


def highest_ranked(
    ranking: Iterable[tuple[str, float]], verdict: Callable[[str], Given | Cause], is_open: Callable[[str], bool] = bool
) -> tuple[str, Given] | None:
    """Asks no node that could not beat the best so far."""
    best: tuple[str, Given] | None = None
    for node, most in ranking:
        if best and best[1].rank >= most:
            break
        if isinstance(grant := verdict(node), Grant) and not (best and best[1].rank >= grant.rank) and is_open(node):
            best = node, grant
    return best


@runtime_checkable
class Surveying(Protocol[Ranked]):
    """A resource that never gives an error, and can ask all nodes at once for the price of asking a few hundred."""

    def survey(self, need: Ranked, nodes: Sequence[str]) -> dict[int, int] | None:
        """Bitsets of the nodes that fit, by `Grant.points`; None if it cannot tell. `nodes` is always the same."""


@runtime_checkable
class Claiming(Protocol):
    """A resource that pods ask for through objects of their own."""

    def define(self, item: ResourceClaim | ResourceClaimTemplate) -> None:
        """Makes an unallocated claim or a template known that the cluster does not hold."""


@runtime_checkable
class Comparing(Protocol[Ranked]):
    """A resource that can tell which nodes have room for equally many copies of a pod."""

    def likeness(self, need: Ranked, node: str) -> Hashable:
        """Equal for such nodes; SHARED if the copies on this node would take from other nodes too."""


@runtime_checkable
class Dividing(Protocol[Ranked]):
    """A resource that can count the copies of a pod that a node has room for without placing them."""

    def copies(self, need: Ranked, node: str) -> tuple[int, Cause] | None:
        """How many, and why not one more. None if there is no end to them."""


SHARED = object()
