"""The fleet card of the overview. It has an address of its own, so that the rest of the page never waits for it."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import quote, urlencode

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse

from allocator.analysis.occupancy import total_summary
from allocator.model.levels import likely_levels
from dra_web.charts import Chart, FleetGroup, FleetNode, fleet_heatmap, fleet_measures, groups_heatmap
from dra_web.charts.fleet import UNLABELLED, in_group_order
from dra_web.inventory.models import Cluster
from dra_web.inventory.node_groups import Grouping, NodeGroup, default_grouping, grouping_by
from dra_web.inventory.node_rows import NodeRow, kept_node_rows
from dra_web.pages import find_cluster

MOST_CELLS = 1000  # Of more nodes, each group is one cell, which opens it.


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


@lru_cache(maxsize=8)
def _grouping(cluster: Cluster, updated: datetime, label: str | None) -> Grouping:
    """Kept, so that another measure or an opened group costs only its drawing. `updated` keeps revisions apart."""
    if label is None:
        return default_grouping(cluster)
    default = _grouping(cluster, updated, None)
    return default if label == default.label else grouping_by(cluster, label)


def rack_label(cluster: Cluster) -> str:
    """The label of the narrowest level that the nodes have, if any."""
    return "".join(likely_levels(_grouping(cluster, cluster.updated, None).labels)[-1:])


@lru_cache(maxsize=16)
def _fleet(cluster: Cluster, updated: datetime, label: str | None, opened: str | None, measure: str) -> Fleet:
    """`opened` is a value of the label, to show only its nodes."""
    grouping = _grouping(cluster, updated, label)
    label, groups = grouping.label, {value: each for value, each in grouping.groups.items() if opened in (None, value)}
    ids = [pk for group in groups.values() for pk in group.ids]
    is_summed = len(ids) > MOST_CELLS
    if is_summed:
        chart = groups_heatmap(_groups(cluster, groups, label, measure), measure)
    else:
        chart = fleet_heatmap(_cells(cluster, kept_node_rows(cluster, ids), label), measure)
    return Fleet(chart, label, sorted({*grouping.labels, label} - {""}), is_summed)


def _cells(cluster: Cluster, nodes: Iterable[NodeRow], label: str) -> list[FleetNode]:
    base = reverse("nodes", args=[cluster.name])  # Reversing for each node is slow.
    return [
        FleetNode(node.name, f"{base}{quote(node.name)}/", node.labels.get(label, ""), node.summary) for node in nodes
    ]


def _groups(cluster: Cluster, members: Mapping[str, NodeGroup], label: str, measure: str) -> list[FleetGroup]:
    """A group leads to a heatmap of its nodes or, if it has too many for that, to their list."""
    overview = f"{reverse('cluster', args=[cluster.name])}?{urlencode({'group': label, 'measure': measure})}"
    node_list = reverse("nodes", args=[cluster.name])

    def group(name: str, url: str, *parts: NodeGroup) -> FleetGroup:
        summary = parts[0].summary if len(parts) == 1 else total_summary(part.summary for part in parts)
        return FleetGroup(name, url, sum(len(part.ids) for part in parts), summary)

    def url_of(value: str) -> str:
        if len(members[value].ids) <= MOST_CELLS:
            return f"{overview}&in={quote(value)}#fleet"
        selector = f"{label}={value}" if value else f"!{label}"
        return f"{node_list}?selector={quote(selector)}"

    if not label:
        return [group("All nodes", node_list, members[""])]
    values = in_group_order(members)
    groups = [group(value or UNLABELLED, url_of(value), members[value]) for value in values[:MOST_CELLS]]
    if rest := [members[value] for value in values[MOST_CELLS:]]:
        groups.append(group("All others", node_list, *rest))
    return groups
