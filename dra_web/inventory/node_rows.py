"""Many nodes' labels and summaries at once, for the figures that show a whole cluster."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

import msgspec
from django.db.models import QuerySet, TextField
from django.db.models.functions import Cast

from allocator.analysis.occupancy import NodeSummary
from dra_web.inventory.models import Cluster, Node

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


def all_node_rows(cluster: Cluster) -> list[NodeRow]:
    """A row never changes, so only those are read that the last call lacked: few, if a sync made the revision."""
    nodes, kept = Node.objects.at(cluster, cluster.revision).order_by(), _kept(cluster.pk, cluster.created)
    known = {row.id: row for row in kept.rows}
    ids = list(nodes.values_list("id", flat=True))
    if missing := [pk for pk in ids if pk not in known]:
        known |= {row.id: row for row in node_rows(nodes.filter(id__gte=min(missing)))}
    kept.rows = rows = [known[pk] for pk in ids if pk in known]  # The cluster may just have been deleted.
    return rows


@dataclass
class _Kept:
    rows: Sequence[NodeRow] = ()


@lru_cache(maxsize=2)
def _kept(_cluster_id: int, _created: datetime) -> _Kept:
    """The time of creation tells apart clusters that had one id."""
    return _Kept()
