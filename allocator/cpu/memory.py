"""The Static memory policy, for one pod's admission.

A NUMA node serves either containers confined to it, or containers that span one fixed group of nodes, never both.
kubelet breaks that rule when the Topology Manager gives it one node of a group. That node then counts as confined until
every container has left it.
"""

from collections import Counter
from collections.abc import Mapping

from allocator.cpu.hints import Affinity, Hints
from allocator.cpu.kubelet import Kubelet, State, Taking
from allocator.cpu.masks import Family, MaskBudget, Supply, narrowest
from allocator.model.bitset import from_members, members


class MemoryManager:
    def __init__(self, kubelet: Kubelet, state: State) -> None:
        self.nodes = kubelet.nodes
        self.allocatable = dict(kubelet.stock)
        self.free = {resource: list(amounts) for resource, amounts in state.stock}
        widest_first = sorted(set(state.memory_groups), key=int.bit_count, reverse=True)
        self.group_of = {node: group for group in widest_first for node in members(group)}
        self.reusable: Counter[tuple[int, str]] = Counter()
        self.takings: list[Taking] = []
        self.groups: list[int] = []

    def hints(self, wanted: Mapping[str, int]) -> list[Hints]:
        """The same hints once for each kind of memory. With none to give it states no preference, and fails later."""
        if not wanted or not (families := self._families(wanted)):
            return []
        width = self._preferred_width(wanted)
        supplies = zip(wanted, self._supplies(wanted), strict=True)
        return [Hints(resource, supply, self.nodes, families, width) for resource, supply in supplies]

    def allocate(self, wanted: Mapping[str, int], affinity: Affinity, is_transient: bool) -> bool:
        nodes = self._choose(wanted, affinity)
        if nodes is None:
            return False
        for resource, size in wanted.items():
            reusable = self.reusable[nodes, resource]
            self.reusable[nodes, resource] = max(size, reusable) if is_transient else max(0, reusable - size)
            self._take(resource, size - reusable, nodes)
        self.groups.append(nodes)
        self.group_of |= dict.fromkeys(members(nodes), nodes)
        return True

    def _choose(self, wanted: Mapping[str, int], affinity: Affinity) -> int | None:
        nodes = affinity.nodes or 0
        if not Family(self.nodes, self._supplies(wanted)).has(nodes):
            wider = [family._replace(required=family.required | nodes) for family in self._families(wanted)]
            nodes = narrowest(wider, MaskBudget()) or 0
            if not nodes or (affinity.preferred and nodes.bit_count() != self._preferred_width(wanted)):
                return None
        mixes_groups = nodes.bit_count() > 1 and any(self.group_of.get(node, nodes) != nodes for node in members(nodes))
        return None if mixes_groups else nodes

    def _take(self, resource: str, size: int, nodes: int) -> None:
        for node in members(nodes):
            if (amount := min(size, self.free[resource][node])) > 0:
                self.free[resource][node] -= amount
                self.takings.append(Taking(resource, node, amount))
                size -= amount

    def _supplies(self, wanted: Mapping[str, int], group: int = 0) -> tuple[Supply, ...]:
        """What an init container had on exactly this group need not be found again."""
        return tuple(Supply(tuple(self.free[kind]), size - self.reusable[group, kind]) for kind, size in wanted.items())

    def _families(self, wanted: Mapping[str, int]) -> tuple[Family, ...]:
        unused = Family(self.nodes & ~from_members(self.group_of), self._supplies(wanted))
        groups = [
            Family(group, self._supplies(wanted, group), required=group)
            for group in sorted(set(self.group_of.values()))
            if all(self.group_of[node] == group for node in members(group))
        ]
        return tuple(family for family in (unused, *groups) if family.is_possible)

    def _preferred_width(self, wanted: Mapping[str, int]) -> int:
        supplies = tuple(Supply(self.allocatable[kind], size) for kind, size in wanted.items())
        return (narrowest([Family(self.nodes, supplies)], MaskBudget()) or self.nodes).bit_count()
