"""scheduling.k8s.io: the Workload of 1.35, the PodGroup of 1.36 and 1.37, and the CompositePodGroup of 1.37."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from msgspec import structs

from allocator.model.cluster import Cluster
from allocator.model.group_kinds import CompositePodGroup, Constraints, GroupWorkload, PodGroup, Policy
from allocator.model.groups import Group
from allocator.model.levels import ANYWHERE, Level
from allocator.model.pods import Pod, PodClaim, WorkloadReference
from allocator.readers.groups.membership import beside, pods_by

_SOURCE = "Kubernetes"
_DEEPEST = 4


def groups(cluster: Cluster, pods: Sequence[Pod]) -> Iterator[Group]:
    children: dict[str, list[Group]] = {}
    for key, members in pods_by(pods, group_key).items():
        item = cluster.of(PodGroup).get(key)
        if item is None:
            yield Group(key, _SOURCE, members, missing=f"PodGroup {key}")
        elif parent := item.spec.parent_composite_pod_group_name:
            children.setdefault(f"{item.namespace}/{parent}", []).append(_pod_group(item, members))
        else:
            yield _pod_group(item, members)
    yield from _composites(cluster, children)
    for (namespace, reference), members in pods_by(pods, _workload_reference).items():
        yield _inline_group(cluster, namespace, reference, members)


def group_key(pod: Pod) -> str | None:
    return beside(pod, pod.spec.scheduling_group.pod_group_name) if pod.spec.scheduling_group else None


def _workload_reference(pod: Pod) -> tuple[str, WorkloadReference] | None:
    return (pod.namespace, pod.spec.workload_ref) if pod.spec.workload_ref and not group_key(pod) else None


def _inline_group(cluster: Cluster, namespace: str, reference: WorkloadReference, pods: tuple[Pod, ...]) -> Group:
    workload_key = f"{namespace}/{reference.name}"
    key = "/".join(filter(None, (workload_key, reference.pod_group, reference.pod_group_replica_key)))
    workload = cluster.of(GroupWorkload).get(workload_key)
    for entry in workload.spec.pod_groups if workload else ():
        if entry.name == reference.pod_group:
            return _leaf(key, entry.policy, pods)
    entry_name = f"the entry {reference.pod_group} in spec.podGroups of " if workload else ""
    return Group(key, _SOURCE, pods, missing=f"{entry_name}Workload {workload_key}")


def _pod_group(item: PodGroup, pods: tuple[Pod, ...]) -> Group:
    group = _leaf(item.key, item.spec.scheduling_policy, tuple(with_group_claims(pod, item) for pod in pods))
    return replace(group, levels=_levels(item.spec.scheduling_constraints))


def _leaf(key: str, policy: Policy, pods: tuple[Pod, ...]) -> Group:
    schedulers = sorted({pod.spec.scheduler_name for pod in pods})
    fault = f"its members name different schedulers: {', '.join(schedulers)}" if len(schedulers) > 1 else ""
    return Group(key, _SOURCE, pods, min_pods=policy.gang.min_count if policy.gang else 0, fault=fault)


def _levels(constraints: Constraints) -> tuple[Level, ...]:
    return (Level(constraints.topology[0].key) if constraints.topology else ANYWHERE,)


def with_group_claims(pod: Pod, group: PodGroup) -> Pod:
    """Points the pod at the one claim that each template yields for the group, under a name of ours until it exists."""
    made = {status.name: status.resource_claim_name for status in group.status.resource_claim_statuses}
    shared = tuple(
        PodClaim(entry.name, made.get(entry.name) or f"{group.name} (group)/{entry.name}")
        for entry in pod.spec.resource_claims
        if entry in group.spec.resource_claims and not pod.claim_key(entry)
    )
    statuses = shared + pod.status.resource_claim_statuses
    return structs.replace(pod, status=structs.replace(pod.status, resource_claim_statuses=statuses)) if shared else pod


def _composites(cluster: Cluster, leaves: dict[str, list[Group]]) -> Iterator[Group]:
    """`leaves` holds the PodGroups that have a parent, by its key."""
    items = cluster.of(CompositePodGroup)
    below: dict[str, dict[str, None]] = {}
    roots: dict[str, None] = {}

    def parent_of(key: str) -> str | None:
        name = items[key].spec.parent_composite_pod_group_name if key in items else ""
        return f"{items[key].namespace}/{name}" if name else None

    def build(key: str) -> Group:
        children = (*leaves.get(key, ()), *map(build, below.get(key, ())))
        if key not in items:
            return Group(key, _SOURCE, children=children, missing=f"CompositePodGroup {key}")
        gang, constraints = items[key].spec.scheduling_policy.gang, items[key].spec.scheduling_constraints
        least = gang.min_group_count if gang else 0
        return Group(key, _SOURCE, children=children, min_children=least, levels=_levels(constraints))

    for key in list(leaves):
        path = [key]
        while len(path) < _DEEPEST and (parent := parent_of(path[-1])):
            path.append(parent)
        if len(path) == _DEEPEST:
            fault = f"its parents form a loop, or a tree more than {_DEEPEST} deep"
            yield Group(key, _SOURCE, children=tuple(leaves.pop(key)), fault=fault)
            continue
        roots[path[-1]] = None
        for child, parent in pairwise(path):
            below.setdefault(parent, {})[child] = None
    yield from map(build, roots)
