"""Many nodes' labels and summaries at once, for the figures that show a whole cluster."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

import msgspec
from django.db.models import QuerySet, TextField
from django.db.models.functions import Cast

from allocator.analysis.occupancy import NodeSummary
from dra_web.inventory.loading import NODE
from dra_web.inventory.models import Cluster, Node

_MOST_ASKED_BY_ID = 2000
_decode_labels = msgspec.json.Decoder(dict[str, str]).decode
_decode_summary = msgspec.json.Decoder(NodeSummary).decode


class NodeRow(NamedTuple):
    id: int
    name: str
    labels: dict[str, str]
    summary: NodeSummary


def node_rows(nodes: QuerySet[Node]) -> list[NodeRow]:
    """Decodes the text of the JSON fields, which is several times as fast as reading them through Django."""
    rows = nodes.order_by().values_list("id", "name", Cast("labels", TextField()), Cast("usage", TextField()))
    return [NodeRow(pk, name, _decode_labels(labels), _decode_summary(usage)) for pk, name, labels, usage in rows]


def node_ids(cluster: Cluster) -> list[int]:
    return list(_nodes(cluster).values_list("id", flat=True))


def kept_node_rows(cluster: Cluster, ids: Collection[int]) -> list[NodeRow]:
    """A row never changes, so only those are read that earlier calls did not: few, if a sync made the revision."""
    kept = _kept(cluster.pk, cluster.created)
    if len(kept.rows) > 2 * cluster.counts.get(NODE, 0):  # Most have ended.
        kept.rows = {}
    known = kept.rows
    if missing := [pk for pk in ids if pk not in known]:
        if len(missing) <= _MOST_ASKED_BY_ID:
            rows = Node.objects.filter(id__in=missing)
        else:
            rows = _nodes(cluster).filter(id__range=(min(missing), max(missing)))
        known.update({row.id: row for row in node_rows(rows)})
    return [known[pk] for pk in ids if pk in known]  # The cluster may just have been deleted.


def _nodes(cluster: Cluster) -> QuerySet[Node]:
    return Node.objects.at(cluster, cluster.revision).order_by()


@dataclass
class _Kept:
    rows: dict[int, NodeRow]


@lru_cache(maxsize=2)
def _kept(_cluster_id: int, _created: datetime) -> _Kept:
    """The time of creation tells apart clusters that had one id."""
    return _Kept({})
