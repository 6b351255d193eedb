"""The small summary of each node that is made at import."""

from collections import Counter
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from allocator.analysis.device_types import Census, Hardware, Kind, NodeHardware, SharedHardware, Source
from allocator.analysis.device_types.naming import folded
from allocator.analysis.device_types.terms import node_terms
from allocator.analysis.occupancy.shares import IDLE, shares_of
from allocator.analysis.occupancy.values import Amount, FleetSummary, NodeSummary, TypeUsage
from allocator.model.cluster import Cluster
from allocator.model.nodes import Node
from allocator.model.pods import Pod
from allocator.scheduling import pod_requests
from allocator.scheduling.requests import amount_of

KIND_ORDER = ("gpu", "other", "nic", "cpu")


def summarise(cluster: Cluster, names: Iterable[str] | None = None) -> FleetSummary:
    census, shared = Census(cluster), SharedHardware()
    pods: dict[str, list[Pod]] = {}
    for pod in cluster.pods.values():
        if pod.is_bound:
            pods.setdefault(pod.spec.node_name, []).append(pod)
    nodes, terms = {}, {}
    for name in cluster.nodes if names is None else names:
        hardware = census.node(name)
        shared.add(hardware.pools)
        nodes[name] = summarise_node(cluster.nodes[name], hardware, pods.get(name, ()))
        terms[name] = node_terms(hardware.local)
    elsewhere = total_usage(_published_usage(shared.hardware()))
    every = [usage for summary in nodes.values() for usage in summary.types]
    return FleetSummary(nodes, elsewhere, total_usage([*every, *elsewhere]), terms)


def summarise_node(node: Node, hardware: NodeHardware, pods: Sequence[Pod]) -> NodeSummary:
    requested: dict[str, int] = {"pods": len(pods)}
    for pod in pods:
        for resource, amount in pod_requests(pod).items():
            requested[resource] = requested.get(resource, 0) + amount

    def usage_of(resource: str) -> Amount:
        total = node.allocatable.get(resource)
        return Amount(requested.get(resource, 0), 0 if total is None else amount_of(resource, total))

    usages = _published_usage(piece for piece in hardware.local if not piece.resources)
    usages += [_plugin_usage(piece, node, requested) for piece in hardware.local if piece.resources]
    is_down = any(condition.type == "Ready" and condition.status != "True" for condition in node.status.conditions)
    schedulable = not (node.spec.unschedulable or is_down)
    if not schedulable:
        usages = [replace(usage, free=0, whole_free=0, unavailable=usage.unavailable + usage.free) for usage in usages]
    return NodeSummary(
        types=total_usage(usages),
        cpu=usage_of("cpu"),
        memory=usage_of("memory"),
        pods=usage_of("pods"),
        schedulable=schedulable,
        broken_pools=sum(pool.status != "complete" for pool in hardware.pools),
    )


def total_usage(usages: Iterable[TypeUsage]) -> tuple[TypeUsage, ...]:
    """One entry for each type, GPUs first, under the spelling of a DRA driver where one publishes it."""
    by_type: dict[str, list[TypeUsage]] = {}
    for usage in usages:
        by_type.setdefault(folded(usage.type), []).append(usage)
    totals = (_added(parts) for parts in by_type.values())
    return tuple(sorted(totals, key=lambda usage: (KIND_ORDER.index(usage.kind), usage.type)))


def _added(parts: list[TypeUsage]) -> TypeUsage:
    named = next((part for part in parts if "dra" in part.sources), parts[0])
    amounts = zip(*((p.total, p.used, p.free, p.stranded, p.unavailable, p.whole_free) for p in parts), strict=True)
    sources = tuple(sorted({source for part in parts for source in part.sources}))
    return TypeUsage(named.type, named.kind, sources, *(round(sum(column), 6) for column in amounts))


def _published_usage(hardware: Iterable[Hardware]) -> list[TypeUsage]:
    alike = Counter((piece.type, piece.kind, piece.source, piece.count, shares_of(piece)) for piece in hardware)
    usages = []
    for (name, kind, source, count, shares), times in alike.items():
        total = count * times
        used, free, unavailable = (total * share for share in shares)
        usages.append(_usage(name, kind, source, total, used, free, unavailable, total if shares == IDLE else 0))
    return usages


def _plugin_usage(piece: Hardware, node: Node, requested: dict[str, int]) -> TypeUsage:
    """Replicas are scaled back to cards. A plugin takes unhealthy ones out of allocatable, but not of capacity."""
    capacity = node.status.capacity or node.allocatable
    offered = sum(capacity[name].value for name in piece.resources)
    healthy = min(offered, sum(node.allocatable[name].value for name in piece.resources if name in node.allocatable))
    used = min(offered, sum(requested.get(name, 0) for name in piece.resources))
    free = max(0, healthy - used)
    scale = piece.count / offered
    untouched = max(0, piece.count - (offered - free))  # At worst, each replica in use is on a card of its own.
    amounts = (used * scale, free * scale, (offered - used - free) * scale)
    return _usage(piece.type, piece.kind, piece.source, piece.count, *amounts, untouched)


def _usage(
    name: str, kind: Kind, source: Source, total: int, used: float, free: float, unavailable: float, whole_free: int
) -> TypeUsage:
    stranded = max(0, total - used - free - unavailable)
    return TypeUsage(name, kind, (source,), total, used, free, stranded, unavailable, whole_free)
