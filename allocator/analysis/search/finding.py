"""A search over a cluster, or over any part of one that holds the first matches."""

from collections.abc import Iterable
from itertools import islice

from allocator.analysis.search.devices import find_devices
from allocator.analysis.search.query import Query
from allocator.analysis.search.values import Found, ObjectHit
from allocator.model.claims import ResourceClaim
from allocator.model.cluster import Cluster
from allocator.model.nodes import Node
from allocator.model.pods import Pod
from allocator.model.wording import listed

_INSTANCE_TYPE = "node.kubernetes.io/instance-type"


def search(cluster: Cluster, query: Query, limit: int) -> Found:
    """At most `limit` of each kind. A word that is a node's whole name keeps the search for devices to that node."""
    if not query:
        return Found()
    nodes = _matching(cluster.nodes, query)
    named = next((word for word in query if word.text in cluster.nodes), None)
    if named and (rest := tuple(word for word in query if word is not named)):
        nodes = nodes or [named.text]
        matches = find_devices(cluster, [named.text], rest, with_cpus=True)
    else:
        matches = find_devices(cluster, _shortest_first(cluster.nodes), query, with_cpus=False)
    devices = list(islice(matches, limit + 1))
    pods, claims = _matching(cluster.pods, query), _matching(cluster.claims, query)
    counts = {"devices": len(devices), "nodes": len(nodes), "pods": len(pods), "claims": len(claims)}
    return Found(
        devices[:limit],
        [_node_hit(cluster.nodes[name]) for name in nodes[:limit]],
        [_pod_hit(cluster.pods[key]) for key in pods[:limit]],
        [_claim_hit(cluster.claims[key]) for key in claims[:limit]],
        [kind for kind, count in counts.items() if count > limit],
    )


def _matching(keys: Iterable[str], query: Query) -> list[str]:
    return _shortest_first(key for key in keys if all(word.text in key.lower() for word in query))


def _shortest_first(keys: Iterable[str]) -> list[str]:
    """That puts an exact name on top, and node-2 before node-10."""
    return sorted(keys, key=lambda key: (len(key), key))


def _node_hit(node: Node) -> ObjectHit:
    return ObjectHit(node.name, note=node.labels.get(_INSTANCE_TYPE, ""))


def _pod_hit(pod: Pod) -> ObjectHit:
    state = "bound" if pod.is_bound else "pending" if pod.is_pending else "finished"
    return ObjectHit(pod.key, state, pod.spec.node_name)


def _claim_hit(claim: ResourceClaim) -> ObjectHit:
    if not (allocation := claim.status.allocation):
        return ObjectHit(claim.key, "pending")
    devices = listed([result.device for result in allocation.devices.results])
    return ObjectHit(claim.key, "allocated", allocation.only_node, devices)
