"""The fleet heatmap of a cluster, and the labels that it can be grouped by."""

import re
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import quote

from django.db.models import TextField
from django.db.models.functions import Cast
from django.urls import reverse

from allocator.analysis.occupancy import NodeSummary
from allocator.model.base import from_json
from allocator.model.levels import HOSTNAME
from dra_web.charts import Chart, FleetNode, fleet_heatmap
from dra_web.inventory.models import Cluster

_LIKELY_GROUPS = [re.compile(rf"(^|[^a-z]){word}", re.IGNORECASE) for word in ("rack", "block", "zone", "instance")]


class Fleet(NamedTuple):
    chart: Chart
    group: str
    labels: list[str]


def draw_fleet(cluster: Cluster, group: str | None, measure: str) -> Fleet:
    """With no `group` given, nodes are grouped by rack, or by the nearest thing to it that their labels have."""
    return _fleet(cluster, cluster.updated, group, measure)


def node_rows(cluster: Cluster) -> list[tuple[str, dict[str, str], NodeSummary]]:
    """Each node's name, labels and summary."""
    rows = cluster.nodes.order_by().values_list("name", Cast("labels", TextField()), Cast("usage", TextField()))
    return [(name, from_json(labels, dict[str, str]), from_json(usage, NodeSummary)) for name, labels, usage in rows]


@lru_cache(maxsize=8)
def _fleet(cluster: Cluster, _updated: object, group: str | None, measure: str) -> Fleet:
    nodes = node_rows(cluster)
    keys = sorted({key for _name, labels, _summary in nodes for key in labels} - {HOSTNAME})
    if group is None:
        group = next((key for likely in _LIKELY_GROUPS for key in keys if likely.search(key)), "")
    base = reverse("nodes", args=[cluster.name])  # Reversing for each of thousands of nodes is slow.
    cells = [FleetNode(name, f"{base}{quote(name)}/", labels.get(group, ""), usage) for name, labels, usage in nodes]
    return Fleet(fleet_heatmap(cells, measure), group, sorted({*keys, group} - {""}))
