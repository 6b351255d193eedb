"""Everything about a pod and a node that is not a resource."""

from collections.abc import Iterator

from allocator.model.cluster import Cluster
from allocator.model.pods import Pod
from allocator.scheduling.affinity import PodAffinities
from allocator.scheduling.census import Census
from allocator.scheduling.images import ImageLocality
from allocator.scheduling.nodes import NodeIndex, NodeSet
from allocator.scheduling.refusals import Barrier
from allocator.scheduling.rules import NodeRules, Rules
from allocator.scheduling.scores import Levels
from allocator.scheduling.spread import Spread


class Surroundings:
    def __init__(self, cluster: Cluster, nodes: NodeIndex, active: NodeSet) -> None:
        self.nodes = nodes
        self.active = active
        self.rules = NodeRules(nodes)
        self._images = ImageLocality(nodes)
        self._census = Census(cluster, nodes)
        self._affinities = PodAffinities(self._census)
        self._spread = Spread(self._census)

    def count(self, pod: Pod, node: str, present: bool) -> None:
        """Notes that a pod came to, or left, an active node."""
        self._census.count(pod, node, present)
        self._affinities.count(pod, node, present)

    def barriers(self, pod: Pod, rules: Rules) -> list[Barrier]:
        """Those that other pods put up."""
        spread = self._spread.barriers(pod, rules, self.active) if pod.spec.topology_spread_constraints else ()
        return [*spread, *self._affinities.barriers(pod)]

    def scores(self, pod: Pod, rules: Rules, feasible: NodeSet) -> Iterator[Levels]:
        yield from rules.scores(feasible)
        yield self._images.scores(pod, self.active)
        yield self._spread.scores(pod, rules, feasible)
        yield self._affinities.scores(pod, feasible)
