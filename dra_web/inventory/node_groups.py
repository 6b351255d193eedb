"""A cluster's nodes, summed by the values of a label. The default grouping is prepared, and renewed group by group."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import lru_cache
from operator import attrgetter

from allocator.analysis.occupancy import NodeSummary, total_summary
from allocator.model.base import Value
from allocator.model.levels import HOSTNAME, likely_levels
from allocator.readers import collector_paused
from dra_web.inventory.models import Cluster
from dra_web.inventory.node_rows import NodeRow, kept_node_rows, node_ids
from dra_web.inventory.prepared import read_prepared, write_prepared

_MOST_DEFAULT_GROUPS = 200
_INSTANCE_TYPE = "node.kubernetes.io/instance-type"
_levels_among = lru_cache(maxsize=64)(likely_levels)  # Most groups have the same keys.


class NodeGroup(Value, frozen=True):
    ids: list[int]  # Of its nodes' rows.
    summary: NodeSummary
    labels: frozenset[str]  # The keys that any of its nodes has.
    domains: dict[str, frozenset[str | None]]  # Their values for those that look like levels.


class Grouping(Value, frozen=True):
    revision: int
    label: str
    groups: dict[str, NodeGroup]  # By the label's value, which is empty for the nodes that lack it.

    @property
    def labels(self) -> set[str]:
        return set[str]().union(*(group.labels for group in self.groups.values()))


@collector_paused()
def grouping_by(cluster: Cluster, label: str) -> Grouping:
    return Grouping(cluster.revision, label, _groups(kept_node_rows(cluster, node_ids(cluster)), label))


@collector_paused()
def default_grouping(cluster: Cluster) -> Grouping:
    earlier = read_prepared(cluster, "groups", Grouping)
    if earlier and earlier.revision == cluster.revision:
        return earlier
    if earlier:
        grouping = _renewed(cluster, earlier)
        label = _default_label(grouping.groups.values())
    else:
        label = _default_label([_group(kept_node_rows(cluster, node_ids(cluster)), is_summed=False)])
    if not earlier or label != earlier.label:
        grouping = grouping_by(cluster, label)
    write_prepared(cluster, "groups", grouping)
    return grouping


def _renewed(cluster: Cluster, earlier: Grouping) -> Grouping:
    """A row never changes, so a group with the same rows has the same sum."""
    current = set(node_ids(cluster))
    groups = {value: group for value, group in earlier.groups.items() if current.issuperset(group.ids)}
    unplaced = kept_node_rows(cluster, current.difference(*(group.ids for group in groups.values())))
    joined = {node.labels.get(earlier.label, "") for node in unplaced} & groups.keys()
    unplaced += kept_node_rows(cluster, [pk for value in joined for pk in groups[value].ids])
    return Grouping(cluster.revision, earlier.label, groups | _groups(unplaced, earlier.label))


def _groups(nodes: Iterable[NodeRow], label: str) -> dict[str, NodeGroup]:
    members = defaultdict(list)
    for node in sorted(nodes, key=attrgetter("id")):
        members[node.labels.get(label, "")].append(node)
    return {value: _group(own) for value, own in members.items()}


def _group(nodes: Collection[NodeRow], *, is_summed: bool = True) -> NodeGroup:
    labels = frozenset[str]().union(*(node.labels for node in nodes)) - {HOSTNAME}
    domains = {level: frozenset(node.labels.get(level) for node in nodes) for level in _levels_among(labels)}
    summary = total_summary(node.summary for node in nodes) if is_summed else NodeSummary()
    return NodeGroup([node.id for node in nodes], summary, labels, domains)


def _default_label(groups: Collection[NodeGroup]) -> str:
    """The rack, or the next wider level if there are too many racks to take in, or else the instance type."""
    labels = set[str]().union(*(group.labels for group in groups))
    for label in reversed(likely_levels(labels)):
        if len({value for group in groups for value in group.domains.get(label, [None])}) <= _MOST_DEFAULT_GROUPS:
            return label
    return _INSTANCE_TYPE if _INSTANCE_TYPE in labels else ""
