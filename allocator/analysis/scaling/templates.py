"""From node groups to new nodes."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from msgspec.structs import replace

from allocator.analysis.ordering.manifests import to_yaml
from allocator.analysis.scaling.policy import NodeGroup, Policy, label_selector
from allocator.analysis.scaling.reading import at
from allocator.analysis.what_if import AddedNodes, WhatIf
from allocator.analysis.what_if.moulds import Mould, new_names
from allocator.analysis.what_if.names import find_node
from allocator.analysis.what_if.screening import as_manifest
from allocator.model.cluster import Cluster
from allocator.model.facts import NodeFacts
from allocator.model.meta import KubernetesObject, OwnerReference
from allocator.model.nodes import Node
from allocator.model.pods import Pod
from allocator.model.selectors import LabelSelector
from allocator.model.slices import ResourceSlice
from allocator.readers import assemble, read_objects

Counts = Mapping[str, int]  # New nodes by group.

_GROUP_LABELS = (
    "node.kubernetes.io/instance-type",
    "cloud.google.com/gke-nodepool",
    "eks.amazonaws.com/nodegroup",
    "kubernetes.azure.com/agentpool",
)


@dataclass(frozen=True, eq=False)
class Template:
    group: NodeGroup
    mould: Mould

    def includes(self, node: Node) -> bool:
        """Whether an existing node is of the group."""
        return node.name == self.group.like or bool(self._selector and self._selector.matches(node.labels))

    @cached_property
    def _selector(self) -> LabelSelector | None:
        if self.group.node_selector:
            return label_selector(self.group.node_selector)
        marks = {label: value for label, value in self.mould.node.labels.items() if label in _GROUP_LABELS}
        return LabelSelector(marks) if marks else None


class Templates:
    """Raises InputError for a group that is like no node."""

    def __init__(self, cluster: Cluster, policy: Policy) -> None:
        self.cluster = cluster
        self.by_group: dict[str, Template] = {}
        for place, group in enumerate(policy.node_groups):
            with at(f"nodeGroups[{place}].{'like' if group.like else 'manifests'}"):
                source = cluster if group.like else _described(group)
                name = find_node(cluster, group.like).name if group.like else next(iter(source.nodes))
                self.by_group[group.name] = Template(group, Mould.of(source, name, group.labels))

    def names(self, group: str, count: int) -> list[str]:
        return new_names(self.cluster, group, count)

    def objects(self, counts: Counts) -> Iterator[KubernetesObject]:
        for group, count in counts.items():
            for name in self.names(group, count):
                yield from self.by_group[group].mould.copy(name)

    def added_to(self, cluster: Cluster, counts: Counts) -> Cluster:
        facts: dict[str, NodeFacts] = {}
        for group, count in counts.items():
            facts |= self.by_group[group].mould.facts_of(self.names(group, count))
        return cluster.changed(put=self.objects(counts), facts=facts)

    def group_of(self, node: Node) -> str:
        members: Sequence[NodeGroup] = [each.group for each in self.by_group.values() if each.includes(node)]
        return min(members, key=lambda group: group.like != node.name).name if members else ""


def _described(group: NodeGroup) -> Cluster:
    """All that the manifests hold belongs to their node, whichever they name."""
    assert not isinstance(group.manifests, str)
    objects = read_objects(group.manifests)
    node = next(item for item in objects if isinstance(item, Node) and item.allocatable)
    parts: list[KubernetesObject] = [node]
    for item in objects:
        if isinstance(item, ResourceSlice):
            parts.append(replace(item, spec=replace(item.spec, node_name=node.name, per_device_node_selection=False)))
        elif isinstance(item, Pod):
            metadata = replace(item.metadata, owner_references=(OwnerReference("DaemonSet", item.name),))
            parts.append(replace(item, metadata=metadata, spec=replace(item.spec, node_name=node.name)))
    return assemble(parts)


def as_what_if(cluster: Cluster, policy: Policy, add: Counts) -> WhatIf:
    """A plan's new nodes. Of the cluster it needs the nodes that the policy copies, and the names of the others."""
    groups = [group for group in policy.node_groups if add.get(group.name)]
    described = [group for group in groups if not group.like]
    objects = Templates(cluster, Policy(node_groups=tuple(described))).objects({g.name: add[g.name] for g in described})
    return WhatIf(
        objects=tuple(map(as_manifest, objects)),
        add_nodes=tuple(AddedNodes(g.like, add[g.name], g.name, g.labels) for g in groups if g.like),
    )


def nodes_yaml(cluster: Cluster, policy: Policy, add: Counts) -> str:
    """A List of a plan's new nodes, with their slices and DaemonSet pods."""
    templates = Templates(cluster, policy)
    moulds = {group: templates.by_group[group].mould for group in add}
    comments = [
        f"The nodes of {group} have the topology of {mould.node.name}, which no object holds: give it with --node-file."
        for group, mould in moulds.items()
        if mould.facts and not (mould.facts.machine and mould.facts.machine.from_slices)
    ]
    items = [as_manifest(item) for item in templates.objects(add)]
    return to_yaml({"apiVersion": "v1", "kind": "List", "items": items}, comments)
