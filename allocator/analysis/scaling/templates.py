"""From node groups to new nodes."""

from collections.abc import Iterator, Mapping
from itertools import chain
from uuid import uuid4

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


class Templates:
    """Raises InputError for a group that is like no node."""

    def __init__(self, cluster: Cluster, policy: Policy) -> None:
        self.cluster = cluster
        self.groups = {group.name: group for group in policy.node_groups}
        self.moulds: dict[str, Mould] = {}
        for place, group in enumerate(policy.node_groups):
            with at(f"nodeGroups[{place}].{'like' if group.like else 'manifests'}"):
                source = cluster if group.like else _described(group)
                name = find_node(cluster, group.like).name if group.like else next(iter(source.nodes))
                self.moulds[group.name] = Mould.of(source, name, group.labels)
        self._selectors = {name: _member_selector(self.groups[name], mould.node) for name, mould in self.moulds.items()}

    def names(self, group: str, count: int) -> list[str]:
        return new_names(self.cluster, group, count)

    def objects(self, counts: Counts) -> Iterator[KubernetesObject]:
        for group, count in counts.items():
            for name in self.names(group, count):
                yield from self.moulds[group].copy(name)

    def cluster_with(self, counts: Counts) -> Cluster:
        facts: dict[str, NodeFacts] = {}
        for group, count in counts.items():
            facts |= self.moulds[group].facts_of(self.names(group, count))
        return self.cluster.changed(put=self.objects(counts), facts=facts)

    def group_of(self, node: Node) -> str:
        """The group that copies an existing node, or else the first that selects it. Empty if there is none."""
        copying = (name for name, group in self.groups.items() if group.like == node.name)
        selecting = (name for name, selector in self._selectors.items() if selector and selector.matches(node.labels))
        return next(chain(copying, selecting), "")


def _member_selector(group: NodeGroup, template: Node) -> LabelSelector | None:
    if group.node_selector:
        return label_selector(group.node_selector)
    labels = {label: value for label, value in template.labels.items() if label in _GROUP_LABELS}
    return LabelSelector(labels) if labels else None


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
    comments, items = [], []
    for group, count in add.items():
        mould = templates.moulds[group]
        if mould.facts and not (mould.facts.machine and mould.facts.machine.from_slices):
            comments.append(
                f"The nodes of {group} have the topology of {mould.node.name}, which no object holds: "
                "give it with --node-file."
            )
        # Writing YAML is slow, and a group's nodes differ only in name. The placeholder is quoted as the names are.
        placeholder = f"{group}-new-{uuid4().hex}"
        text = to_yaml([as_manifest(item) for item in mould.copy(placeholder)])
        items += [text.replace(placeholder, name) for name in templates.names(group, count)]
    head = to_yaml({"apiVersion": "v1", "kind": "List"}, comments)
    return f"{head}items:\n{''.join(items)}" if items else f"{head}items: []\n"
