"""A NodeResourceTopology: counts for each NUMA node, and the Topology Manager's settings."""

import re

from msgspec import Raw

from allocator.model.base import Value
from allocator.model.facts import NodeFacts, Zone, ZoneResource
from allocator.model.kubelet import KubeletSettings
from allocator.model.machine import Machine, NumaNode
from allocator.model.quantity import Quantity
from allocator.readers.documents import decode
from allocator.readers.nodes import layout

FORMAT = "NodeResourceTopology"
GROUP = "topology.node.k8s.io"
_ZONE_NAME = re.compile(r"node-([0-9]{1,9})")
_OLD_POLICIES = {
    "SingleNUMANode": "single-numa-node",
    "Restricted": "restricted",
    "BestEffort": "best-effort",
    "None": "none",
}


class _Attribute(Value, frozen=True):
    name: str
    value: str | int | bool = ""


class _Cost(Value, frozen=True):
    name: str
    value: int


class _Resource(Value, frozen=True):
    name: str
    capacity: Quantity
    allocatable: Quantity
    available: Quantity | None = None


class _Zone(Value, frozen=True):
    name: str
    costs: tuple[_Cost, ...] = ()
    resources: tuple[_Resource, ...] = ()


class _Topology(Value, frozen=True):
    zones: tuple[_Zone, ...] = ()
    attributes: tuple[_Attribute, ...] = ()
    topology_policies: tuple[str, ...] = ()


def read(json: bytes | Raw) -> NodeFacts:
    topology = decode(json, _Topology)
    zones, nodes = [], []
    for zone in topology.zones:
        if (node := _node_id(zone.name)) is not None:
            resources = {
                entry.name: ZoneResource(entry.capacity, entry.allocatable, entry.available or entry.allocatable)
                for entry in zone.resources
            }
            zones.append(Zone(node, resources))
            costs = {other: cost.value for cost in zone.costs if (other := _node_id(cost.name)) is not None}
            nodes.append(NumaNode(node, distances=costs))
    machine = Machine(numa_nodes=tuple(layout.nodes_by_id(nodes).values()))
    return NodeFacts(machine if nodes else None, _settings(topology), zones=tuple(zones))


def _node_id(zone_name: str) -> int | None:
    name = _ZONE_NAME.fullmatch(zone_name)
    return layout.numa_id(int(name[1])) if name else None


def _settings(topology: _Topology) -> KubeletSettings | None:
    attributes = {attribute.name: str(attribute.value) for attribute in topology.attributes}
    old = topology.topology_policies[0] if topology.topology_policies else ""
    old_policy = next((policy for prefix, policy in _OLD_POLICIES.items() if old.startswith(prefix)), "")
    policy = attributes.get("topologyManagerPolicy") or old_policy
    scope = attributes.get("topologyManagerScope") or ("pod" if old.endswith("PodLevel") else "container")
    return KubeletSettings(topology_manager_policy=policy, topology_manager_scope=scope) if policy else None
