"""Many nodes' labels and summaries at once, for the figures that show a whole cluster."""

from typing import NamedTuple

import msgspec
from django.db.models import QuerySet, TextField
from django.db.models.functions import Cast

from allocator.analysis.occupancy import NodeSummary
from dra_web.inventory.models import Node

_decode_labels = msgspec.json.Decoder(dict[str, str]).decode
_decode_summary = msgspec.json.Decoder(NodeSummary).decode


class NodeRow(NamedTuple):
    name: str
    labels: dict[str, str]
    summary: NodeSummary


def node_rows(nodes: QuerySet[Node]) -> list[NodeRow]:
    """Decodes the text of the JSON fields, which is several times as fast as reading them through Django."""
    rows = nodes.order_by().values_list("name", Cast("labels", TextField()), Cast("usage", TextField()))
    return [NodeRow(name, _decode_labels(labels), _decode_summary(usage)) for name, labels, usage in rows]
