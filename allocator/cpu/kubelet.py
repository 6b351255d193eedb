"""One kind of node as kubelet sees it, its state, and what a pod holds of it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from allocator.cpu.layout import Layout, layout_of, rounded_up, touched
from allocator.cpu.masks import Distances
from allocator.cpu.policy import Policy, has_distances, numa_ids
from allocator.cpu.trace import Quirk, Step
from allocator.model.bitset import from_members, members, union
from allocator.model.machine import Machine
from allocator.model.report import Notice
from allocator.model.resource import Grant

NumaStock = tuple[tuple[str, tuple[int, ...]], ...]  # For each device or kind of memory, the amounts by NUMA id.
_SAME_NODE, _SAME_SOCKET, _REMOTE = 10, 12, 32  # Usual distances, for machines whose own are not known.


class Taking(NamedTuple):
    resource: str
    node: int
    amount: int


@dataclass(frozen=True, slots=True, kw_only=True)
class CpuHolding(Grant):
    pins: tuple[tuple[str, int], ...] = ()  # By container.
    takings: tuple[Taking, ...] = ()
    memory_groups: tuple[int, ...] = ()  # The NUMA nodes of each container's memory, and any node split off from them.
    steps: tuple[tuple[str, Step], ...] = ()
    quirks: frozenset[Quirk] = frozenset()

    @property
    def cpus(self) -> int:
        return union(cpus for _, cpus in self.pins)

    @property
    def notices(self) -> tuple[Notice, ...]:
        return tuple(quirk.notice for quirk in Quirk if quirk in self.quirks)


class State(NamedTuple):
    """What is free. The CPUs are a set of their own, because kubelet can give one CPU to two pods."""

    cpus: int
    stock: NumaStock = ()
    memory_groups: tuple[int, ...] = ()

    def after_taking(self, holding: CpuHolding) -> "State":
        stock = _changed(self.stock, holding.takings, -1)
        return State(self.cpus & ~holding.cpus, stock, self.memory_groups + holding.memory_groups)

    def after_returning(self, holding: CpuHolding, pinnable: int) -> "State":
        groups = list(self.memory_groups)
        for group in holding.memory_groups:
            groups.remove(group)
        return State(self.cpus | holding.cpus & pinnable, _changed(self.stock, holding.takings, 1), tuple(groups))


def _changed(stock: NumaStock, takings: Iterable[Taking], sign: int) -> NumaStock:
    amounts = {resource: list(free) for resource, free in stock}
    for resource, node, amount in takings:
        amounts[resource][node] += sign * amount
    return tuple((resource, tuple(free)) for resource, free in amounts.items())


@dataclass(frozen=True)
class Kubelet:
    """Equal for like nodes, which therefore share their verdicts."""

    policy: Policy
    layout: Layout | None  # None unless CPUs are pinned.
    nodes: int
    distances: Distances | None
    stock: NumaStock

    @classmethod
    def of(cls, policy: Policy, machine: Machine, stock: Mapping[str, Mapping[int, int]]) -> "Kubelet":
        """`stock` has the allocatable amount of each device or kind of memory on each NUMA node."""
        nodes = from_members(numa_ids(machine).union(*stock.values()))
        ids = range(nodes.bit_length())
        return cls(
            policy,
            layout_of(machine.cpus) if policy.static_cpus and machine.cpus else None,
            nodes,
            _distances(machine, nodes) if policy.closest else None,
            tuple((resource, tuple(amounts.get(node, 0) for node in ids)) for resource, amounts in stock.items()),
        )

    @cached_property
    def pinnable(self) -> int:
        return self.layout.cpus & ~self.policy.reserved if self.layout else 0

    @cached_property
    def reserved_cores(self) -> int:
        return rounded_up(self.layout.cores, self.policy.reserved) if self.layout else 0

    @cached_property
    def sockets_by_node(self) -> tuple[int, ...]:
        """As sets of positions, since socket ids can be huge."""
        sockets = dict(enumerate(self.layout.sockets.values())) if self.layout else {}
        return tuple(from_members(touched(sockets, cpus)) for cpus in self._cpus_by_node)

    @cached_property
    def _cpus_by_node(self) -> tuple[int, ...]:
        numa = self.layout.numa if self.layout else {}
        return tuple(numa.get(node, 0) for node in range(self.nodes.bit_length()))

    @property
    def empty(self) -> State:
        return State(self.pinnable, self.stock)

    def count_by_node(self, cpus: int) -> tuple[int, ...]:
        return tuple((cpus & own).bit_count() for own in self._cpus_by_node)

    def free_by_node(self, cpus: int) -> tuple[tuple[int, int], ...]:
        """NUMA id and count, for each node that has CPUs."""
        counts = self.count_by_node(cpus)
        return tuple((node, counts[node]) for node in members(self.nodes) if self._cpus_by_node[node])


def _distances(machine: Machine, nodes: int) -> Distances:
    """Ids can be sparse, so those of no node get no row."""
    ids = range(nodes.bit_length())
    known = {node.id: node.distances for node in machine.numa_nodes} if has_distances(machine) else _guessed(machine)
    return tuple(tuple(known.get(a, {}).get(b, 0) for b in ids) if nodes >> a & 1 else () for a in ids)


def _guessed(machine: Machine) -> dict[int, dict[int, int]]:
    socket = {cpu.numa: cpu.socket for cpu in machine.cpus}
    nodes = numa_ids(machine)
    return {
        a: {b: _SAME_NODE if a == b else _SAME_SOCKET if socket.get(a, -1) == socket.get(b) else _REMOTE for b in nodes}
        for a in nodes
    }
