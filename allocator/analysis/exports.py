"""Results as CSV, and allocated claims as Kubernetes objects."""

import csv
import hashlib
import io
from collections.abc import Iterable, Iterator, Sequence

from allocator.analysis.capacity import Capacity
from allocator.analysis.ordering.manifests import to_yaml
from allocator.analysis.what_if.editing import claim_specs
from allocator.analysis.what_if.screening import as_manifest
from allocator.dra import extended
from allocator.model.claims import Allocation, ClaimSpec, ClaimStatus, Consumer, ResourceClaim
from allocator.model.cluster import Cluster
from allocator.model.gates import FeatureGates
from allocator.model.meta import Metadata
from allocator.model.pods import Pod
from allocator.model.report import PodResult
from allocator.scheduling import pending_pods

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")
_LONGEST_NAME = 253
_POD_COLUMNS = ("pod", "outcome", "node", "devices", "cpus", "cards", "code", "cause", "fixes", "warnings")


def _to_csv(rows: Iterable[Sequence[str | int]]) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows([_inert(cell) for cell in row] for row in rows)
    return text.getvalue()


def _inert(cell: str | int) -> str | int:
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip(" ").startswith(_FORMULA_STARTS) else cell


def pods_csv(pods: Iterable[PodResult]) -> str:
    return _to_csv([_POD_COLUMNS, *map(_pod_row, pods)])


def _pod_row(pod: PodResult) -> tuple[str, ...]:
    results = (result for claim in pod.claims.values() for result in claim.devices.results)
    return (
        pod.name,
        pod.outcome,
        pod.node or "",
        " ".join(f"{result.driver}/{result.pool}/{result.device}" for result in results),
        " ".join(f"{container}:{cpus}" for container, cpus in pod.cpus.items()),
        " ".join(f"{container}:{card.id}" for container, choice in pod.cards.items() for card in choice.taken),
        *((pod.cause.code, pod.cause.message) if pod.cause else ("", "")),
        " | ".join(fix.message for fix in pod.fixes),
        " | ".join(warning.message for warning in pod.warnings),
    )


def capacity_csv(capacity: Capacity) -> str:
    rows: dict[str, tuple[str | int, ...]] = {node: (node, count, "", "") for node, count in capacity.nodes.items()}
    for limit in capacity.limits:
        rows |= {node: (node, capacity.nodes.get(node, 0), limit.code, limit.resource) for node in limit.nodes}
    return _to_csv([("node", "copies", "code", "resource"), *(rows[node] for node in sorted(rows))])


def claims_yaml(cluster: Cluster, results: Iterable[PodResult]) -> str:
    """A List of the claims that the placed pods use, as the scheduler would leave them."""
    pods = {pod.key: pod for pod in pending_pods(cluster)}
    classes = extended.extended_resource_classes(cluster, FeatureGates())
    claims: dict[str, ResourceClaim] = {}
    for result in results:
        pod = pods[result.name]
        for key, spec, allocation in _claims_of(cluster, pod, result, classes):
            known = claims.get(key) or cluster.claims.get(key)
            consumers = known.status.reserved_for if known else ()
            consumers += (Consumer(pod.name, uid=pod.metadata.uid),) if pod.key in cluster.pods else ()
            metadata = known.metadata if known else Metadata(key.partition("/")[2], namespace=pod.namespace)
            claims[key] = ResourceClaim(metadata=metadata, spec=spec, status=ClaimStatus(allocation, consumers))
    items = [as_manifest(claim) for claim in claims.values()]
    for consumer in (consumer for item in items for consumer in item["status"].get("reservedFor", ())):
        consumer.setdefault("resource", "pods")  # The API requires it.
    return to_yaml({"apiVersion": "v1", "kind": "List", "items": items})


def _claims_of(
    cluster: Cluster, pod: Pod, result: PodResult, classes: dict[str, str]
) -> Iterator[tuple[str, ClaimSpec, Allocation]]:
    specs = claim_specs(cluster, pod)
    keys = {entry.name: pod.claim_key(entry) for entry in pod.spec.resource_claims}
    for name, allocation in result.claims.items():
        spec = specs.get(name)
        if spec is None and result.node:
            spec = extended.extended_claim(tuple(extended.extended_requests(pod, classes)), cluster.nodes[result.node])
        yield keys.get(name) or f"{pod.namespace}/{_generated_name(pod, name)}", spec or ClaimSpec(), allocation


def _generated_name(pod: Pod, claim: str) -> str:
    suffix = hashlib.sha256(f"{pod.key}/{claim}".encode()).hexdigest()[:5]
    return f"{f'{pod.name}-{claim}'[: _LONGEST_NAME - 6]}-{suffix}"
