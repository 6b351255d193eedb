"""Editing pending pods and their claims."""

from collections.abc import Iterable, Iterator, Mapping

from msgspec.structs import replace

from allocator.model.claims import ClaimSpec, ResourceClaim, ResourceClaimTemplate, TemplateSpec
from allocator.model.cluster import Cluster
from allocator.model.errors import InputError
from allocator.model.fixes import PodEdit
from allocator.model.meta import KubernetesObject, Metadata
from allocator.model.pods import DISPLACES, Container, Pod, PodClaim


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
