"""The fleet card of the overview. It has an address of its own, so that the rest of the page never waits for it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import quote, urlencode

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse

from allocator.analysis.occupancy import NodeSummary, total_summary
from allocator.model.levels import HOSTNAME, likely_levels
from allocator.readers import collector_paused
from dra_web.charts import Chart, FleetGroup, FleetNode, fleet_heatmap, fleet_measures, groups_heatmap
from dra_web.charts.fleet import UNLABELLED, in_group_order
from dra_web.inventory.models import Cluster
from dra_web.inventory.node_rows import NodeRow, all_node_rows
from dra_web.pages import find_cluster

MOST_CELLS = 1000  # Of more nodes, each group is one cell, which opens it.
_MOST_DEFAULT_GROUPS = 200
_INSTANCE_TYPE = "node.kubernetes.io/instance-type"


class Fleet(NamedTuple):
    chart: Chart
    group: str  # The label that nodes are grouped by.
    labels: list[str]  # Those that they can be grouped by.
    is_summed: bool  # Whether a cell is a whole group.


def fleet(request: HttpRequest, cluster: str) -> HttpResponse:
    row, measure, opened = find_cluster(cluster), request.GET.get("measure", ""), request.GET.get("in")
    context = {
        "cluster": row,
        "fleet": _fleet(row, row.updated, request.GET.get("group"), opened, measure),
        "opened": None if opened is None else opened or UNLABELLED,
        "measure": measure,
        "measures": fleet_measures(row.types),
    }
    return render(request, "inventory/parts/fleet.html", context)


@lru_cache(maxsize=2)
def _all_nodes(cluster: Cluster, _updated: datetime) -> Sequence[NodeRow]:
    """Kept, so that another grouping or an opened group costs only its drawing."""
    with collector_paused():
        return all_node_rows(cluster)


def rack_label(cluster: Cluster) -> str:
    """The label of the narrowest level that the nodes have, if any."""
    return "".join(likely_levels(_label_keys(_all_nodes(cluster, cluster.updated)))[-1:])


@lru_cache(maxsize=16)
def _fleet(cluster: Cluster, updated: datetime, label: str | None, opened: str | None, measure: str) -> Fleet:
    """`opened` is a value of the label, to show only its nodes. `updated` keeps revisions apart in the cache."""
    nodes = _all_nodes(cluster, updated)
    labels = _label_keys(nodes)
    if label is None:
        label = _default_label(nodes, labels)
    if opened is not None:
        nodes = [node for node in nodes if node.labels.get(label, "") == opened]
    is_summed = len(nodes) > MOST_CELLS
    if is_summed:
        chart = groups_heatmap(_groups(cluster, nodes, label, measure), measure)
    else:
        chart = fleet_heatmap(_cells(cluster, nodes, label), measure)
    return Fleet(chart, label, sorted({*labels, label} - {""}), is_summed)


def _label_keys(nodes: Iterable[NodeRow]) -> set[str]:
    return set[str]().union(*(node.labels for node in nodes)) - {HOSTNAME}


def _default_label(nodes: Sequence[NodeRow], labels: set[str]) -> str:
    """The rack, or the next wider level if there are too many racks to take in, or else the instance type."""
    for label in reversed(likely_levels(labels)):
        if len({node.labels.get(label) for node in nodes}) <= _MOST_DEFAULT_GROUPS:
            return label
    return _INSTANCE_TYPE if _INSTANCE_TYPE in labels else ""


def _cells(cluster: Cluster, nodes: Iterable[NodeRow], label: str) -> list[FleetNode]:
    base = reverse("nodes", args=[cluster.name])  # Reversing for each node is slow.
    return [
        FleetNode(node.name, f"{base}{quote(node.name)}/", node.labels.get(label, ""), node.summary) for node in nodes
    ]


def _groups(cluster: Cluster, nodes: Iterable[NodeRow], label: str, measure: str) -> list[FleetGroup]:
    """A group leads to a heatmap of its nodes or, if it has too many for that, to their list."""
    members = defaultdict(list)
    for node in nodes:
        members[node.labels.get(label, "")].append(node.summary)
    overview = f"{reverse('cluster', args=[cluster.name])}?{urlencode({'group': label, 'measure': measure})}"
    node_list = reverse("nodes", args=[cluster.name])

    def group(name: str, url: str, summaries: list[NodeSummary]) -> FleetGroup:
        return FleetGroup(name, url, len(summaries), total_summary(summaries))

    def url_of(value: str) -> str:
        if len(members[value]) <= MOST_CELLS:
            return f"{overview}&in={quote(value)}#fleet"
        selector = f"{label}={value}" if value else f"!{label}"
        return f"{node_list}?selector={quote(selector)}"

    if not label:
        return [group("All nodes", node_list, members[""])]
    values = in_group_order(members)
    groups = [group(value or UNLABELLED, url_of(value), members[value]) for value in values[:MOST_CELLS]]
    if rest := [summary for value in values[MOST_CELLS:] for summary in members[value]]:
        groups.append(group("All others", node_list, rest))
    return groups
