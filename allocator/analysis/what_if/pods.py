"""Taking pods off their nodes, and editing pending ones."""

from collections.abc import Collection, Iterable, Iterator, Mapping

from msgspec.structs import replace

from allocator.model.claims import ClaimSpec, ClaimStatus, ResourceClaim, ResourceClaimTemplate, TemplateSpec
from allocator.model.cluster import Cluster
from allocator.model.errors import InputError
from allocator.model.facts import NodeFacts, Pin
from allocator.model.fixes import PodEdit
from allocator.model.meta import KubernetesObject, Metadata
from allocator.model.pods import DISPLACES, Container, Pod, PodClaim, PodStatus

_STATIC_POD_UID = "kubernetes.io/config.hash"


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
    return bool(owners & {"DaemonSet", "Node"}) or _STATIC_POD_UID in pod.metadata.annotations


def without_pods(cluster: Cluster, gone: Collection[Pod], returning: Collection[Pod] = ()) -> Cluster:
    """Frees what they hold. Those that are `returning` become pending, and the others are deleted."""
    keys = {pod.key for pod in gone}
    again = [unbound(pod) for pod in returning]
    staying = [pod for pod in cluster.pods.values() if pod.key not in keys]
    in_use = {key for pod in staying if pod.is_bound for key in pod.claim_keys}
    wanted = {key for pod in (*staying, *again) for key in pod.claim_keys}
    put: list[KubernetesObject] = [*again]
    remove: list[KubernetesObject] = [*gone]
    held = {key for pod in gone if pod.is_bound for key in pod.claim_keys}
    for key in dict.fromkeys(key for pod in gone for key in pod.claim_keys if key in cluster.claims):
        claim = cluster.claims[key]
        users = tuple(user for user in claim.status.reserved_for if f"{claim.namespace}/{user.name}" not in keys)
        if users or key in in_use:
            put.append(replace(claim, status=replace(claim.status, reserved_for=users)))
        elif key not in wanted:
            remove.append(claim)
        elif key in held:
            put.append(replace(claim, status=ClaimStatus()))
    by_node: dict[str, list[Pod]] = {}
    for pod in gone:
        by_node.setdefault(pod.spec.node_name, []).append(pod)
    facts = {node: _unpinned(cluster.facts[node], pods) for node, pods in by_node.items() if node in cluster.facts}
    return cluster.changed(put=put, remove=remove, facts=facts)


def _unpinned(facts: NodeFacts, pods: Collection[Pod]) -> NodeFacts:
    keys = {pod.key for pod in pods}
    statuses = (each for pod in pods for each in (*pod.status.init_container_statuses, *pod.status.container_statuses))
    marks = keys | {pod.metadata.uid for pod in pods} | {each.container_id.rpartition("://")[2] for each in statuses}
    marks |= {pod.metadata.annotations.get(_STATIC_POD_UID, "") for pod in pods}
    marks.discard("")

    def others(pins: Iterable[Pin]) -> tuple[Pin, ...]:
        return tuple(pin for pin in pins if marks.isdisjoint((pin.pod, pin.pod_uid, pin.container_id)))

    kept = others((*(facts.pins or ()), *facts.pod_pins))
    freed = {cpu for pin in (*(facts.pins or ()), *facts.pod_pins) if pin not in kept for cpu in pin.cpus}
    return replace(
        facts,
        pins=facts.pins and others(facts.pins),
        pod_pins=others(facts.pod_pins),
        shared_cpus=facts.shared_cpus and tuple(sorted({*facts.shared_cpus, *freed})),
        plugin_devices=tuple(replace(d, pod="", container="") if d.pod in keys else d for d in facts.plugin_devices),
        memory_blocks=tuple(block for block in facts.memory_blocks if block.pod not in keys),
    )


def claim_specs(cluster: Cluster, pod: Pod) -> dict[str, ClaimSpec]:
    """By the pod's name for each claim. Those that the cluster lacks are left out."""
    specs = {}
    for entry in pod.spec.resource_claims:
        if claim := cluster.claims.get(pod.claim_key(entry) or ""):
            specs[entry.name] = claim.spec
        elif template := cluster.templates.get(f"{pod.namespace}/{entry.resource_claim_template_name}"):
            specs[entry.name] = template.spec.spec
    return specs


def with_own_claims(pod: Pod, specs: Mapping[str, ClaimSpec]) -> tuple[Pod, list[ResourceClaimTemplate]]:
    """The pod with these claims made afresh, and the templates for them, whose names no real one can have."""
    templates = {
        name: ResourceClaimTemplate(
            metadata=Metadata(name=f"{pod.name}:{name}", namespace=pod.namespace), spec=TemplateSpec(spec)
        )
        for name, spec in specs.items()
    }
    entries = tuple(
        PodClaim(entry.name, resource_claim_template_name=templates[entry.name].name) if entry.name in specs else entry
        for entry in pod.spec.resource_claims
    )
    made = tuple(status for status in pod.status.resource_claim_statuses if status.name not in specs)
    spec, status = replace(pod.spec, resource_claims=entries), replace(pod.status, resource_claim_statuses=made)
    return replace(pod, spec=spec, status=status), list(templates.values())


def with_edited_spec(pod: Pod, edit: PodEdit) -> Pod:
    """All of the edit but its claims."""

    def edited(containers: Iterable[Container]) -> list[Container]:
        return [replace(each, resources=edit.resources.get(each.name, each.resources)) for each in containers]

    places = {name: place for place, name in enumerate(edit.container_order)}
    spec = replace(
        pod.spec,
        containers=tuple(sorted(edited(pod.spec.containers), key=lambda each: places.get(each.name, len(places)))),
        init_containers=tuple(edited(pod.spec.init_containers)),
        tolerations=pod.spec.tolerations + edit.tolerations,
        node_selector=pod.spec.node_selector if edit.node_selector is None else edit.node_selector,
        priority=pod.spec.priority if edit.priority is None else edit.priority,
    )
    return replace(pod, spec=spec)


def edited_objects(cluster: Cluster, pod: Pod, edit: PodEdit) -> Iterator[KubernetesObject]:
    """A claim that exists is edited in place. A template is copied, since other pods use it too."""
    _check_edit(pod, edit)
    existing: dict[str, ResourceClaim] = {
        entry.name: claim
        for entry in pod.spec.resource_claims
        if entry.name in edit.claims and (claim := cluster.claims.get(pod.claim_key(entry) or ""))
    }
    for name, claim in existing.items():
        if claim.status.allocation:
            raise InputError(f"its claim {name} is allocated, and cannot be edited", subject=f"Pod {pod.key}")
        yield replace(claim, spec=edit.claims[name])
    unmade = {name: spec for name, spec in edit.claims.items() if name not in existing}
    pod, templates = with_own_claims(with_edited_spec(pod, edit), unmade)
    yield from (pod, *templates)


def _check_edit(pod: Pod, edit: PodEdit) -> None:
    subject = f"Pod {pod.key}"
    if not pod.is_pending:
        raise InputError("it is not pending, so it cannot be edited", subject=subject)
    containers = {each.name for each in (*pod.spec.containers, *pod.spec.init_containers)}
    if unknown := {*edit.resources, *edit.container_order} - containers:
        raise InputError(f"it has no container called {min(unknown)}", subject=subject)
    if unknown := edit.claims.keys() - {entry.name for entry in pod.spec.resource_claims}:
        raise InputError(f"it has no claim called {min(unknown)}", subject=subject)


def displacing(pod: Pod, keys: Iterable[str]) -> Pod:
    annotations = pod.metadata.annotations | {DISPLACES: ",".join([*pod.displaces, *keys])}
    return replace(pod, metadata=replace(pod.metadata, annotations=annotations))
