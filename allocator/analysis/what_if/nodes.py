"""Adding, draining and reconfiguring nodes."""

from collections.abc import Collection, Iterator, Sequence
from itertools import count, islice

from msgspec.structs import replace

from allocator.analysis.what_if.names import find_node
from allocator.analysis.what_if.pods import belongs_to_node, unbound, without_pods
from allocator.analysis.what_if.screening import kubelet_settings
from allocator.analysis.what_if.values import AddedNodes, KubeletChange
from allocator.cpu import check_settings
from allocator.cpu.startup import node_settings
from allocator.model.base import to_plain
from allocator.model.cluster import Cluster
from allocator.model.errors import InputError
from allocator.model.facts import NodeFacts
from allocator.model.meta import KubernetesObject, Metadata
from allocator.model.nodes import Node, NodeSpec
from allocator.model.pods import Pod
from allocator.model.slices import ResourceSlice

_HOSTNAME = "kubernetes.io/hostname"
_PASSING_TAINTS = "node.kubernetes.io/", "node.cloudprovider.kubernetes.io/", "ToBeDeleted", "DeletionCandidate"
# kubelet refuses its old state file after a change to these, so the pods are pinned anew.
_RESETTING = {"cpuManagerPolicy", "reservedSystemCPUs"}


def with_added_nodes(cluster: Cluster, added: AddedNodes) -> Cluster:
    model = find_node(cluster, added.like)
    slices = [item for item in cluster.slices.values() if item.spec.node_name == model.name]
    daemons = [pod for pod in cluster.pods.values() if pod.spec.node_name == model.name and _is_plain_daemon(pod)]
    candidates = (f"{model.name}-new-{number}" for number in count(1))
    names = list(islice((name for name in candidates if name not in cluster.nodes), added.count))
    objects = [item for name in names for item in _copy(model, slices, daemons, name)]
    facts = dict.fromkeys(names, _idle(cluster.facts[model.name])) if model.name in cluster.facts else {}
    return cluster.changed(put=objects, facts=facts)


def _is_plain_daemon(pod: Pod) -> bool:
    return pod.is_bound and belongs_to_node(pod) and not pod.claim_keys


def _copy(
    model: Node, slices: Sequence[ResourceSlice], daemons: Sequence[Pod], name: str
) -> Iterator[KubernetesObject]:
    metadata = Metadata(name, labels=model.labels | {_HOSTNAME: name}, annotations=model.metadata.annotations)
    taints = tuple(taint for taint in model.spec.taints if not taint.key.startswith(_PASSING_TAINTS))
    yield replace(model, metadata=metadata, spec=NodeSpec(taints=taints))
    for item in slices:
        pool = item.spec.pool
        pool = replace(pool, name=name if pool.name == model.name else f"{pool.name}-{name}")
        devices = item.spec.devices
        if any(device.taints for device in devices):
            devices = tuple(replace(device, taints=()) for device in devices)
        spec = replace(item.spec, node_name=name, pool=pool, devices=devices)
        yield ResourceSlice(metadata=Metadata(f"{name}-{item.name}"), spec=spec)
    for pod in map(unbound, daemons):
        metadata = replace(pod.metadata, name=f"{pod.name}-{name}", uid="")
        yield replace(pod, metadata=metadata, spec=replace(pod.spec, node_name=name))


def _idle(facts: NodeFacts) -> NodeFacts:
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


def with_drained_nodes(cluster: Cluster, names: Collection[str]) -> Cluster:
    """They are cordoned, and their pods wait for another node."""
    nodes = {name: find_node(cluster, name) for name in names}
    residents = (pod for pod in cluster.pods.values() if pod.spec.node_name in nodes and pod.is_bound)
    evicted = [pod for pod in residents if not belongs_to_node(pod)]
    cluster = without_pods(cluster, evicted, [pod for pod in evicted if not pod.metadata.deletion_timestamp])
    return cluster.changed(put=[replace(node, spec=replace(node.spec, unschedulable=True)) for node in nodes.values()])


def with_kubelet_change(cluster: Cluster, change: KubeletChange) -> Cluster:
    known = [name for name, facts in cluster.facts.items() if facts.machine and not facts.machine.from_slices]
    if not (change.nodes or known):
        raise InputError("no node has a topology, so kubelet's settings would change nothing", field="kubelet")
    facts = {}
    for name in change.nodes or known:
        try:
            facts[name] = _reconfigured(cluster.facts.get(name, NodeFacts()), find_node(cluster, name), change)
        except InputError as error:
            raise InputError(error.problem, subject=f"Node {name}", field=error.field) from error
    return cluster.changed(facts=facts)


def _reconfigured(facts: NodeFacts, node: Node, change: KubeletChange) -> NodeFacts:
    if facts.machine is None:
        raise InputError("its topology is not known, so kubelet's settings would change nothing")
    own = to_plain(node_settings(facts, node, facts.machine))
    if change.settings.get("cpuManagerPolicy") == "none":
        own.pop("cpuManagerPolicyOptions", None)
    settings = kubelet_settings(own | change.settings)
    check_settings(settings, facts.machine)
    if any(own.get(name) != change.settings[name] for name in _RESETTING & change.settings.keys()):
        facts = replace(facts, pins=None, pod_pins=(), shared_cpus=None, cpu_policy=None)
    return replace(facts, kubelet=settings)
