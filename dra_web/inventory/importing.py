"""An import: one transaction that makes a cluster's next revision."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import get_args

from django.db import transaction

from allocator.model.cluster import Cluster as EngineCluster
from allocator.model.workloads import Workload
from allocator.readers import KINDS, assemble, collector_paused
from dra_web.inventory import loading, summaries, topologies
from dra_web.inventory.models import Attachment, Cluster, Pod, Revision, StoredObject, Topology
from dra_web.inventory.node_checks import check_node_files
from dra_web.inventory.uploads import Upload, read_upload
from dra_web.inventory.writing import ObjectWriter

_WORKLOAD_KINDS = [kind.KIND for kind in get_args(Workload)]
_POD_SOURCES = {Pod.KIND, *_WORKLOAD_KINDS}
_MOST_NODES_LOADED_APART = 2000  # For more, it is as quick to load the whole cluster.


def import_files(
    cluster: Cluster,
    files: Iterable[tuple[str, bytes]],
    *,
    node: str = "",
    selector: str = "",
    replace: bool = False,
    author: str = "",
) -> Revision:
    """Reads pairs of a name and content into the cluster. On InputError nothing is stored."""
    return import_upload(cluster, read_upload(files, node=node, selector=selector, replace=replace), author=author)


def import_upload(cluster: Cluster, upload: Upload, *, author: str = "") -> Revision:
    with collector_paused(), transaction.atomic():
        revision = _import(Cluster.objects.select_for_update().get(pk=cluster.pk), upload, author)
    cluster.refresh_from_db()
    return revision


def detach_topology(cluster: Cluster, topology: Topology, *, author: str = "") -> Revision:
    attachments = Attachment.objects.current(cluster).filter(topology=topology)
    return import_upload(cluster, Upload(detached=tuple(attachments.values_list("id", flat=True))), author=author)


def _import(cluster: Cluster, upload: Upload, author: str) -> Revision:
    had_nodes = loading.has_node_objects(cluster, cluster.revision)
    is_snapshot = not cluster.revision or (upload.replace and bool(upload.objects))
    cluster.revision += 1
    writer = ObjectWriter(cluster, cluster.revision)
    given = EngineCluster(upload.objects)
    if is_snapshot:
        _write_snapshot(writer, upload, given)
    else:
        _write_changes(cluster, writer, upload, given)
    topologies.attach(cluster, cluster.revision, upload.node_files, alone=upload.replace)
    topologies.detach(cluster.revision, upload.detached)

    names = None
    if had_nodes and loading.has_node_objects(cluster, cluster.revision):  # Otherwise node files imply nodes.
        names = summaries.touched_nodes(cluster, writer.changes)
    summaries.summarise(cluster, _view(cluster, names, given if is_snapshot else None), names)
    warnings = check_node_files(cluster, upload.node_files)
    cluster.save()
    return cluster.revisions.create(
        number=cluster.revision,
        author=author,
        files=list(upload.files),
        read=upload.counts,
        skipped=upload.skipped,
        warnings=warnings,
        added=writer.changes.added,
        changed=writer.changes.changed,
        removed=writer.changes.removed,
        usage=cluster.usage,
    )


def _view(cluster: Cluster, names: Collection[str] | None, snapshot: EngineCluster | None) -> EngineCluster:
    if snapshot is not None:
        if snapshot.nodes and all(item.spec.node_name in snapshot.nodes for item in snapshot.slices.values()):
            return snapshot  # It implies no node, and summaries need no facts.
        return loading.with_nodes_and_facts(cluster, cluster.revision, snapshot)
    if names is None or len(names) > _MOST_NODES_LOADED_APART:
        return loading.load_cluster(cluster)
    return loading.load_nodes(cluster, names, cluster.revision)


def _write_snapshot(writer: ObjectWriter, upload: Upload, given: EngineCluster) -> None:
    pods = given.pods
    if any(given.of(KINDS[kind]) for kind in _WORKLOAD_KINDS):
        pods = assemble(item for item in upload.objects if item.KIND in _POD_SOURCES).pods
    writer.replace(Pod.KIND, pods, derived=pods.keys() - given.pods.keys())
    for kind in KINDS.keys() - {Pod.KIND}:
        writer.replace(kind, given.of(KINDS[kind]))


def _write_changes(cluster: Cluster, writer: ObjectWriter, upload: Upload, given: EngineCluster) -> None:
    deleted = defaultdict(set)
    for kind, key in upload.deleted:
        deleted[kind].add(key)
    if any(given.of(KINDS[kind]) or deleted[kind] for kind in _POD_SOURCES):
        _write_pod_changes(cluster, writer, upload, deleted[Pod.KIND])
    for kind in KINDS.keys() - {Pod.KIND}:
        writer.merge(kind, given.of(KINDS[kind]), deleted[kind])


def _write_pod_changes(cluster: Cluster, writer: ObjectWriter, upload: Upload, deleted: set[str]) -> None:
    """The pods that workloads lack are worked out again, from the real ones in those workloads' namespaces."""
    rows = StoredObject.objects.current(cluster).order_by()
    given = [item for item in upload.objects if item.KIND in _POD_SOURCES]
    workloads = list(loading.decode(rows.filter(kind__in=_WORKLOAD_KINDS)))
    namespaces = {item.namespace for item in (*workloads, *given) if item.KIND != Pod.KIND}
    pods = rows.filter(kind=Pod.KIND, namespace__in=namespaces)
    gone = set(upload.deleted)
    stored = [
        item for item in (*loading.decode(pods.filter(derived=False)), *workloads) if (item.KIND, item.key) not in gone
    ]

    every_pod = assemble([*stored, *given]).pods
    given_keys = {item.key for item in given if item.KIND == Pod.KIND}
    derived = every_pod.keys() - given_keys - {item.key for item in stored if item.KIND == Pod.KIND}
    written = {key: pod for key, pod in every_pod.items() if key in derived or key in given_keys}
    writer.merge(Pod.KIND, written, {*deleted, *pods.filter(derived=True).values_list("key", flat=True)}, derived)
