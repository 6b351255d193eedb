"""Each node's shelf as it stands in a run, starting from what earlier runs on the same objects worked out."""

from collections.abc import Iterable
from typing import NamedTuple

from allocator.dra.layout import Layout
from allocator.dra.ledger import Ledger
from allocator.dra.offers import Shelf
from allocator.dra.pools import PoolKey, Pools
from allocator.model.cluster import Cluster
from allocator.model.gates import FeatureGates


class Start(NamedTuple):
    """A node as the last run first saw it."""

    sources: object  # All that its layout was made from.
    shelf: Shelf


class Shelves:
    """A what-if changes few nodes, so the others keep their layouts and occupancy."""

    def __init__(
        self, cluster: Cluster, gates: FeatureGates, pools: Pools, ledger: Ledger, remembered: dict[str, Start]
    ) -> None:
        self._nodes = cluster.nodes
        self._gates = gates
        self._pools = pools
        self._ledger = ledger
        self._remembered = remembered
        self._first: dict[str, Shelf] = {}
        self._current: dict[str, Shelf] = {}
        self._nodes_of: dict[PoolKey, set[str]] = {}

    def of(self, node: str) -> Shelf:
        if (shelf := self._current.get(node)) is None:
            first = self._first.get(node)
            shelf = self._current[node] = self._open(node) if first is None else self._up_to_date(first)
        return shelf

    def watch(self, node: str, pool: PoolKey) -> None:
        """Notes that something was worked out about the node from the use of the pool."""
        self._nodes_of.setdefault(pool, set()).add(node)

    def invalidate(self, pools: Iterable[PoolKey]) -> set[str]:
        """Notes that the use of these pools changed. Returns the nodes that watch them."""
        nodes = {node for pool in pools for node in self._nodes_of.get(pool, ())}
        for node in nodes:
            self._current.pop(node, None)
        return nodes

    def _open(self, name: str) -> Shelf:
        node = self._nodes[name]
        sources = node, self._pools.sources(node)
        start = self._remembered.get(name)
        if start is not None and start.sources == sources:
            shelf = self._up_to_date(start.shelf)
        else:
            layout = Layout(node, self._pools.of(node), self._gates)
            shelf = Shelf(layout, self._ledger.results_in(layout.pools))
        self._first[name], self._remembered[name] = shelf, Start(sources, shelf)
        for pool in shelf.layout.pools:
            self.watch(name, pool.key)
        return shelf

    def _up_to_date(self, shelf: Shelf) -> Shelf:
        results = self._ledger.results_in(shelf.layout.pools)
        return shelf if results == shelf.results else Shelf(shelf.layout, results, shelf)
