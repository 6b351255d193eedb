"""A cluster's nodes as a tree of zones, blocks and racks, each with the sum of its nodes' summaries."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import quote, urlencode

from django.urls import reverse

from allocator.analysis.occupancy import Amount, NodeSummary, total_usage
from allocator.model.group_kinds import KueueTopology
from allocator.model.levels import HOSTNAME, likely_levels
from allocator.model.names import natural_order
from dra_web.charts.hierarchy import Place
from dra_web.inventory.loading import decode
from dra_web.inventory.models import Cluster, StoredObject
from dra_web.inventory.pages.fleet import node_rows


class _Node(NamedTuple):
    name: str
    labels: dict[str, str]
    summary: NodeSummary


def place_tree(cluster: Cluster, level: str) -> Place:
    """`level` is a label to divide by as well, if it is not among the usual ones. A domain's URL is only a query."""
    return _tree(cluster, cluster.updated, level)


@lru_cache(maxsize=4)
def _tree(cluster: Cluster, _updated: object, level: str) -> Place:
    nodes = sorted((_Node(*row) for row in node_rows(cluster)), key=lambda node: natural_order(node.name))
    base = reverse("nodes", args=[cluster.name])

    def place(label: str, path: tuple[str, ...], members: list[_Node], below: Sequence[str]) -> Place:
        if below:
            by_value: dict[str, list[_Node]] = {}
            for node in members:
                by_value.setdefault(node.labels.get(below[0], ""), []).append(node)
            values = sorted(by_value, key=lambda value: (not value, natural_order(value)))
            children = [place(below[0], (*path, value), by_value[value], below[1:]) for value in values]
        else:
            children = [
                Place(HOSTNAME, name, (*path, name), f"{base}{quote(name)}/", summary, (name,))
                for name, _, summary in members
            ]
        url, names = urlencode({"in": path}, doseq=True), tuple(node.name for node in members)
        return Place(label, path[-1] if path else "", path, url, _summed(children), names, children)

    return place("", (), nodes, _levels(cluster, nodes, level))


def _levels(cluster: Cluster, nodes: list[_Node], extra: str) -> list[str]:
    labels = {label for node in nodes for label in node.labels} - {HOSTNAME}
    stated = decode(StoredObject.objects.current(cluster).filter(kind=KueueTopology.KIND))
    of_kueue = (label for item in stated if isinstance(item, KueueTopology) for label in item.labels)
    levels = likely_levels(labels)

    def domains(label: str) -> int:
        return len({node.labels.get(label) for node in nodes})

    for label in dict.fromkeys((*of_kueue, extra)):
        if label in labels and label not in levels:
            size = domains(label)
            levels.insert(sum(domains(other) <= size for other in levels), label)
    return levels


def _summed(places: list[Place]) -> NodeSummary:
    """The CPU and memory of a node that takes no pods count as used."""
    summaries = [place.summary for place in places]

    def amount(parts: list[Amount]) -> Amount:
        used = (part.used if each.schedulable else part.total for part, each in zip(parts, summaries, strict=True))
        return Amount(sum(used), sum(part.total for part in parts))

    return NodeSummary(
        total_usage(usage for each in summaries for usage in each.types),
        amount([each.cpu for each in summaries]),
        amount([each.memory for each in summaries]),
    )
