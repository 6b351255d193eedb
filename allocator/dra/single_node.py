"""The allocator on its own: some claims, one node, and none of the scheduler's other filters."""

from collections.abc import Sequence
from dataclasses import dataclass

from allocator.dra.faults import ClassMissing
from allocator.dra.ordering import KUBERNETES, Ordering
from allocator.dra.question import Question
from allocator.dra.resource import DeviceResource
from allocator.dra.timeouts import times_out
from allocator.model.causes import Cause
from allocator.model.claims import Allocation
from allocator.model.cluster import Cluster
from allocator.model.gates import FeatureGates
from allocator.model.meta import Metadata
from allocator.model.pods import Pod, PodClaim, PodSpec


@dataclass(frozen=True)
class NodeVerdict:
    allocations: tuple[Allocation, ...] = ()  # One for each claim.
    cause: Cause | None = None

    @property
    def outcome(self) -> str:
        """`allocated`, `unschedulable`, `error` or `undecided`."""
        if self.cause is None:
            return "allocated"
        # The scheduler looks classes up before it calls the allocator, to which a missing one is an error.
        return "error" if isinstance(self.cause, ClassMissing) else self.cause.outcome


def allocate(
    cluster: Cluster,
    node: str,
    claims: Sequence[str],
    gates: FeatureGates,
    *,
    explained: bool = False,
    ordering: Ordering = KUBERNETES,
) -> NodeVerdict:
    """Allocates the claims, given by key, as those of one pod."""
    resource, pod = _posed(cluster, claims, gates, ordering)
    need = resource.need(pod)
    if need is None or isinstance(need, Cause):
        return NodeVerdict(cause=need)
    grant = resource.fit(need, node)
    if isinstance(grant, Cause):
        return NodeVerdict(cause=resource.explain(need, node) if explained else grant)
    resource.reserve(pod, node, grant)
    held = resource.held(pod, node)
    return NodeVerdict(tuple(held.claims[key] for key in pod.claim_keys) if held else ())


def scheduler_times_out(cluster: Cluster, node: str, claims: Sequence[str], gates: FeatureGates) -> bool:
    """Whether kube-scheduler would pass its time limit on this node, by an estimate of the size of its search."""
    resource, pod = _posed(cluster, claims, gates, KUBERNETES)
    need = resource.need(pod)
    question = None if need is None or isinstance(need, Cause) else resource.question(need, node)
    return isinstance(question, Question) and times_out(question)


def _posed(
    cluster: Cluster, keys: Sequence[str], gates: FeatureGates, ordering: Ordering
) -> tuple[DeviceResource, Pod]:
    claims = [cluster.claims[key] for key in keys]
    metadata = Metadata(namespace=claims[0].namespace if claims else "")
    spec = PodSpec(resource_claims=tuple(PodClaim(claim.name, claim.name) for claim in claims))
    return DeviceResource(cluster, gates, ordering=ordering), Pod(metadata=metadata, spec=spec)
