"""Adding, draining and reconfiguring nodes."""

from collections.abc import Collection
from operator import attrgetter

from msgspec.structs import replace

from allocator.analysis.what_if.moulds import Mould, new_names
from allocator.analysis.what_if.names import find_node
from allocator.analysis.what_if.pods import belongs_to_node, without_pods
from allocator.analysis.what_if.screening import kubelet_settings
from allocator.analysis.what_if.values import AddedNodes, KubeletChange
from allocator.cpu import check_settings
from allocator.cpu.startup import node_settings
from allocator.model.base import to_plain
from allocator.model.cluster import Cluster
from allocator.model.errors import InputError
from allocator.model.facts import NodeFacts
from allocator.model.nodes import Node

# kubelet refuses its old state files after a change to these, so the pods get their CPUs or memory anew.
_CPU_STATE_KEY = attrgetter("cpu_manager_policy", "reserved_system_cpus")
_MEMORY_STATE_KEY = attrgetter("memory_manager_policy", "reserved_memory")


def with_added_nodes(cluster: Cluster, added: AddedNodes) -> Cluster:
    mould = Mould.of(cluster, find_node(cluster, added.like).name, added.labels)
    names = new_names(cluster, added.name or added.like, added.count)
    return cluster.changed(put=[item for name in names for item in mould.copy(name)], facts=mould.facts_of(names))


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
    before = node_settings(facts, node, facts.machine)
    own = to_plain(before)
    if change.settings.get("cpuManagerPolicy") == "none":
        own.pop("cpuManagerPolicyOptions", None)
    settings = kubelet_settings(own | change.settings)
    check_settings(settings, facts.machine)
    if _MEMORY_STATE_KEY(settings) != _MEMORY_STATE_KEY(before):
        facts = replace(facts, memory_blocks=())
    if _CPU_STATE_KEY(settings) != _CPU_STATE_KEY(before):
        facts = replace(facts, pins=None, pod_pins=(), shared_cpus=None, cpu_policy=None)
    return replace(facts, kubelet=settings)
