"""From a cluster and a what-if to another cluster."""

from collections.abc import Sequence

from msgspec.structs import replace

from allocator.analysis.what_if.editing import displacing, edited_objects
from allocator.analysis.what_if.names import find_group, find_pod
from allocator.analysis.what_if.nodes import with_added_nodes, with_drained_nodes, with_kubelet_change
from allocator.analysis.what_if.pods import without_pods
from allocator.analysis.what_if.screening import screened
from allocator.analysis.what_if.values import WhatIf
from allocator.model.cluster import Cluster
from allocator.model.fixes import Fix, GroupEdit
from allocator.model.meta import KubernetesObject
from allocator.model.pods import Pod
from allocator.readers import assemble, read_objects
from allocator.scheduling import pending_pods


def apply_what_if(cluster: Cluster, what_if: WhatIf) -> Cluster:
    """Raises InputError if it names a pod or a node that is not there, or settings that kubelet would refuse."""
    what_if = screened(what_if)
    if what_if.objects:
        cluster = _with_objects(cluster, read_objects(what_if.objects))
    for added in what_if.add_nodes:
        cluster = with_added_nodes(cluster, added)
    if what_if.remove_pods or what_if.evict_pods:
        removed = [find_pod(cluster, name) for name in what_if.remove_pods]
        evicted = [find_pod(cluster, name) for name in what_if.evict_pods]
        cluster = without_pods(cluster, [*removed, *evicted], returning=evicted)
    if what_if.drain_nodes:
        cluster = with_drained_nodes(cluster, what_if.drain_nodes)
    for change in what_if.kubelet:
        cluster = with_kubelet_change(cluster, change)
    if what_if.edits or what_if.releases:
        # Claims that stand for pods become pods, all at once so that they keep their turns.
        cluster = cluster.changed(put=[pod for pod in pending_pods(cluster) if pod.key not in cluster.pods])
    for each in what_if.edits:
        cluster = cluster.changed(put=list(edited_objects(cluster, find_pod(cluster, each.pod), each.edit)))
    for release in what_if.releases:
        keys = [find_pod(cluster, key).key for key in release.release]
        cluster = cluster.changed(put=[displacing(find_pod(cluster, release.pod), keys)])
    for edit in what_if.groups:
        cluster = _with_group_edit(cluster, edit)
    return cluster


def apply_fix(cluster: Cluster, pod: str, fix: Fix) -> Cluster:
    """The cluster in which a run places the pod, given a fix from a run on `cluster` with the same options."""
    return apply_what_if(cluster, WhatIf.of_fix(pod, fix))


def _with_group_edit(cluster: Cluster, edit: GroupEdit) -> Cluster:
    from allocator.readers.groups.edits import carrying  # Most runs import nothing about groups.
    from allocator.scheduling.groups.arrival import ungated

    group = find_group(cluster, edit.name)
    members = (cluster.pods[pod.key] for pod in group.members if pod.is_pending)
    edited = [carrying(pod, replace(edit, name=group.key)) for pod in members]
    return cluster.changed(put=list(map(ungated, edited)) if edit.lift_gates else edited)


def _with_objects(cluster: Cluster, objects: Sequence[KubernetesObject]) -> Cluster:
    names = {(item.KIND, item.key) for item in objects}

    def is_replaced(pod: Pod) -> bool:
        """Either itself, or the workload that has yet to make it."""
        owners = ((owner.kind, f"{pod.namespace}/{owner.name}") for owner in pod.metadata.owner_references)
        return (pod.KIND, pod.key) in names or (pod.is_pending and not names.isdisjoint(owners))

    if replaced := [pod for pod in cluster.pods.values() if is_replaced(pod)]:
        used = {key for item in objects if isinstance(item, Pod) for key in item.claim_keys}
        returning = [pod for pod in replaced if (pod.KIND, pod.key) in names and used.intersection(pod.claim_keys)]
        cluster = without_pods(cluster, replaced, returning)
    assembled = assemble([*cluster, *objects])
    # Made with `changed`, it keeps what the engine has worked out about the other objects.
    new = [item for item in assembled if cluster.of(type(item)).get(item.key) is not item]
    return cluster.changed(put=new, facts={**assembled.facts, **cluster.facts})
