"""What is checked before a run is queued: the faults that show without loading the whole cluster.

Each function raises InputError. The worker finds the other faults.
"""

from msgspec.structs import replace

from allocator import cpu
from allocator.analysis.capacity import CapacityOptions
from allocator.analysis.scaling import ScaleOptions
from allocator.analysis.variants import VariantOptions
from allocator.analysis.what_if import WhatIf, apply_what_if
from allocator.analysis.what_if.names import find_pod, pod_key
from allocator.cpu.views import AssignmentRequest
from allocator.model.cluster import Cluster as EngineCluster
from allocator.model.errors import InputError
from dra_web.inventory.loading import decode, load_nodes
from dra_web.inventory.models import Claim, Cluster, Pod
from dra_web.runs.inputs import load_assigned_node, load_pod
from dra_web.runs.models import Run
from dra_web.scaling.policies import policy_for_run


def check_what_if(cluster: Cluster, revision: int, what_if: WhatIf) -> None:
    keys = [pod_key(name) for name in (*what_if.remove_pods, *what_if.evict_pods)]
    claims = set(Claim.objects.at(cluster, revision).filter(key__in=keys).values_list("key", flat=True))
    part = replace(
        what_if,
        remove_pods=tuple(key for key in keys if key not in claims),
        evict_pods=(),
        kubelet=tuple(change for change in what_if.kubelet if change.nodes),
        edits=(),
        releases=(),
        groups=(),
    )
    apply_what_if(load_nodes(cluster, what_if.named_nodes, revision, keys), part)


def check_capacity(run: Run, options: CapacityOptions) -> CapacityOptions:
    try:
        load_pod(run.cluster, run.revision, run.changes, options.pod)
    except InputError:
        # A bare name may be that of a pod in any namespace.
        namesakes = Pod.objects.at(run.cluster, run.revision).filter(name=options.pod.rpartition("/")[2])
        find_pod(EngineCluster(decode(namesakes)), options.pod)
    return options


def check_assignment(run: Run, request: AssignmentRequest) -> AssignmentRequest:
    if not run.what_if:
        cpu.check_request(load_assigned_node(run, request), request)
    return request


def check_scale_up(run: Run, options: ScaleOptions) -> ScaleOptions:
    """Returns the options with the stored policy, unless they bring their own."""
    policy = policy_for_run(run.cluster, run.revision, options.policy, has_what_if=bool(run.what_if))
    return replace(options, policy=policy)


def check_variants(run: Run, options: VariantOptions) -> VariantOptions:
    options = options.screened()
    if not run.what_if:  # That may add what the others name.
        for what_if in options.what_ifs:
            check_what_if(run.cluster, run.revision, what_if)
    return options
