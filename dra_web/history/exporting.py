"""One revision as one file: a gzipped List that any upload, and any command that takes files, reads back whole."""

import gzip
import io
from collections import defaultdict
from collections.abc import Iterator

from django.http import Http404

from allocator.model.base import from_json, to_json, to_plain
from allocator.model.meta import KubernetesObject
from allocator.readers import KINDS, exports
from allocator.readers.kubernetes.replicas import controller_of
from dra_web.inventory.loading import bare_nodes
from dra_web.inventory.models import Attachment, Cluster, Pod, StoredObject, Topology
from dra_web.inventory.topologies import topologies_by_node
from dra_web.scaling.policies import stored_policy

_ROWS_AT_ONCE = 500


def export_cluster(cluster: Cluster) -> bytes:
    packed = io.BytesIO()
    # Tighter packing is slower, and on a fleet of like nodes comes near what readers refuse as a bomb.
    with gzip.GzipFile(fileobj=packed, mode="wb", compresslevel=1, mtime=0) as file:
        header = exports.Header(cluster.own_name, cluster.revision, to_plain(stored_policy(cluster)))
        file.write(b'{"apiVersion":"v1","kind":"List","items":[\n' + _item(header))
        for items in (_node_files(cluster), _objects(cluster)):
            file.writelines(b",\n" + item for item in items)
        file.write(b"\n]}\n")
    if cluster.revision and not cluster.revisions.filter(number=cluster.revision).exists():
        raise Http404(f"Revision {cluster.revision} ceased to be kept while it was exported.")
    return packed.getvalue()


def _with_fields(json: bytes, **fields: str) -> bytes:
    return b"%b,%b" % (to_json(fields)[:-1], json[1:])


def _item(value: exports.Header | exports.ExportedFile) -> bytes:
    return _with_fields(to_json(value), apiVersion=exports.API_VERSION)


def _file_order(cluster: Cluster) -> list[int]:
    """It breaks ties. Whatever reads the file makes again the pods that a workload lacks, in the workload's place."""
    rows = StoredObject.objects.at(cluster, cluster.revision).order_by()
    places: dict[tuple[str, str] | None, tuple[str, float]] = {}
    for position, body in rows.filter(kind=Pod.KIND, derived=True).order_by("position").values_list("position", "body"):
        places.setdefault(controller_of(from_json(body, KubernetesObject)), (Pod.KIND, position))
    given = rows.filter(derived=False).values_list("kind", "key", "position", "id")
    return [
        pk for _, pk in sorted((places.get((kind, key), (kind, position)), pk) for kind, key, position, pk in given)
    ]


def _objects(cluster: Cluster) -> Iterator[bytes]:
    ids = _file_order(cluster)
    for start in range(0, len(ids), _ROWS_AT_ONCE):
        some = ids[start : start + _ROWS_AT_ONCE]
        found = {row[0]: row for row in StoredObject.objects.filter(id__in=some).values_list("id", "kind", "body")}
        for _pk, kind, body in (found[pk] for pk in some if pk in found):
            yield _with_fields(body.encode(), apiVersion=KINDS[kind].API_VERSION, kind=kind.partition(".")[0])


def _node_files(cluster: Cluster) -> Iterator[bytes]:
    attachments = list(Attachment.objects.at(cluster, cluster.revision))
    targets: dict[int, list[exports.Target]] = defaultdict(list)
    for order, each in enumerate(attachments):
        targets[each.topology_id].append(exports.Target(order, each.node, each.selector))
    serves: dict[int, list[str]] = defaultdict(list)
    known = {node.name: node for node in bare_nodes(cluster.nodes)} if attachments else {}
    for name, topologies in topologies_by_node(attachments, known).items():
        for topology in topologies:
            serves[topology.pk].append(name)
    stored = Topology.objects.in_bulk(targets)
    for pk in (pk for pk in targets if pk in stored):
        row = stored[pk]
        yield _item(exports.ExportedFile(row.file, row.format, row.value.facts, tuple(targets[pk]), tuple(serves[pk])))
