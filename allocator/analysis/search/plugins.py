"""Who holds a device plugin's devices. The API only counts them, so a card's holder is not always known."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from allocator.analysis.device_types import Hardware
from allocator.analysis.device_types.terms import plugin_card_names, terms_from
from allocator.analysis.search.query import Query, matches_device
from allocator.analysis.search.values import DeviceHit, DeviceHolder, HitState
from allocator.model.cluster import Cluster
from allocator.model.facts import NodeFacts, PluginDevice
from allocator.model.pods import Pod
from allocator.scheduling import pod_requests


class _Use(NamedTuple):
    """Of all of one plugin's cards on a node."""

    state: HitState
    holders: list[DeviceHolder]


class PluginSearch:
    def __init__(self, cluster: Cluster, query: Query) -> None:
        self._cluster = cluster
        self._query = query

    @cached_property
    def _pods_by_node(self) -> defaultdict[str, list[Pod]]:
        pods = defaultdict(list)
        for key in sorted(self._cluster.pods):
            if (pod := self._cluster.pods[key]).is_bound:
                pods[pod.spec.node_name].append(pod)
        return pods

    def hits(self, node: str, hardware: Sequence[Hardware]) -> Iterator[DeviceHit]:
        """The cards that match by number, and then the devices that match by an id from PodResources."""
        devices = self._cluster.facts.get(node, NodeFacts()).plugin_devices
        for piece in hardware:
            names = [name for name in plugin_card_names(piece) if self._matches(node, names=[name])]
            if len(names) == 1:
                yield _card_hit(names[0], node, piece, self._use(node, piece, devices))
            elif names:  # Each would list the same pods.
                yield DeviceHit(piece.name, node, piece.type, "", *self._use(node, piece, devices))
        types = {resource: piece.type for piece in hardware for resource in piece.resources}
        for device in devices:
            if self._matches(node, ids=[device.id]):
                holders = [DeviceHolder(device.pod, "", "")] if device.pod else []
                device_type = types.get(device.resource, device.resource)
                yield DeviceHit(
                    device.resource, node, device_type, device.id, "allocated" if holders else "free", holders
                )

    def _matches(self, node: str, names: Sequence[str] = (), ids: Sequence[str] = ()) -> bool:
        return matches_device(self._query, terms_from(names, ids), node)

    def _use(self, node: str, piece: Hardware, devices: Sequence[PluginDevice]) -> _Use:
        node_object = self._cluster.nodes[node]
        capacity = node_object.status.capacity or node_object.allocatable
        offered = {resource: capacity[resource].value for resource in piece.resources}
        holders, used = [], 0
        for pod in self._pods_by_node[node]:
            counts = {name: count for name, count in pod_requests(pod).items() if name in offered and count}
            if counts:
                parts = [f"{count} of {offered[name]} {name}" for name, count in counts.items()]
                parts += [device.id for device in devices if device.pod == pod.key and device.resource in counts]
                holders.append(DeviceHolder(pod.key, "", ", ".join(parts)))
                used += sum(counts.values())
        if used:
            return _Use("allocated" if used >= sum(offered.values()) else "shared", holders)
        healthy = {name: amount.value for name, amount in node_object.allocatable.items() if name in offered}
        return _Use("free" if healthy == offered else "unknown" if any(healthy.values()) else "unavailable", [])


def _card_hit(name: str, node: str, piece: Hardware, use: _Use) -> DeviceHit:
    """Its holders are certain only if there is no other card, or if one pod has them all."""
    if piece.count == 1 or (use.state == "allocated" and len(use.holders) == 1):
        return DeviceHit(name, node, piece.type, "", use.state, use.holders)
    state = "unknown" if use.state == "shared" else use.state
    return DeviceHit(name, node, piece.type, "", state, [], possible_holders=use.holders)
