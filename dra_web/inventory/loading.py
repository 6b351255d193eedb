"""From stored rows to the engine's view of a cluster, or of a few of its nodes."""

from collections.abc import Collection, Iterable, Iterator

from django.db.models import QuerySet

from allocator.model import nodes
from allocator.model.cluster import Cluster as EngineCluster
from allocator.model.meta import KubernetesObject, Metadata
from allocator.model.slices import ResourceSlice
from allocator.readers import KINDS, ObjectDecoder, assemble, collector_paused
from dra_web.database import streamed
from dra_web.inventory.models import Attachment, Claim, Cluster, Node, Pod, Slice, StoredObject
from dra_web.inventory.positions import ORDER_GROUP
from dra_web.inventory.topologies import files_by_node

NODE = nodes.Node.KIND
# Few, and any of them may bear on any node: classes, taint rules and the like.
CLUSTER_WIDE_KINDS = [name for name, kind in KINDS.items() if not kind.NAMESPACED and name not in (NODE, Slice.KIND)]


def decode(*queries: QuerySet[StoredObject]) -> Iterator[KubernetesObject]:
    """In file order. That is sorted here, so that the database is free to choose its best index."""
    decoder, objects = ObjectDecoder(checks_spelling=False, checks_values=False), {}
    for query in queries:
        for kind, position, pk, body in streamed(query.order_by().values_list("kind", "position", "id", "body")):
            if (place := (ORDER_GROUP[kind], position, pk)) not in objects:
                objects[place] = decoder.stored(kind, body)
    return (objects[place] for place in sorted(objects))


def load_cluster(cluster: Cluster, revision: int | None = None) -> EngineCluster:
    revision = cluster.revision if revision is None else revision
    with collector_paused():
        return with_nodes_and_facts(cluster, revision, decode(StoredObject.objects.at(cluster, revision)))


def load_node(
    cluster: Cluster, name: str, revision: int | None = None, *, pod_keys: Collection[str] = ()
) -> EngineCluster:
    """All that bears on one node, and the pods named, at a cost that does not grow with the cluster.

    If there is no such node, it is not among the result's `nodes`.
    """
    return load_nodes(cluster, [name], cluster.revision if revision is None else revision, pod_keys)


def load_nodes(
    cluster: Cluster,
    names: Collection[str],
    revision: int,
    pod_keys: Collection[str] = (),
    cluster_wide: Collection[str] = CLUSTER_WIDE_KINDS,
) -> EngineCluster:
    rows = StoredObject.objects.at(cluster, revision).order_by()
    slices, claims = rows.filter(kind=Slice.KIND), rows.filter(kind=Claim.KIND)
    in_reach = set(slices.filter(node__in=[*names, ""]).values_list("pool", "node"))
    pools = {pool for pool, _node in in_reach}
    spanning = claims.filter(pool=Claim.MANY_POOLS)
    if all(node for _pool, node in in_reach):  # Otherwise a claim on any node may hold a device that these can reach.
        spanning = spanning.filter(node__in=[*names, ""])
    with collector_paused():
        objects = decode(
            rows.filter(kind__in=cluster_wide),
            rows.filter(kind__in=[NODE, Pod.KIND, Claim.KIND], node__in=names),
            rows.filter(kind__in=[Slice.KIND, Claim.KIND], pool__in=pools),
            rows.filter(kind=Pod.KIND, key__in=pod_keys),
            spanning,
        )
        return with_nodes_and_facts(cluster, revision, objects, names)


def load_namesakes(cluster: Cluster, stems: Iterable[str], revision: int) -> EngineCluster:
    """Of the nodes, only the names that new ones called STEM-new-NUMBER must keep clear of."""
    rows = Node.objects.at(cluster, revision).order_by()
    # A range can use the index, and a dot follows a dash.
    taken = [rows.filter(name__range=(f"{stem}-new-", f"{stem}-new.")) for stem in stems]
    return load_nodes(cluster, [], revision).changed(put=[node for each in taken for node in bare_nodes(each)])


def bare_nodes(rows: QuerySet[Node]) -> list[nodes.Node]:
    """With only their names and labels."""
    return [nodes.Node(metadata=Metadata(name, labels=labels)) for name, labels in rows.values_list("name", "labels")]


def has_node_objects(cluster: Cluster, revision: int) -> bool:
    return StoredObject.objects.at(cluster, revision).filter(kind=NODE).exists()


def with_nodes_and_facts(
    cluster: Cluster, revision: int, objects: Iterable[KubernetesObject], names: Collection[str] | None = None
) -> EngineCluster:
    """Adds the nodes that are only implied, and the facts of all nodes or of those named."""
    query = Attachment.objects.at(cluster, revision)
    attachments = list(query if names is None else query.filter(node__in=[*names, ""]))
    if not attachments:
        return assemble(objects)
    objects = list(objects)
    given = {item.name: item for item in objects if isinstance(item, nodes.Node)}
    implying = [item for item in objects if isinstance(item, ResourceSlice) and item.spec.node_name not in given]
    known = {**assemble(implying).nodes, **given}
    files = files_by_node(attachments, known)
    if not given and has_node_objects(cluster, revision):
        # `assemble` lets files imply nodes where it sees no Node, but here it sees only part of the cluster.
        files = {name: found for name, found in files.items() if name in known}
    return assemble(objects, files)
