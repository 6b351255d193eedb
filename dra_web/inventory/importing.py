"""An import: one transaction that makes a cluster's next revision."""

from collections.abc import Collection, Iterable

from django.db import transaction

from allocator.analysis.scaling import typed_policy
from allocator.model.cluster import Cluster as EngineCluster
from allocator.model.errors import InputError
from allocator.readers import collector_paused, naming_the_file
from dra_web.inventory import families, loading, summaries, topologies
from dra_web.inventory.finding import refuse_if_past
from dra_web.inventory.models import Attachment, Cluster, Pod, Revision, Topology
from dra_web.inventory.node_checks import check_node_files
from dra_web.inventory.uploads import NamedContent, Upload, read_upload
from dra_web.inventory.writing import Changes, ObjectWriter
from dra_web.scaling.policies import restore_policy

_MOST_NODES_LOADED_APART = 2000  # For more, it is as quick to load the whole cluster.


@collector_paused()  # Also between reading and storing, when a collection would walk all that was read.
def import_files(
    cluster: Cluster,
    files: Iterable[NamedContent],
    *,
    node: str = "",
    selector: str = "",
    replace: bool = False,
    author: str = "",
) -> Revision:
    """Reads pairs of a name and content into the cluster. On InputError nothing is stored."""
    return import_upload(cluster, read_upload(files, node=node, selector=selector, replace=replace), author=author)


def import_upload(cluster: Cluster, upload: Upload, *, author: str = "") -> Revision:
    refuse_if_past(cluster)
    with collector_paused(), naming_the_file(upload.objects, upload.object_counts), transaction.atomic():
        revision = _import(Cluster.objects.select_for_update().get(pk=cluster.pk), upload, author)
    cluster.refresh_from_db()
    return revision


def detach_topology(cluster: Cluster, topology: Topology, *, author: str = "") -> Revision:
    attachments = Attachment.objects.current(cluster).filter(topology=topology)
    return import_upload(cluster, Upload(detached=tuple(attachments.values_list("id", flat=True))), author=author)


def _import(cluster: Cluster, upload: Upload, author: str) -> Revision:
    _check_not_synced(cluster, upload)
    had_nodes = loading.has_node_objects(cluster, cluster.revision)
    is_snapshot = not cluster.revision or (upload.replace and bool(upload.objects or upload.export))
    cluster.revision += 1
    changes = _write_snapshot(cluster, upload) if is_snapshot else _write_changes(cluster, upload)
    _write_node_files(cluster, upload)

    names = None  # Of the nodes to sum up again, or None for all.
    if had_nodes and loading.has_node_objects(cluster, cluster.revision):  # Otherwise node files imply nodes.
        names = summaries.touched_nodes(cluster, changes)
    view = _snapshot_view(cluster, EngineCluster(upload.objects)) if is_snapshot else _stored_view(cluster, names)
    summaries.update_summaries(cluster, view, names, changes)
    warnings = check_node_files(cluster, upload.node_files, lenient=bool(upload.export))
    if upload.export and (upload.export.policy or upload.replace):
        restore_policy(cluster, typed_policy(upload.export.policy))
    cluster.save()
    return cluster.revisions.create(
        number=cluster.revision,
        author=author,
        files=list(upload.files),
        read=upload.counts,
        skipped=upload.skipped,
        warnings=warnings,
        added=changes.added,
        changed=changes.changed,
        removed=changes.removed,
        usage=cluster.usage,
        counts=cluster.counts,
        pending_pods=cluster.pending_pods,
    )


def _write_node_files(cluster: Cluster, upload: Upload) -> None:
    if upload.export and upload.replace:
        Attachment.objects.current(cluster).update(until=cluster.revision)
    topologies.attach(cluster, cluster.revision, upload.node_files, alone=upload.replace)
    topologies.detach(cluster.revision, upload.detached)


def _snapshot_view(cluster: Cluster, snapshot: EngineCluster) -> EngineCluster:
    if snapshot.nodes and all(item.spec.node_name in snapshot.nodes for item in snapshot.slices.values()):
        return snapshot  # It implies no node, and summaries need no facts.
    return loading.with_nodes_and_facts(cluster, cluster.revision, snapshot)


def _stored_view(cluster: Cluster, names: Collection[str] | None) -> EngineCluster:
    if names is None or len(names) > _MOST_NODES_LOADED_APART:
        return loading.load_cluster(cluster)
    return loading.load_nodes(cluster, names, cluster.revision, cluster_wide=summaries.DEVICE_WIDE_KINDS)


def _write_snapshot(cluster: Cluster, upload: Upload) -> Changes:
    derived = families.derived_in_snapshot(upload.objects)
    return ObjectWriter(cluster, derived).replace(families.with_derived(upload.objects, derived.values()))


def _write_changes(cluster: Cluster, upload: Upload) -> Changes:
    derived, derived_before = families.derived_after_changes(cluster, upload.objects, upload.deleted)
    deleted = {*upload.deleted, *((Pod.KIND, key) for key in derived_before)}
    return ObjectWriter(cluster, derived).merge(families.with_derived(upload.objects, derived.values()), deleted)


def _check_not_synced(cluster: Cluster, upload: Upload) -> None:
    """Uploaded objects would make a live cluster differ from its server unnoticed. A stopped sync is forgotten."""
    if cluster.live and upload.objects and not upload.is_live:
        if cluster.live.is_running:
            raise InputError(
                f"{cluster} follows {cluster.live}, so it takes only node files; try manifests in a what-if"
            )
        cluster.live.delete()
