"""Taking pods off their nodes."""

from collections.abc import Collection, Iterable, Iterator
from itertools import filterfalse

from msgspec.structs import replace

from allocator.model.claims import ClaimStatus, ResourceClaim
from allocator.model.cluster import Cluster
from allocator.model.facts import NodeFacts, Pin
from allocator.model.pods import DISPLACES, Pod, PodStatus


def unbound(pod: Pod) -> Pod:
    """As its controller would make it again. It keeps its claims."""
    annotations = {name: text for name, text in pod.metadata.annotations.items() if name != DISPLACES}
    return replace(
        pod,
        metadata=replace(pod.metadata, annotations=annotations, creation_timestamp=None, deletion_timestamp=None),
        spec=replace(pod.spec, node_name="", scheduling_gates=()),
        status=PodStatus(resource_claim_statuses=pod.status.resource_claim_statuses),
    )


def belongs_to_node(pod: Pod) -> bool:
    """A DaemonSet's pod or a static one, which a drain leaves alone."""
    owners = {owner.kind for owner in pod.metadata.owner_references}
    return bool(owners & {"DaemonSet", "Node"}) or pod.kubelet_uid != pod.metadata.uid


def without_pods(cluster: Cluster, gone: Collection[Pod], returning: Collection[Pod] = ()) -> Cluster:
    """Frees what they hold. Those that are `returning` become pending, and the others are deleted."""
    pending = [unbound(pod) for pod in returning]
    changed_claims, deleted_claims = _claims_without(cluster, gone, pending)
    by_node: dict[str, list[Pod]] = {}
    for pod in gone:
        by_node.setdefault(pod.spec.node_name, []).append(pod)
    facts = {node: _unpinned(cluster.facts[node], pods) for node, pods in by_node.items() if node in cluster.facts}
    return cluster.changed(put=[*pending, *changed_claims], remove=[*gone, *deleted_claims], facts=facts)


def _claims_without(
    cluster: Cluster, gone: Collection[Pod], pending: Iterable[Pod]
) -> tuple[list[ResourceClaim], list[ResourceClaim]]:
    """Of their claims, those that change and those that go. One stays allocated while anything else uses it."""
    gone_keys = {pod.key for pod in gone}
    namespaces = {pod.namespace for pod in gone}
    others = [pod for pod in cluster.pods.values() if pod.namespace in namespaces and pod.key not in gone_keys]
    in_use = {key for pod in others if pod.is_bound for key in pod.claim_keys}
    wanted = {key for pod in (*others, *pending) for key in pod.claim_keys}
    held = {key for pod in gone if pod.is_bound for key in pod.claim_keys}
    changed, deleted = [], []
    for key in dict.fromkeys(key for pod in gone for key in pod.claim_keys if key in cluster.claims):
        claim = cluster.claims[key]
        users = tuple(user for user in claim.status.reserved_for if f"{claim.namespace}/{user.name}" not in gone_keys)
        if users or key in in_use:
            changed.append(replace(claim, status=replace(claim.status, reserved_for=users)))
        elif key not in wanted:
            deleted.append(claim)
        elif key in held:
            changed.append(replace(claim, status=ClaimStatus()))
    return changed, deleted


def _unpinned(facts: NodeFacts, pods: Collection[Pod]) -> NodeFacts:
    """The node's files as they would be without the pods."""
    identifiers = {identifier for pod in pods for identifier in _identifiers(pod) if identifier}

    def is_theirs(pin: Pin) -> bool:
        return not identifiers.isdisjoint((pin.pod, pin.pod_uid, pin.container_id))

    freed = {cpu for pin in (*(facts.pins or ()), *facts.pod_pins) if is_theirs(pin) for cpu in pin.cpus}
    devices = (
        replace(each, pod="", container="") if each.pod in identifiers else each for each in facts.plugin_devices
    )
    return replace(
        facts,
        pins=facts.pins and tuple(filterfalse(is_theirs, facts.pins)),
        pod_pins=tuple(filterfalse(is_theirs, facts.pod_pins)),
        shared_cpus=facts.shared_cpus and tuple(sorted({*facts.shared_cpus, *freed})),
        plugin_devices=tuple(devices),
        memory_blocks=tuple(each for each in facts.memory_blocks if identifiers.isdisjoint((each.pod, each.pod_uid))),
    )


def _identifiers(pod: Pod) -> Iterator[str]:
    """All that a node's files may call the pod or its containers."""
    yield from (pod.key, pod.metadata.uid, pod.kubelet_uid)
    for status in (*pod.status.init_container_statuses, *pod.status.container_statuses):
        yield status.container_id.rpartition("://")[2]
