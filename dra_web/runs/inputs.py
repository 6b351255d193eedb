"""Loads a run's cluster, or a small part of it, with its what-if applied."""

from collections.abc import Collection

from allocator.analysis.what_if import WhatIf, apply_what_if
from allocator.analysis.what_if.names import find_pod, pod_key
from allocator.cpu.views import AssignmentRequest
from allocator.model.claims import ResourceClaimTemplate
from allocator.model.cluster import Cluster as EngineCluster
from dra_web.inventory.loading import decode, load_cluster, load_node, load_nodes
from dra_web.inventory.models import Claim, Cluster, Pod, StoredObject
from dra_web.runs.models import Run


def load_run_cluster(run: Run) -> EngineCluster:
    return apply_what_if(load_cluster(run.cluster, run.revision), run.changes)


def load_assigned_node(run: Run, request: AssignmentRequest) -> EngineCluster:
    return load_node(run.cluster, request.node, run.revision, pod_keys=request.pod_keys)


def load_run_nodes(run: Run, names: Collection[str]) -> EngineCluster:
    """Returns all that bears on some nodes, without the pods that the run removed or released."""
    what_if = run.changes
    cluster = load_nodes(run.cluster, [*names, *what_if.named_nodes], run.revision)
    cluster = apply_what_if(cluster, WhatIf(objects=what_if.objects, add_nodes=what_if.add_nodes))
    gone = tuple(key for key in what_if.leaving if key in cluster.pods)
    has_topology = any(facts.machine and not facts.machine.from_slices for facts in cluster.facts.values())
    kubelet = tuple(change for change in what_if.kubelet if change.nodes or has_topology)
    return apply_what_if(cluster, WhatIf(remove_pods=gone, drain_nodes=what_if.drain_nodes, kubelet=kubelet))


def load_pod(cluster: Cluster, revision: int, what_if: WhatIf, name: str) -> EngineCluster:
    """Returns one pod, with its claims and templates. Raises InputError if there is no such pod."""
    key, rows = pod_key(name), StoredObject.objects.at(cluster, revision)
    pasted = WhatIf(objects=what_if.objects)
    alone = rows.filter(kind__in=[Pod.KIND, Claim.KIND], key=key)
    pod = find_pod(apply_what_if(EngineCluster(decode(alone)), pasted), key)
    templates = [f"{pod.namespace}/{entry.resource_claim_template_name}" for entry in pod.spec.resource_claims]
    objects = decode(
        alone,
        rows.filter(kind=Claim.KIND, key__in=pod.claim_keys),
        rows.filter(kind=ResourceClaimTemplate.KIND, key__in=templates),
    )
    is_evicted = pod.spec.node_name in what_if.drain_nodes or key in map(pod_key, what_if.evict_pods)
    evicted = WhatIf(evict_pods=(key,) if is_evicted else ())
    edits = WhatIf(edits=tuple(each for each in what_if.edits if pod_key(each.pod) == key))
    return apply_what_if(EngineCluster(objects), pasted + evicted + edits)
