"""One revision as one file: a gzipped List that any upload, and any command that takes files, reads back whole."""

import gzip
import io
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain

from django.db.models import QuerySet
from django.http import Http404

from allocator.model.base import from_json, to_json, to_plain
from allocator.model.meta import KubernetesObject
from allocator.readers import KINDS, exports
from allocator.readers.kubernetes.replicas import controller_of
from dra_web.inventory.columns import POD_SOURCES
from dra_web.inventory.loading import bare_nodes
from dra_web.inventory.models import Attachment, Claim, Cluster, Pod, StoredObject
from dra_web.inventory.positions import ORDER_GROUP
from dra_web.inventory.topologies import topologies_by_node
from dra_web.scaling.policies import stored_policy

_ROWS_AT_ONCE = 500
_QUEUED_KINDS = {*POD_SOURCES, Claim.KIND}  # Their order among each other matters too.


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


def _objects(cluster: Cluster) -> Iterator[bytes]:
    """Each kind in file order, which breaks ties."""
    rows = StoredObject.objects.at(cluster, cluster.revision).order_by("kind", "position", "id")
    others = rows.exclude(kind__in=_QUEUED_KINDS).values_list("kind", "body").iterator(_ROWS_AT_ONCE)
    for kind, body in chain(others, _queued_objects(rows)):
        yield _with_fields(body.encode(), apiVersion=KINDS[kind].API_VERSION, kind=kind.partition(".")[0])


def _queued_objects(rows: QuerySet[StoredObject]) -> list[tuple[str, str]]:
    """Kinds and bodies. A workload takes the place of its derived pods, since a reader makes them again there."""
    sources = rows.filter(kind__in=_QUEUED_KINDS)
    places: dict[tuple[str, str] | None, tuple[str, float]] = {}
    for position, body in sources.filter(derived=True).values_list("position", "body"):
        places.setdefault(controller_of(from_json(body, KubernetesObject)), (Pod.KIND, position))
    given = sources.filter(derived=False).values_list("kind", "key", "position", "id", "body")
    placed = [
        (places.get((kind, key), (ORDER_GROUP[kind], position)), pk, kind, body)
        for kind, key, position, pk, body in given
    ]
    return [(kind, body) for _place, _pk, kind, body in sorted(placed)]


def _node_files(cluster: Cluster) -> Iterator[bytes]:
    current = Attachment.objects.at(cluster, cluster.revision)
    attachments = list(current)
    targets: dict[int, list[exports.Target]] = defaultdict(list)
    for order, each in enumerate(attachments):
        targets[each.topology_id].append(exports.Target(order, each.node, each.selector))
    serves: dict[int, list[str]] = defaultdict(list)
    known = {node.name: node for node in bare_nodes(cluster.nodes)} if attachments else {}
    for name, topologies in topologies_by_node(attachments, known).items():
        for topology in topologies:
            serves[topology.pk].append(name)
    for row in cluster.topologies.filter(id__in=current.values("topology")):
        yield _item(
            exports.ExportedFile(row.file, row.format, row.value.facts, tuple(targets[row.pk]), tuple(serves[row.pk]))
        )
