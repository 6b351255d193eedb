"""The small summary of each node that is made at import, and sums of such summaries."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache

from msgspec.structs import replace

from allocator.analysis.device_types import Census, Hardware, Kind, NodeHardware, SharedHardware, Source
from allocator.analysis.device_types.like_nodes import earlier_alike
from allocator.analysis.device_types.naming import folded
from allocator.analysis.device_types.simple_pools import SimplePool, simple_pools, within_reach
from allocator.analysis.device_types.terms import node_terms
from allocator.analysis.occupancy.shares import IDLE, Shares, shares_of
from allocator.analysis.occupancy.values import Amount, FleetSummary, NodeSummary, TypeUsage
from allocator.model.cluster import Cluster
from allocator.model.nodes import Node
from allocator.model.pods import Pod
from allocator.scheduling import pod_requests
from allocator.scheduling.requests import amount_of

_KIND_ORDER = ("gpu", "other", "nic", "cpu")
_DECIMALS = 6  # Enough for any share of a card, and it hides the error of adding floats.
_Piece = tuple[str, Kind, Source, int, Shares]  # All that a summary needs of one piece of hardware.


def summarise(cluster: Cluster, names: Iterable[str] | None = None) -> FleetSummary:
    """The summaries of the nodes named, or of all, and their total."""
    simple_on = defaultdict(list)
    for pool in simple_pools(cluster):
        simple_on[pool.node].append(pool)
    simple_slices = [item for pools in simple_on.values() for pool in pools for item in pool.slices]
    rest = cluster.changed(remove=simple_slices)
    census, alike, shared = Census(rest), earlier_alike(rest), SharedHardware()
    pods_on = defaultdict(list)
    for pod in cluster.pods.values():
        if pod.is_bound:
            pods_on[pod.spec.node_name].append(pod)
    nodes, terms = {}, {}
    for name in cluster.nodes if names is None else names:
        hardware = census.node(name, _hardware_of(simple_on[name]), alike.get(name, ""))
        shared.add(hardware.pools)
        nodes[name] = summarise_node(cluster.nodes[name], hardware, pods_on[name])
        terms[name] = node_terms(hardware.local)
    simple_shared = within_reach(simple_on[""], (cluster.nodes[name] for name in nodes))
    shared_usage = _published_usage([*_hardware_of(simple_shared), *shared.hardware()])
    local_usage = [usage for summary in nodes.values() for usage in summary.types]
    return FleetSummary(nodes, shared_usage, total_usage([*local_usage, *shared_usage]), terms)


def _hardware_of(pools: Iterable[SimplePool]) -> list[Hardware]:
    return [piece for pool in pools for piece in pool.hardware()]


def summarise_node(node: Node, hardware: NodeHardware, pods: Sequence[Pod]) -> NodeSummary:
    requested = {"pods": len(pods)}
    for pod in pods:
        for resource, amount in pod_requests(pod).items():
            requested[resource] = requested.get(resource, 0) + amount

    def amount_used(resource: str) -> Amount:
        total = node.allocatable.get(resource)
        return Amount(requested.get(resource, 0), 0 if total is None else amount_of(resource, total))

    types = _published_usage(hardware.local)
    if of_plugins := [_plugin_usage(piece, node, requested) for piece in hardware.local if piece.resources]:
        types = total_usage([*types, *of_plugins])
    is_down = any(condition.type == "Ready" and condition.status != "True" for condition in node.status.conditions)
    schedulable = not (node.spec.unschedulable or is_down)
    return NodeSummary(
        types=types if schedulable else tuple(map(_out_of_service, types)),
        cpu=amount_used("cpu"),
        memory=amount_used("memory"),
        pods=amount_used("pods"),
        schedulable=schedulable,
        broken_pools=sum(pool.status != "complete" for pool in hardware.pools),
    )


def total_summary(summaries: Iterable[NodeSummary]) -> NodeSummary:
    """The devices, CPU and memory of several nodes as one. Those of a node that takes no pods are not free."""
    usages: list[TypeUsage] = []
    cpu_used = cpu_total = memory_used = memory_total = 0
    for summary in summaries:
        cpu, memory = summary.cpu, summary.memory
        usages += summary.types
        cpu_total += cpu.total
        memory_total += memory.total
        # One node's overcommitment takes nothing from another's room.
        cpu_used += cpu.used if summary.schedulable and cpu.used < cpu.total else cpu.total
        memory_used += memory.used if summary.schedulable and memory.used < memory.total else memory.total
    return NodeSummary(total_usage(usages), Amount(cpu_used, cpu_total), Amount(memory_used, memory_total))


def total_usage(usages: Iterable[TypeUsage]) -> tuple[TypeUsage, ...]:
    """One entry for each type, GPUs first, under the spelling of a DRA driver where one publishes it."""
    by_type = defaultdict(list)
    for usage in usages:
        by_type[folded(usage.type)].append(usage)
    totals = map(_sum_of_one_type, by_type.values())
    return tuple(sorted(totals, key=lambda usage: (_KIND_ORDER.index(usage.kind), usage.type)))


def _sum_of_one_type(parts: list[TypeUsage]) -> TypeUsage:
    named = next((part for part in parts if "dra" in part.sources), parts[0])
    sources: set[Source] = set()
    total = whole_free = 0
    used = free = stranded = unavailable = 0.0
    for part in parts:
        sources.update(part.sources)
        total += part.total
        used += part.used
        free += part.free
        stranded += part.stranded
        unavailable += part.unavailable
        whole_free += part.whole_free
    used, free, stranded, unavailable = (round(amount, _DECIMALS) for amount in (used, free, stranded, unavailable))
    return TypeUsage(
        named.type, named.kind, tuple(sorted(sources)), total, used, free, stranded, unavailable, whole_free
    )


def _out_of_service(usage: TypeUsage) -> TypeUsage:
    return replace(usage, free=0, whole_free=0, unavailable=round(usage.unavailable + usage.free, _DECIMALS))


def _published_usage(hardware: Iterable[Hardware]) -> tuple[TypeUsage, ...]:
    """The use of the hardware that DRA or HAMi describes piece by piece."""
    pieces = [
        (each.type, each.kind, each.source, each.count, shares_of(each)) for each in hardware if not each.resources
    ]
    return _usage_of_pieces(tuple(Counter(pieces).items())) if pieces else ()


@lru_cache(maxsize=1024)  # Many nodes of a cluster are alike and equally full.
def _usage_of_pieces(tally: tuple[tuple[_Piece, int], ...]) -> tuple[TypeUsage, ...]:
    usages = []
    for (name, kind, source, count, shares), times in tally:
        total = count * times
        used, free, unavailable = (total * share for share in shares)
        stranded = max(0, total - used - free - unavailable)
        whole_free = total if shares == IDLE else 0
        usages.append(TypeUsage(name, kind, (source,), total, used, free, stranded, unavailable, whole_free))
    return total_usage(usages)


def _plugin_usage(piece: Hardware, node: Node, requested: dict[str, int]) -> TypeUsage:
    """Replicas are scaled back to cards. A plugin takes unhealthy ones out of allocatable, but not of capacity."""
    capacity = node.status.capacity or node.allocatable
    offered = sum(capacity[name].value for name in piece.resources)
    healthy = min(offered, sum(node.allocatable[name].value for name in piece.resources if name in node.allocatable))
    used = min(offered, sum(requested.get(name, 0) for name in piece.resources))
    free = max(0, healthy - used)
    cards_per_replica = piece.count / offered
    return TypeUsage(
        piece.type,
        piece.kind,
        (piece.source,),
        piece.count,
        used=used * cards_per_replica,
        free=free * cards_per_replica,
        unavailable=(offered - used - free) * cards_per_replica,
        whole_free=max(0, piece.count - (offered - free)),  # At worst, each replica in use is on a card of its own.
    )
