"""Which pods are on which nodes."""

from collections.abc import Iterator

from allocator.model.cluster import Cluster
from allocator.model.pods import Pod
from allocator.scheduling.pod_index import pod_index


class Residents:
    """It starts with the bound pods, and records only what differs from that."""

    def __init__(self, cluster: Cluster) -> None:
        by_node = pod_index(cluster).bound
        self.bound = {name: by_node.get(name, []) for name in cluster.nodes}  # At the start. It never changes.
        self._stored = cluster.pods
        self._by_node: dict[str, dict[str, Pod]] = {}
        self._moved: dict[str, tuple[Pod, str] | None] = {}

    def __iter__(self) -> Iterator[tuple[Pod, str]]:
        for node in self.bound:
            for pod in self.on(node):
                yield pod, node

    def on(self, node: str) -> list[Pod]:
        return list(self._by_node[node].values() if node in self._by_node else self.bound[node])

    def locate(self, key: str) -> tuple[Pod, str] | None:
        if key in self._moved:
            return self._moved[key]
        pod = self._stored.get(key)
        if pod is None or not pod.is_bound or pod.spec.node_name not in self.bound:
            return None
        return pod, pod.spec.node_name

    def add(self, pod: Pod, node: str) -> None:
        self._editable(node)[pod.key] = pod
        self._moved[pod.key] = pod, node

    def remove(self, pod: Pod, node: str) -> None:
        del self._editable(node)[pod.key]
        self._moved[pod.key] = None

    def _editable(self, node: str) -> dict[str, Pod]:
        if node not in self._by_node:
            self._by_node[node] = {pod.key: pod for pod in self.bound[node]}
        return self._by_node[node]
