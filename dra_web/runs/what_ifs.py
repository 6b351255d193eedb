"""A run's cluster, or a small part of it, with its what-if applied."""

from collections.abc import Collection

from msgspec.structs import replace

from allocator.analysis.what_if import WhatIf, apply_what_if
from allocator.analysis.what_if.names import find_pod, pod_key
from allocator.model.claims import ResourceClaimTemplate
from allocator.model.cluster import Cluster as EngineCluster
from allocator.model.errors import InputError
from dra_web.inventory.loading import decode, load_nodes
from dra_web.inventory.models import Claim, Cluster, Pod, StoredObject
from dra_web.runs.models import Run


def check_what_if(cluster: Cluster, revision: int, what_if: WhatIf) -> None:
    """Raises InputError for the faults that show without loading the whole cluster. The worker finds the rest."""
    keys = [pod_key(name) for name in (*what_if.remove_pods, *what_if.evict_pods)]
    claims = set(Claim.objects.at(cluster, revision).filter(key__in=keys).values_list("key", flat=True))
    part = replace(
        what_if,
        remove_pods=tuple(key for key in keys if key not in claims),
        evict_pods=(),
        kubelet=tuple(change for change in what_if.kubelet if change.nodes),
        edits=(),
        releases=(),
    )
    apply_what_if(load_nodes(cluster, what_if.named_nodes, revision, keys), part)


def check_pod(cluster: Cluster, revision: int, what_if: WhatIf, name: str) -> None:
    try:
        load_pod(cluster, revision, what_if, name)
    except InputError:
        namesakes = Pod.objects.at(cluster, revision).filter(name=name.rpartition("/")[2])
        find_pod(EngineCluster(decode(namesakes)), name)


def load_run_nodes(run: Run, names: Collection[str]) -> EngineCluster:
    """All that bears on some nodes, without the pods that the run removed or released."""
    what_if = run.changes
    cluster = load_nodes(run.cluster, [*names, *what_if.named_nodes], run.revision)
    cluster = apply_what_if(cluster, WhatIf(objects=what_if.objects, add_nodes=what_if.add_nodes))
    gone = tuple(key for key in what_if.leaving if key in cluster.pods)
    has_topology = any(facts.machine and not facts.machine.from_slices for facts in cluster.facts.values())
    kubelet = tuple(change for change in what_if.kubelet if change.nodes or has_topology)
    return apply_what_if(cluster, WhatIf(remove_pods=gone, drain_nodes=what_if.drain_nodes, kubelet=kubelet))


def load_pod(cluster: Cluster, revision: int, what_if: WhatIf, name: str) -> EngineCluster:
    """One pod, with its claims and templates. Raises InputError if there is no such pod."""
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
