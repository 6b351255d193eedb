"""From the counts on each node to the answer."""

import re
from collections import Counter
from collections.abc import Callable
from functools import partial

from allocator.analysis.capacity.copies import Copies
from allocator.analysis.capacity.filling import Filled, one_by_one
from allocator.analysis.capacity.gangs import gang_sizes, largest_gang
from allocator.analysis.capacity.node_by_node import node_by_node
from allocator.analysis.capacity.values import MOST_ON_A_NODE, MOST_ONE_BY_ONE, Capacity, CapacityOptions, Limit
from allocator.analysis.what_if.names import find_pod
from allocator.dra.ordering import parse_ordering
from allocator.model.causes import Cause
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
    sizes = None  # Of the largest gang in each domain, where that is not simply the domain's count.
    filled = node_by_node(scheduler, copies, progress)
    is_left_full = filled is None
    if filled is None:
        sizes = gang_sizes(scheduler, copies, label, progress) if label else None
        filled = one_by_one(scheduler, copies, progress, scheduler.active)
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
        limits=_limits(filled, partial(_explained, scheduler, copies, filled, is_left_full)),
        at_least=filled.is_cut_short,
        if_steered=filled.if_steered,
        warnings=[*copies.notices(), *scheduler.notices(pod), *_warnings(filled)],
    )


def _label(cluster: Cluster, asked: str) -> str:
    labels = Counter(label for node in cluster.nodes.values() for label in node.labels)
    if asked and asked not in labels:
        raise InputError(f"no node has the label {asked[:320]}", field="by")
    racks = (label for label, _ in labels.most_common() if _RACK.fullmatch(label))
    return asked or next(racks, _ZONE if _ZONE in labels else "")


def _explained(scheduler: Scheduler, copies: Copies, filled: Filled, is_left_full: bool, node: str) -> Cause:
    """What stops the next copy, with the details that a pending pod's cause has. Those need the node to be full."""
    cause, only = filled.stops[node], scheduler.nodes.only[node]
    made = (filled.if_steered or filled.counts.total()) if is_left_full else filled.counts[node]
    if cause.outcome == "undecided":  # It would take the whole search budget again.
        return cause
    with scheduler.trial():
        for number in range(0 if is_left_full else made):
            scheduler.place(copies[number], only)
        refusals = scheduler.attempt(copies[made], only).refusals()
        return refusals[0].explain() if refusals and refusals[0].cause == cause else cause


def _limits(filled: Filled, explained: Callable[[str], Cause]) -> list[Limit]:
    groups: dict[tuple[str, str], list[str]] = {}
    for node in sorted(filled.stops, key=lambda node: -filled.counts[node]):
        cause = filled.stops[node]
        groups.setdefault((cause.code, cause.request), []).append(node)
    limits = [
        Limit(
            code=code,
            resource=resource,
            message=explained(nodes[0]).sentence(nodes[0]),
            copies=sum(filled.counts[node] for node in nodes),
            nodes=tuple(nodes),
        )
        for (code, resource), nodes in groups.items()
    ]
    return sorted(limits, key=lambda limit: -limit.copies)


def _warnings(filled: Filled) -> list[Notice]:
    warnings = [_CUT_SHORT] if filled.is_cut_short else []
    if undecided := [node for node, cause in filled.stops.items() if cause.outcome == "undecided"]:
        warnings.append(Notice("undecided_nodes", f"The search ran out of budget on {undecided[0]}, so more may fit."))
    if filled.if_steered:
        message = (
            "The scheduler then keeps choosing a node whose kubelet rejects the pod. "
            f"Kept off such nodes, {filled.if_steered:,} would fit."
        )
        warnings.append(Notice("rejected_by_kubelet", message))
    return warnings
