"""The per-node and per-cluster figures that pages and lists read, kept up to date for the nodes an import touched."""

from collections.abc import Collection

from django.db.models import Count, TextField
from django.db.models.functions import Cast

from allocator.analysis import occupancy
from allocator.analysis.occupancy import NodeSummary, TypeUsage
from allocator.model import nodes
from allocator.model.base import from_json, to_json, to_plain
from allocator.model.cluster import Cluster as EngineCluster
from dra_web.database import chunks, insert_rows
from dra_web.inventory.loading import CLUSTER_WIDE_KINDS, NODE, bare_nodes, load_nodes
from dra_web.inventory.models import Claim, Cluster, Node, Pod, Slice, StoredObject
from dra_web.inventory.writing import Changes

_COLUMNS = (
    *("cluster_id", "name", "labels", "usage", "schedulable", "device_types", "gpus", "free_gpus", "pods"),
    *("device_names", "device_ids"),
)


def touched_nodes(cluster: Cluster, changes: Changes) -> set[str] | None:
    """The nodes whose summaries may have changed, or None if any may have."""
    of_slices, of_claims = (changes.places.get(kind, set()) for kind in (Slice.KIND, Claim.KIND))
    if (
        changes.places.keys() & CLUSTER_WIDE_KINDS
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


def _shared_usage(cluster: Cluster) -> tuple[TypeUsage, ...]:
    """It depends on which nodes there are to reach such devices, but on nothing that those nodes hold."""
    if not Slice.objects.current(cluster).filter(node="").exists():
        return ()
    view = load_nodes(cluster, [], cluster.revision)
    return occupancy.summarise(view.changed(put=bare_nodes(cluster.nodes.all()))).shared


def summarise(cluster: Cluster, view: EngineCluster, names: Collection[str] | None) -> None:
    """Rewrites the rows of the nodes named, or of all, from a view that holds them, and sets the cluster's fields."""
    present = [name for name in (view.nodes if names is None else names) if name in view.nodes]
    fleet = occupancy.summarise(view, present)
    if names is None:
        cluster.nodes.all().delete()
    for some in chunks(names or ()):
        cluster.nodes.filter(name__in=some).delete()
    others = cluster.nodes.order_by().values_list(Cast("usage", TextField()), flat=True)
    summaries = [*(from_json(usage, NodeSummary) for usage in others), *fleet.nodes.values()]
    rows = ((cluster.pk, *_node_row(view.nodes[name], fleet.nodes[name]), *fleet.terms[name]) for name in present)
    insert_rows(Node, _COLUMNS, rows)

    objects = StoredObject.objects.current(cluster).order_by()
    cluster.counts = dict(objects.values_list("kind").annotate(Count("id"))) | {NODE: len(summaries)}
    cluster.pending_pods = objects.filter(kind=Pod.KIND, state=Pod.State.PENDING).count()
    shared = fleet.shared if names is None else _shared_usage(cluster)
    cluster.shared_usage = to_plain(shared)
    cluster.usage = to_plain(occupancy.total_usage([*(use for each in summaries for use in each.types), *shared]))
