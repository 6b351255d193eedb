"""From objects and node files to the cluster that a run looks at."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from msgspec.structs import replace

from allocator.model.cluster import Cluster
from allocator.model.facts import NodeFacts, NodeFile
from allocator.model.meta import KubernetesObject
from allocator.model.nodes import Node
from allocator.model.workloads import Workload
from allocator.readers.kubernetes.replicas import Replicas
from allocator.readers.nodes.cpu_driver import files_from_slices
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
    implied = [Node.implied(name) for name in names if name and name not in given.nodes]
    known = {name: found for name, found in files.items() if found and (name in given.nodes or name in names)}
    if any(issubclass(kind, Workload) for kind in set(map(type, objects))):
        given = Cluster(_with_replicas(objects, given))
    return given.changed(put=implied, facts=_facts(given, known))


def _facts(cluster: Cluster, files: Mapping[str, Sequence[NodeFile]]) -> dict[str, NodeFacts]:
    """Nodes that have the very same files share their facts, which are merged once."""
    files = dict(files)
    for name, from_slices in files_from_slices(cluster.slices.values()):
        if not any(file.facts.machine and file.facts.machine.cpus for file in files.get(name, ())):
            files[name] = [*files.get(name, ()), from_slices]
    merged: dict[tuple[int, ...], NodeFacts] = {}
    facts = {}
    for name, found in files.items():
        key = tuple(map(id, found))
        if key not in merged:
            merged[key] = merge_facts(found)
        facts[name] = _checked_against(cluster.nodes.get(name), merged[key])
    return facts


def _checked_against(node: Node | None, facts: NodeFacts) -> NodeFacts:
    """Catches a topology that was attached to the wrong type of machine."""
    machine, capacity = facts.machine, node.status.capacity.get("cpu") if node else None
    if not (machine and machine.cpus and capacity) or machine.from_slices or capacity.value == len(machine.cpus):
        return facts
    sentence = f"The Node has a capacity of {capacity} CPUs, but its topology has {len(machine.cpus)} online."
    return replace(facts, contradictions=(*facts.contradictions, sentence))


def _nodes_in_slices(cluster: Cluster) -> Iterator[str]:
    for item in cluster.slices.values():
        yield item.spec.node_name
        if item.spec.per_device_node_selection:
            yield from (device.node_name for device in item.spec.devices)


def _with_replicas(objects: list[KubernetesObject], given: Cluster) -> Iterator[KubernetesObject]:
    """A workload's pods take its place in the order of the input."""
    replicas = None
    for item in {(item.KIND, item.key): item for item in objects}.values():
        yield item
        if isinstance(item, Workload):
            replicas = replicas or Replicas(given)
            yield from replicas.missing(item)
