"""From objects and node files to the cluster that a run looks at."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from allocator.model.cluster import Cluster
from allocator.model.facts import NodeFile
from allocator.model.meta import KubernetesObject, Metadata
from allocator.model.nodes import Node
from allocator.model.workloads import Workload
from allocator.readers.kubernetes.replicas import Replicas
from allocator.readers.nodes.merge import merge_facts


def assemble(
    objects: Iterable[KubernetesObject], node_files_by_node: Mapping[str, Sequence[NodeFile]] | None = None
) -> Cluster:
    """Adds the nodes that slices imply, the pods that workloads lack, and each node's facts."""
    files = node_files_by_node or {}
    objects = list(objects)
    given = Cluster(objects)
    # Beside real nodes, a file for an unknown name is a slip or is stale, and must not add a node without limits.
    names = dict.fromkeys([*_nodes_in_slices(given), *(() if given.nodes else files)])
    implied = [_implied_node(name) for name in names if name and name not in given.nodes]
    facts = {name: merge_facts(files[name]) for name in files if name in given.nodes or name in names}
    return Cluster([*_with_replicas(objects, given), *implied], facts)


def _nodes_in_slices(cluster: Cluster) -> Iterator[str]:
    for item in cluster.slices.values():
        yield item.spec.node_name
        if item.spec.per_device_node_selection:
            yield from (device.node_name for device in item.spec.devices)


def _implied_node(name: str) -> Node:
    return Node(metadata=Metadata(name=name, labels={"kubernetes.io/hostname": name}))


def _with_replicas(objects: list[KubernetesObject], given: Cluster) -> Iterator[KubernetesObject]:
    """A workload's pods take its place in the order of the input."""
    replicas = None
    for item in {(item.KIND, item.key): item for item in objects}.values():
        yield item
        if isinstance(item, Workload):
            replicas = replicas or Replicas(given)
            yield from replicas.missing(item)
