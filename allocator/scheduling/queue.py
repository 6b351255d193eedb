"""Which pods are tried, and in what order."""

import math
from collections.abc import Iterator
from datetime import UTC, datetime

from allocator.model.cluster import Cluster
from allocator.model.meta import Metadata
from allocator.model.nodes import PriorityClass
from allocator.model.pods import Pod, PodClaim, PodSpec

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

    def turn(pod: Pod) -> tuple[int, float]:
        return -priorities.of(pod), _seconds(pod.metadata.creation_timestamp or "")

    return sorted([*(pod for pod in cluster.pods.values() if pod.is_pending), *_lone_claims(cluster)], key=turn)


def _seconds(timestamp: str) -> float:
    """Times may be written in different zones, so their text does not order them."""
    try:
        moment = datetime.fromisoformat(timestamp)
    except ValueError:
        return math.inf
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _lone_claims(cluster: Cluster) -> Iterator[Pod]:
    """A pod for each pending claim that no pod uses."""
    pending = [
        claim for claim in cluster.claims.values() if not (claim.status.allocation or claim.metadata.deletion_timestamp)
    ]
    used = {key for pod in cluster.pods.values() for key in pod.claim_keys} if pending else set()
    for claim in pending:
        owners = (f"{claim.namespace}/{owner.name}" for owner in claim.metadata.owner_references if owner.kind == "Pod")
        belongs_to_a_group = any(owner.kind == "PodGroup" for owner in claim.metadata.owner_references)
        if claim.key not in used and not belongs_to_a_group and not any(owner in cluster.pods for owner in owners):
            name = f"{claim.name} (claim)" if claim.key in cluster.pods else claim.name
            created = claim.metadata.creation_timestamp
            yield Pod(
                metadata=Metadata(name=name, namespace=claim.namespace, creation_timestamp=created),
                spec=PodSpec(resource_claims=(PodClaim(claim.name, claim.name),)),
            )
