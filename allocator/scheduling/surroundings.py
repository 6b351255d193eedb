"""Everything about a pod and a node that is not a resource."""

from collections.abc import Iterator

from allocator.model.cluster import Cluster
from allocator.model.pods import Pod
from allocator.scheduling.affinity import PodAffinities
from allocator.scheduling.census import Census
from allocator.scheduling.images import ImageLocality
from allocator.scheduling.nodes import NodeIndex, NodeSet
from allocator.scheduling.pod_index import pod_index
from allocator.scheduling.refusals import Barrier
from allocator.scheduling.residents import Residents
from allocator.scheduling.rules import NodeRules, Rules
from allocator.scheduling.scores import Levels
from allocator.scheduling.spread import Spread


class Surroundings:
    def __init__(self, cluster: Cluster, nodes: NodeIndex, active: NodeSet, residents: Residents) -> None:
        """Whoever changes `residents` calls `count` straight afterwards."""
        self.nodes = nodes
        self.active = active
        self.rules = NodeRules(nodes)
        self._residents = residents
        self._images = ImageLocality(nodes)
        self._census = Census(cluster, nodes, self._active_pods)
        self._affinities = PodAffinities(self._census)
        self._spread = Spread(self._census)
        for pod in pod_index(cluster).with_affinity:
            if (node := pod.spec.node_name) in nodes.only and self.is_active(node):
                self._affinities.count(pod, node, True)

    def is_active(self, node: str) -> bool:
        return bool(self.active & self.nodes.only[node])

    def count(self, pod: Pod, node: str, present: bool) -> None:
        """Notes that a pod came to, or left, a node."""
        if self.is_active(node):
            self._census.count(pod, node, present)
            self._affinities.count(pod, node, present)

    def toggle(self, node: str) -> None:
        """Makes an active node inactive, or the other way round."""
        self.active ^= self.nodes.only[node]
        # The census comes first and whole, since counting an affinity may make it read `residents`.
        for counter in (self._census, self._affinities):
            for pod in self._residents.on(node):
                counter.count(pod, node, self.is_active(node))

    def _active_pods(self) -> Iterator[tuple[Pod, str]]:
        return ((pod, node) for pod, node in self._residents if self.is_active(node))

    def barriers(self, pod: Pod, rules: Rules) -> list[Barrier]:
        """Those that other pods put up."""
        spread = self._spread.barriers(pod, rules, self.active) if pod.spec.topology_spread_constraints else ()
        return [*spread, *self._affinities.barriers(pod)]

    def scores(self, pod: Pod, rules: Rules, feasible: NodeSet) -> Iterator[Levels]:
        yield from rules.scores(feasible)
        yield self._images.scores(pod, self.active)
        yield self._spread.scores(pod, rules, feasible)
        yield self._affinities.scores(pod, feasible)
