"""The result of a simulation, as the command line, the API and the pages all show it."""

from typing import Any, Literal

import msgspec

from allocator.model.base import Value
from allocator.model.causes import Outcome
from allocator.model.claims import Allocation
from allocator.model.fixes import Fix
from allocator.model.group_report import Arrival, Assignment, DomainResult
from allocator.model.levels import noun_of

MODELLED = "Kubernetes 1.36.3 with four known allocator bugs repaired, kubelet 1.36, HAMi 2.10"


class Notice(Value, frozen=True):
    """A warning: something that could make the real answer differ, or that its owner would want to know."""

    code: str
    message: str


class NodeGroupCause(Value, frozen=True, kw_only=True):
    """One cause and the like nodes that share it."""

    code: str
    message: str
    nodes: tuple[str, ...] = ()  # The first few.
    node_count: int = 0
    request: str = ""
    wanted: int = 0
    available: int = 0
    holders: tuple[str, ...] = ()
    details: dict[str, Any] = {}  # The fields particular to this kind of cause.


class PodCause(NodeGroupCause, frozen=True, kw_only=True):
    """The cause on the nodes that came closest, and those of the other nodes, closest first."""

    others: tuple[NodeGroupCause, ...] = ()
    nodes_by_code: dict[str, int] = {}  # Counts every node, also those of the groups that `others` leaves out.
    admitting_nodes: tuple[str, ...] = ()  # For a rejected pod, the first few nodes whose kubelet would admit it.
    admitting_node_count: int = 0


class CardScore(Value, frozen=True):
    """A card that HAMi considered for a container."""

    id: str
    index: int
    numa: int
    score: float  # Higher is fuller.
    verdict: str  # `taken`, HAMi's reason for refusing it, or `not needed`.


class CardTaken(Value, frozen=True):
    id: str
    index: int
    model: str
    memory: int  # MiB.
    cores: int
    mig: str = ""  # The instance's profile and slots.


class CardChoice(Value, frozen=True):
    """The shared cards that a container gets, and why those."""

    taken: tuple[CardTaken, ...]
    considered: tuple[CardScore, ...]  # In the order tried.
    policy: str
    tie_break: str  # What set the cards taken before the next best, as a sentence.


class PodResult(msgspec.Struct):
    name: str
    outcome: Outcome
    node: str | None = None
    claims: dict[str, Allocation] = {}
    cpus: dict[str, str] = {}
    cards: dict[str, CardChoice] = {}  # By container.
    cause: PodCause | None = None
    fixes: list[Fix] = []
    warnings: list[Notice] = []
    group: str | None = None  # The outermost one that it was placed with.


class GroupResult(msgspec.Struct):
    name: str
    source: str  # The API that it was read from.
    policy: Literal["gang", "basic"]
    minimum: int  # Of members.
    parent: str = ""
    outcome: Outcome = "placed"  # That of the first member that is not placed, if any.
    message: str = ""
    members: int = 0
    level: str = ""  # A node label or a tier; empty for the whole cluster.
    domain: str = ""
    nodes: dict[str, str] = {}  # By member, the running ones included.
    domains: tuple[DomainResult, ...] = ()  # Those that are too small, closest first.
    arrivals: tuple[Arrival, ...] = ()  # Together and one by one, if they differ.
    assignment: Assignment | None = None
    fixes: list[Fix] = []
    warnings: list[Notice] = []

    @property
    def noun(self) -> str:
        return noun_of(self.level)

    @property
    def wish(self) -> str:
        policy = f"gang of {self.minimum:,}" if self.policy == "gang" else "any number (basic)"
        return f"{policy} in one {self.noun}" if self.level else policy


class Report(msgspec.Struct):
    pods: list[PodResult]
    warnings: list[Notice] = []
    modelled: str = MODELLED
    groups: list[GroupResult] = []

    @property
    def all_placed(self) -> bool:
        return all(pod.outcome == "placed" for pod in self.pods)
