"""Empty copies of a node."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import count, islice

from msgspec.structs import replace

from allocator.analysis.what_if.new_cards import with_new_cards
from allocator.analysis.what_if.pods import belongs_to_node, unbound
from allocator.cpu.startup import node_settings
from allocator.model.cluster import Cluster
from allocator.model.facts import NodeFacts
from allocator.model.levels import HOSTNAME
from allocator.model.meta import KubernetesObject, Metadata
from allocator.model.nodes import Node, NodeSpec
from allocator.model.pods import Pod
from allocator.model.slices import ResourceSlice, SliceSpec

# These come from a node's state, and a new node would not have them.
_TEMPORARY_TAINTS = "node.kubernetes.io/", "node.cloudprovider.kubernetes.io/", "ToBeDeleted", "DeletionCandidate"
_TEMPORARY_ANNOTATIONS = "hami.io/device-cordon", "cluster-autoscaler.kubernetes.io/scale-down-disabled"


def new_names(cluster: Cluster, stem: str, how_many: int) -> list[str]:
    candidates = (f"{stem}-new-{number}" for number in count(1))
    return list(islice((name for name in candidates if name not in cluster.nodes), how_many))


@dataclass(frozen=True)
class Mould:
    """A node with its slices, topology and DaemonSet pods, but not its workload, cordon or taints of ill health."""

    node: Node
    slices: tuple[ResourceSlice, ...]
    daemons: tuple[Pod, ...]
    facts: NodeFacts | None

    @classmethod
    def of(cls, cluster: Cluster, name: str, labels: Mapping[str, str]) -> "Mould":
        """`labels` are set over the node's own."""
        model = cluster.nodes[name]
        annotations = {
            key: text for key, text in model.metadata.annotations.items() if key not in _TEMPORARY_ANNOTATIONS
        }
        node = Node(
            metadata=Metadata(name, labels={**model.labels, **labels}, annotations=annotations),
            spec=NodeSpec(taints=tuple(t for t in model.spec.taints if not t.key.startswith(_TEMPORARY_TAINTS))),
            status=replace(model.status, conditions=()),
        )
        daemons = [
            unbound(pod) for pod in cluster.pods.values() if pod.spec.node_name == name and _is_plain_daemon(pod)
        ]
        facts = _idle(cluster.facts[name]) if name in cluster.facts else None
        return cls(node, tuple(_own_slices(cluster, name)), tuple(daemons), facts)

    def copy(self, name: str) -> Iterator[KubernetesObject]:
        node = self.node
        labels, annotations = node.labels | {HOSTNAME: name}, with_new_cards(node.metadata.annotations, name)
        yield replace(node, metadata=replace(node.metadata, name=name, labels=labels, annotations=annotations))
        for item in self.slices:
            pool = item.spec.pool
            pool = replace(pool, name=name if pool.name == node.name else f"{pool.name}-{name}")
            metadata = Metadata(f"{name}-{item.name}", annotations=item.metadata.annotations)
            yield ResourceSlice(metadata=metadata, spec=replace(item.spec, node_name=name, pool=pool))
        for pod in self.daemons:
            metadata = replace(pod.metadata, name=f"{pod.name}-{name}", uid="")
            yield replace(pod, metadata=metadata, spec=replace(pod.spec, node_name=name))

    def facts_of(self, names: Iterable[str]) -> dict[str, NodeFacts]:
        return dict.fromkeys(names, self.facts) if self.facts else {}


def _is_plain_daemon(pod: Pod) -> bool:
    return pod.is_bound and belongs_to_node(pod) and not pod.claim_keys


def _own_slices(cluster: Cluster, node: str) -> Iterator[ResourceSlice]:
    """Each pool that has devices of this node alone, cut down to those and made complete."""
    keys = {
        (item.spec.driver, item.spec.pool.name) for item in cluster.slices.values() if _has_devices_on(item.spec, node)
    }
    pools: dict[tuple[str, str], list[ResourceSlice]] = {}
    for item in cluster.slices.values():
        if (key := (item.spec.driver, item.spec.pool.name)) in keys:
            pools.setdefault(key, []).append(item)
    for slices in pools.values():
        newest = max(item.spec.pool.generation for item in slices)
        own = [
            item
            for item in slices
            if item.spec.pool.generation == newest
            and (_has_devices_on(item.spec, node) or not (item.spec.devices or item.spec.node_name))
        ]
        for item in own:
            pool = replace(item.spec.pool, resource_slice_count=len(own))
            yield replace(item, spec=replace(_local(item.spec, node), pool=pool))


def _has_devices_on(spec: SliceSpec, node: str) -> bool:
    if spec.per_device_node_selection:
        return any(device.node_name == node for device in spec.devices)
    return spec.node_name == node


def _local(spec: SliceSpec, node: str) -> SliceSpec:
    """With only that node's devices, untainted, and no rule about where they are."""
    devices = spec.devices
    if spec.per_device_node_selection:
        devices = tuple(replace(device, node_name="") for device in devices if device.node_name == node)
    if any(device.taints for device in devices):
        devices = tuple(replace(device, taints=()) for device in devices)
    return replace(spec, devices=devices, per_device_node_selection=False, all_nodes=False, node_selector=None)


def _idle(facts: NodeFacts) -> NodeFacts:
    """As they would be with no pod running."""
    return NodeFacts(
        machine=facts.machine,
        kubelet=node_settings(facts, None, facts.machine) if facts.machine and facts.pins else facts.kubelet,
        cpu_policy=facts.cpu_policy,
        plugin_devices=tuple(replace(device, pod="", container="") for device in facts.plugin_devices),
        zones=tuple(
            replace(zone, resources={name: replace(r, available=r.allocatable) for name, r in zone.resources.items()})
            for zone in facts.zones
        ),
    )
