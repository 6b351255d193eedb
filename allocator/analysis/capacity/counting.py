"""From the counts on each node to the answer."""

import re
from collections import Counter

from allocator.analysis.capacity.copies import Copies
from allocator.analysis.capacity.filling import Filled, node_by_node, one_by_one
from allocator.analysis.capacity.gangs import gang_sizes, largest_gang
from allocator.analysis.capacity.values import MOST_ON_A_NODE, MOST_ONE_BY_ONE, Capacity, CapacityOptions, Limit
from allocator.analysis.what_if.names import find_pod
from allocator.dra.ordering import parse_ordering
from allocator.model.cluster import Cluster
from allocator.model.errors import InputError
from allocator.model.progress import Progress
from allocator.model.report import Notice
from allocator.scheduling import Scheduler

_RACK = re.compile(r"(.*[./_-])?rack([_-]?(id|name))?", re.IGNORECASE)
_ZONE = "topology.kubernetes.io/zone"
_CUT_SHORT = Notice(
    "count_cut_short",
    f"Counting stops at {MOST_ON_A_NODE:,} on a node, and at {MOST_ONE_BY_ONE:,} copies placed one by one. "
    "A node that states no capacity limits no CPU, memory or pods.",
)


def capacity(cluster: Cluster, options: CapacityOptions, progress: Progress | None = None) -> Capacity:
    """What placing copies of the pod one after another achieves, with the pending pods left aside."""
    pod = find_pod(cluster, options.pod)
    label = _label(cluster, options.by)
    parse_ordering(options.order).check(cluster.slices.values())
    copies = Copies(cluster, pod, options.share_claims)
    nominees = [each for each in cluster.pods.values() if each.status.nominated_node_name and each.is_pending]
    scheduler = Scheduler(cluster.changed(remove=nominees) if nominees else cluster, options)
    for template in copies.templates:
        scheduler.define(template)
    progress = progress or (lambda _done, _total: None)
    apart = node_by_node(scheduler, copies, progress)
    sizes = gang_sizes(scheduler, copies, label, progress) if label and not apart else None
    filled = apart or one_by_one(scheduler, copies, progress, scheduler.active)
    domains: Counter[str] = Counter()
    for name, node in cluster.nodes.items() if label else ():
        domains[node.labels.get(label, "")] += filled.counts[name]
    return Capacity(
        pod=pod.key,
        count=filled.counts.total(),
        nodes=dict(sorted((+filled.counts).items())),
        by=label,
        domains=dict(sorted(domains.items())),
        gang=largest_gang(label, domains if sizes is None else sizes),
        limits=_limits(filled),
        at_least=filled.is_cut_short,
        if_steered=filled.if_steered,
        warnings=[*copies.notices(), *scheduler.notices(pod), *_doubts(filled)],
    )


def _label(cluster: Cluster, asked: str) -> str:
    labels = Counter(label for node in cluster.nodes.values() for label in node.labels)
    if asked and asked not in labels:
        raise InputError(f"no node has the label {asked[:320]}", field="by")
    racks = (label for label, _ in labels.most_common() if _RACK.fullmatch(label))
    return asked or next(racks, _ZONE if _ZONE in labels else "")


def _limits(filled: Filled) -> list[Limit]:
    groups: dict[tuple[str, str], list[str]] = {}
    for node in sorted(filled.stops, key=lambda node: -filled.counts[node]):
        cause = filled.stops[node]
        groups.setdefault((cause.code, cause.request), []).append(node)
    limits = [
        Limit(
            code=code,
            resource=resource,
            message=filled.stops[nodes[0]].sentence(nodes[0]),
            copies=sum(filled.counts[node] for node in nodes),
            nodes=tuple(nodes),
        )
        for (code, resource), nodes in groups.items()
    ]
    return sorted(limits, key=lambda limit: -limit.copies)


def _doubts(filled: Filled) -> list[Notice]:
    doubts = [_CUT_SHORT] if filled.is_cut_short else []
    if undecided := [node for node, cause in filled.stops.items() if cause.outcome == "undecided"]:
        doubts.append(Notice("undecided_nodes", f"The search ran out of budget on {undecided[0]}, so more may fit."))
    if filled.if_steered:
        message = (
            "The scheduler then keeps choosing a node whose kubelet rejects the pod. "
            f"Kept off such nodes, {filled.if_steered:,} would fit."
        )
        doubts.append(Notice("rejected_by_kubelet", message))
    return doubts
