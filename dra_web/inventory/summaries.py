"""The per-node and per-cluster figures that pages and lists read, kept up to date for the nodes an import touched."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

from django.db.models import TextField
from django.db.models.functions import Cast
from msgspec.structs import replace

from allocator.analysis import occupancy
from allocator.analysis.occupancy import FleetSummary, NodeSummary, TypeUsage
from allocator.model import nodes
from allocator.model.base import from_json, from_plain, to_json, to_plain
from allocator.model.cluster import Cluster as EngineCluster
from allocator.model.slices import DeviceTaintRule
from dra_web.database import chunks, insert_rows
from dra_web.inventory.loading import NODE, bare_nodes, load_nodes
from dra_web.inventory.models import Claim, Cluster, DeviceClass, Node, Pod, Slice, VersionedQuerySet
from dra_web.inventory.writing import Changes

# Of the kinds that belong to no node, only these bear on the use of devices.
DEVICE_WIDE_KINDS = (DeviceClass.KIND, DeviceTaintRule.KIND)
_AMOUNTS = ("total", "used", "free", "stranded", "unavailable", "whole_free")
_COLUMNS = (
    *("cluster_id", "since", "name", "labels", "usage", "schedulable", "device_types", "gpus", "free_gpus", "pods"),
    *("device_names", "device_ids"),
)


def touched_nodes(cluster: Cluster, changes: Changes) -> set[str] | None:
    """The nodes whose summaries may have changed, or None if any may have."""
    of_slices, of_claims = (changes.places.get(kind, set()) for kind in (Slice.KIND, Claim.KIND))
    if (
        changes.places.keys() & DEVICE_WIDE_KINDS
        or any(not node for node, _pool in of_slices)
        or ("", Claim.MANY_POOLS) in of_claims
    ):
        return None
    names = {node for places in changes.places.values() for node, _pool in places}
    slices = Slice.objects.current(cluster).order_by()
    for pools in chunks({pool for _node, pool in of_slices | of_claims}):
        reach = set(slices.filter(pool__in=pools).values_list("node", "state"))
        if ("", Slice.State.PER_DEVICE) in reach:
            return None
        names |= {node for node, _state in reach}
    return names - {""}


def _node_row(node: nodes.Node, summary: NodeSummary) -> tuple[object, ...]:
    gpus = [usage for usage in summary.types if usage.kind == "gpu"]
    return (
        node.name,
        to_json(node.labels).decode(),
        to_json(summary).decode(),
        summary.schedulable,
        "".join(f"\n{usage.type}" for usage in summary.types) + "\n",
        sum(usage.total for usage in gpus),
        float(sum(usage.free for usage in gpus)),
        summary.pods.used,
    )


def _shared_usage(cluster: Cluster, changes: Changes) -> tuple[TypeUsage, ...]:
    """It depends on which nodes there are to reach such devices, but on nothing that those nodes hold."""
    pools = set(Slice.objects.current(cluster).filter(node="").values_list("pool", flat=True).order_by())
    if not pools:
        return ()
    touched = {pool for kind in (Claim.KIND, Slice.KIND) for _node, pool in changes.places.get(kind, ())}
    if not (touched & {*pools, Claim.MANY_POOLS} or NODE in changes.places or Slice.KIND in changes.places):
        return from_plain(cluster.shared_usage, tuple[TypeUsage, ...])
    view = load_nodes(cluster, [], cluster.revision, cluster_wide=DEVICE_WIDE_KINDS)
    return occupancy.summarise(view.changed(put=bare_nodes(cluster.nodes))).shared


class _StoredNode(NamedTuple):
    id: int
    name: str
    labels: dict[str, str]
    summary: NodeSummary
    terms: tuple[str, ...]


def _stored(queries: Iterable[VersionedQuerySet[Node]]) -> Iterator[_StoredNode]:
    columns = ("id", "name", Cast("labels", TextField()), Cast("usage", TextField()), "device_names", "device_ids")
    for query in queries:
        for pk, name, labels, usage, *terms in query.order_by().values_list(*columns):
            yield _StoredNode(pk, name, from_json(labels, dict[str, str]), from_json(usage, NodeSummary), tuple(terms))


def _types(summaries: Iterable[NodeSummary], shared: Iterable[TypeUsage]) -> list[TypeUsage]:
    return [*(usage for summary in summaries for usage in summary.types), *shared]


def _total_usage(
    cluster: Cluster, old: list[TypeUsage], new: list[TypeUsage], shared: Iterable[TypeUsage]
) -> Iterable[TypeUsage]:
    """By difference, unless a type came or went, which may change the name and sources of its total."""
    if {(u.type, u.kind, u.sources) for u in old} != {(u.type, u.kind, u.sources) for u in new}:
        return occupancy.total_usage(_types((row.summary for row in _stored([cluster.nodes])), shared))
    undone = [replace(usage, **{name: -getattr(usage, name) for name in _AMOUNTS}) for usage in old]
    totals = occupancy.total_usage([*cluster.types, *new, *undone])
    return [replace(usage, **{name: abs(getattr(usage, name)) for name in _AMOUNTS}) for usage in totals]  # No -0.0.


def _write_nodes(cluster: Cluster, view: EngineCluster, fleet: FleetSummary, stored: list[_StoredNode]) -> None:
    """Ends the stored rows that differ from the fleet's nodes, and starts rows for those that then have none."""
    unchanged = {
        row.name
        for row in stored
        if fleet.nodes.get(row.name) == row.summary
        and (view.nodes[row.name].labels, fleet.terms[row.name]) == (row.labels, row.terms)
    }
    for ids in chunks([row.id for row in stored if row.name not in unchanged]):
        Node.objects.filter(id__in=ids).update(until=cluster.revision)
    rows = (
        (cluster.pk, cluster.revision, *_node_row(view.nodes[name], summary), *fleet.terms[name])
        for name, summary in fleet.nodes.items()
        if name not in unchanged
    )
    insert_rows(Node, _COLUMNS, rows)


def _update_counts(cluster: Cluster, growth: Mapping[str, int]) -> None:
    counts = Counter(cluster.counts)
    counts.update(growth)
    cluster.counts = {kind: count for kind, count in sorted(counts.items()) if count or kind == NODE}
    cluster.pending_pods = Pod.objects.current(cluster).filter(state=Pod.State.PENDING).count()


def update_summaries(cluster: Cluster, view: EngineCluster, names: Collection[str] | None, changes: Changes) -> None:
    """Renews the rows of the nodes named, or of all, from a view that holds them, and sets the cluster's fields."""
    if names is None:
        fleet, stored = occupancy.summarise(view), list(_stored([cluster.nodes]))
    else:
        fleet = occupancy.summarise(view, [name for name in names if name in view.nodes])
        stored = list(_stored(cluster.nodes.filter(name__in=some) for some in chunks(names)))
    _write_nodes(cluster, view, fleet, stored)
    _update_counts(cluster, {**changes.growth, NODE: len(fleet.nodes) - len(stored)})  # Implied nodes count too.
    if names is None:
        cluster.usage, cluster.shared_usage = to_plain(fleet.types), to_plain(fleet.shared)
        return
    shared = _shared_usage(cluster, changes)
    before = _types((row.summary for row in stored), from_plain(cluster.shared_usage, list[TypeUsage]))
    cluster.usage = to_plain(_total_usage(cluster, before, _types(fleet.nodes.values(), shared), shared))
    cluster.shared_usage = to_plain(shared)
