"""Which pods are tried, and in what order."""

import heapq
from functools import partial

from allocator.model.claims import ResourceClaim
from allocator.model.cluster import Cluster
from allocator.model.meta import Metadata
from allocator.model.nodes import PriorityClass
from allocator.model.pods import Pod, PodClaim, PodSpec
from allocator.scheduling.pod_index import pod_index

_BUILT_IN_CLASSES = {"system-cluster-critical": 2_000_000_000, "system-node-critical": 2_000_001_000}


class Priorities:
    """A pod's priority, as the API server fills it in."""

    def __init__(self, cluster: Cluster) -> None:
        classes = cluster.of(PriorityClass).values()
        default = min((item.value for item in classes if item.global_default), default=0)
        self._by_class = _BUILT_IN_CLASSES | {item.name: item.value for item in classes} | {"": default}

    def of(self, pod: Pod) -> int:
        return self._by_class.get(pod.spec.priority_class_name, 0) if pod.spec.priority is None else pod.spec.priority

    def knows(self, pod: Pod) -> bool:
        return pod.spec.priority is not None or pod.spec.priority_class_name in self._by_class


def pending_pods(cluster: Cluster) -> list[Pod]:
    """Higher priority first, then older, then file order. A pod that was never created counts as the newest."""
    priorities = Priorities(cluster)

    def turn(pod: Pod) -> tuple[int, bool, str]:
        created = pod.metadata.creation_timestamp  # In UTC and whole seconds, so the text orders them.
        return -priorities.of(pod), not created, created or ""

    pending = pod_index(cluster).pending
    pods = [pod for pod in pending if not _stands_for_a_claim(pod)]
    claims = [*filter(_stands_for_a_claim, pending), *(_as_pod(claim, cluster) for claim in _lone_claims(cluster))]
    if claims:
        position = partial(_position, cluster)
        pods = list(heapq.merge(pods, sorted(claims, key=position), key=position))
    return sorted(pods, key=turn)


def _stands_for_a_claim(pod: Pod) -> bool:
    """A what-if that edits a lone claim puts its pod into the cluster, where it must keep the claim's turn."""
    return not pod.spec.containers and len(pod.spec.resource_claims) == 1


def _position(cluster: Cluster, pod: Pod) -> int:
    if not _stands_for_a_claim(pod):
        return cluster.position(pod)
    claim = ResourceClaim(metadata=Metadata(name=pod.spec.resource_claims[0].name, namespace=pod.namespace))
    return min(cluster.position(pod), cluster.position(claim))


def _lone_claims(cluster: Cluster) -> list[ResourceClaim]:
    """The pending claims that no pod uses."""
    pending = [
        claim
        for claim in cluster.claims.values()
        if claim.status.allocation is None and not claim.metadata.deletion_timestamp and not _is_owned(claim, cluster)
    ]
    used = {key for pod in cluster.pods.values() for key in pod.claim_keys} if pending else set()
    return [claim for claim in pending if claim.key not in used]


def _is_owned(claim: ResourceClaim, cluster: Cluster) -> bool:
    """Whether it was made for a group, or for a pod that is in the input."""
    return any(
        owner.kind == "PodGroup" or (owner.kind == "Pod" and f"{claim.namespace}/{owner.name}" in cluster.pods)
        for owner in claim.metadata.owner_references
    )


def _as_pod(claim: ResourceClaim, cluster: Cluster) -> Pod:
    """A pod that has nothing but the claim."""
    name = f"{claim.name} (claim)" if claim.key in cluster.pods else claim.name
    return Pod(
        metadata=Metadata(name=name, namespace=claim.namespace, creation_timestamp=claim.metadata.creation_timestamp),
        spec=PodSpec(resource_claims=(PodClaim(claim.name, claim.name),)),
    )
