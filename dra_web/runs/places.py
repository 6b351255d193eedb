"""A cluster's nodes as a tree of zones, blocks and racks, each with the sum of its nodes' summaries.

Summing a large cluster takes a while, so the tree is cached, and the worker makes it after a baseline run.
"""

from collections import defaultdict
from collections.abc import Sequence
from hashlib import sha256

from django.core.cache import cache
from msgspec.structs import replace

from allocator.analysis.occupancy import total_summary
from allocator.model.base import from_json, to_json
from allocator.model.group_kinds import KueueTopology
from allocator.model.levels import HOSTNAME, likely_levels
from allocator.model.names import natural_order
from dra_web.charts.hierarchy import MOST_NODES, Place
from dra_web.inventory.loading import decode
from dra_web.inventory.models import Cluster, Node, StoredObject
from dra_web.inventory.node_rows import NodeRow, node_rows

_MOST_UNDIVIDED = 2000  # Nodes that are drawn when there is no level to sum them by.


def place_tree(cluster: Cluster, revision: int, level: str = "") -> Place:
    """Returns the tree down to its smallest domains. `level` is a label to divide by as well as the usual ones."""
    usual = _cached_tree(cluster, revision, "")
    return usual if level in ("", HOSTNAME, *usual.levels) else _cached_tree(cluster, revision, level)


def with_nodes(cluster: Cluster, revision: int, place: Place) -> Place:
    """Returns the place with its nodes as leaves, if they are few enough to draw."""
    if place.children and len(place.nodes) > MOST_NODES:
        return place
    rows = Node.objects.at(cluster, revision).filter(name__in=place.nodes[:_MOST_UNDIVIDED])
    summaries = {node.name: node.summary for node in node_rows(rows)}

    def filled(domain: Place) -> Place:
        if domain.children:
            return replace(domain, children=tuple(map(filled, domain.children)))
        names = (name for name in domain.nodes if name in summaries)
        leaves = (Place(HOSTNAME, (*domain.path, name), summaries[name], (name,)) for name in names)
        return replace(domain, children=tuple(leaves))

    return filled(place)


def _cached_tree(cluster: Cluster, revision: int, level: str) -> Place:
    """The time of creation tells apart clusters that had one id."""
    key = sha256(f"places {cluster.pk} {cluster.created} {revision} {level}".encode()).hexdigest()
    if stored := cache.get(key):
        return from_json(stored, Place)
    nodes = sorted(node_rows(Node.objects.at(cluster, revision)), key=lambda node: natural_order(node.name))
    tree = _domain("", (), nodes, _levels(nodes, [*_kueue_levels(cluster, revision), level]))
    cache.set(key, to_json(tree))
    return tree


def _domain(level: str, path: tuple[str, ...], nodes: list[NodeRow], below: Sequence[str]) -> Place:
    names = tuple(node.name for node in nodes)
    if not below:
        return Place(level, path, total_summary(node.summary for node in nodes), names)
    by_value = defaultdict(list)
    for node in nodes:
        by_value[node.labels.get(below[0], "")].append(node)
    values = sorted(by_value, key=lambda value: (not value, natural_order(value)))
    children = tuple(_domain(below[0], (*path, value), by_value[value], below[1:]) for value in values)
    return Place(level, path, total_summary(child.summary for child in children), names, children)


def _kueue_levels(cluster: Cluster, revision: int) -> list[str]:
    topologies = decode(StoredObject.objects.at(cluster, revision).filter(kind=KueueTopology.KIND))
    return [label for item in topologies if isinstance(item, KueueTopology) for label in item.labels]


def _levels(nodes: list[NodeRow], stated: list[str]) -> list[str]:
    """Returns the labels that look like levels, with the stated ones put in by their number of domains."""
    labels = set[str]().union(*(node.labels for node in nodes)) - {HOSTNAME}
    levels = likely_levels(labels)

    def domains(label: str) -> int:
        return len({node.labels.get(label) for node in nodes})

    for label in stated:
        if label in labels and label not in levels:
            size = domains(label)
            levels.insert(sum(domains(other) <= size for other in levels), label)
    return levels
