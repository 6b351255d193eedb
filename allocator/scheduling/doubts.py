"""Warnings about input that was read, but that a real cluster would refuse or take differently."""

from collections.abc import Iterable, Iterator
from itertools import chain

from allocator.model.claims import ResourceClaim, ResourceClaimTemplate
from allocator.model.cluster import Cluster
from allocator.model.meta import UNKNOWN_FIELDS, KubernetesObject
from allocator.model.pods import Pod
from allocator.model.report import Notice
from allocator.model.wording import counted
from allocator.readers.kubernetes.kinds import KINDS
from allocator.scheduling.pod_index import pod_index

_MOST_SENTENCES = 3
_REPORTED_WITH_PODS = (Pod, ResourceClaim, ResourceClaimTemplate)


def about_pod(cluster: Cluster, pod: Pod) -> Iterator[Notice]:
    claims = list(_claims_of(cluster, pod))
    yield from _unknown_fields([pod, *claims])
    for claim in claims:
        if not claim.metadata.creation_timestamp:
            yield from _loose_constraints(claim)


def about_cluster(cluster: Cluster) -> Iterator[Notice]:
    kinds = [kind for kind in KINDS.values() if kind not in _REPORTED_WITH_PODS]
    yield from _unknown_fields(chain.from_iterable(cluster.of(kind).values() for kind in kinds))
    if torn := [(node, facts.contradictions) for node, facts in cluster.facts.items() if facts.contradictions]:
        (node, sentences), others = torn[0], _others(len(torn) - 1, "node")
        message = f"{node}{others} has files that contradict each other. {' '.join(sentences[:_MOST_SENTENCES])}"
        yield Notice("node_files_disagree", message)
    # A running pod has its devices, even where the input leaves out its claims.
    untried = [pod for pod in pod_index(cluster).starting if _awaits_devices(cluster, pod)]
    if untried:
        yield Notice(
            "scheduler_bypassed",
            f"{untried[0].key}{_others(len(untried) - 1, 'pod')} sets nodeName, so nothing allocates its claims and it "
            "is not tried. Use a nodeSelector on kubernetes.io/hostname instead.",
        )


def _others(count: int, noun: str) -> str:
    return f", like {counted(count, f'other {noun}')}," if count else ""


def _claims_of(cluster: Cluster, pod: Pod) -> Iterator[ResourceClaim | ResourceClaimTemplate]:
    for entry in pod.spec.resource_claims:
        template = cluster.templates.get(f"{pod.namespace}/{entry.resource_claim_template_name}")
        if found := cluster.claims.get(pod.claim_key(entry) or "", template):
            yield found


def _awaits_devices(cluster: Cluster, pod: Pod) -> bool:
    claims = _claims_of(cluster, pod)
    return any(isinstance(claim, ResourceClaimTemplate) or not claim.status.allocation for claim in claims)


def _unknown_fields(objects: Iterable[KubernetesObject]) -> Iterator[Notice]:
    if noted := [item for item in objects if UNKNOWN_FIELDS in item.metadata.annotations]:
        first, others = noted[0], _others(len(noted) - 1, "object")
        yield Notice(
            "unknown_fields",
            f"{first.KIND} {first.key}{others} has fields that are not known and have no effect here: "
            f"{first.metadata.annotations[UNKNOWN_FIELDS][:400]}.",
        )


def _loose_constraints(claim: ResourceClaim | ResourceClaimTemplate) -> Iterator[Notice]:
    """The allocator would let these pass, since it counts on the API server to refuse them."""
    devices = (claim.spec if isinstance(claim, ResourceClaim) else claim.spec.spec).devices
    for constraint in devices.constraints:
        names = {name for request in devices.requests for name in (request.name, *request.alternatives)}
        faults = [f"names {name}, which is not a request" for name in constraint.requests if name not in names]
        faults += ["lacks the attribute's domain"] if constraint.attribute and "/" not in constraint.attribute else []
        if faults:
            refusal = f"The API server would refuse {claim.KIND} {claim.key}"
            yield Notice("invalid_constraint", f"{refusal}: its {constraint} {faults[0]}.")
