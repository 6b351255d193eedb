"""Sets of nodes as bitsets. Positions follow the nodes' names, so a set's lowest member wins a tie."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import compress
from typing import TypeVar

from allocator.model.bitset import lowest, members, union
from allocator.model.nodes import Node
from allocator.model.selectors import NodeSelectorTerm, Requirement

NodeSet = int
Key = TypeVar("Key")

_MANY = 100  # From so many members on, reading a set's digits is quicker than taking its bits off one by one.
_DIGITS = bytes.maketrans(b"01", b"\0\1")


def gather(pairs: Iterable[tuple[Key, NodeSet]]) -> dict[Key, NodeSet]:
    """Unites the sets that have equal keys, and drops the empty ones."""
    groups: dict[Key, NodeSet] = {}
    for key, nodes in pairs:
        if nodes:
            groups[key] = groups.get(key, 0) | nodes
    return groups


def leave(groups: dict[Key, NodeSet], key: Key, nodes: NodeSet) -> None:
    """Takes some of a group's nodes out of it."""
    if rest := groups[key] ^ nodes:
        groups[key] = rest
    else:
        del groups[key]


@dataclass(frozen=True, slots=True, eq=False)
class Domains:
    """The nodes that have a label, by its value."""

    nodes: dict[str, NodeSet]
    value_on: dict[str, str]
    labelled: NodeSet

    def count_among(self, nodes: NodeSet) -> int:
        if len(self.nodes) == len(self.value_on):
            return (nodes & self.labelled).bit_count()
        return sum(1 for domain in self.nodes.values() if domain & nodes)

    def matching(self, requirement: Requirement, everything: NodeSet) -> NodeSet:
        if requirement.operator == "In":
            return union(self.nodes.get(value, 0) for value in requirement.values)
        unlabelled = everything & ~self.labelled if requirement.matches({}) else 0
        key = requirement.key
        return unlabelled | union(nodes for value, nodes in self.nodes.items() if requirement.matches({key: value}))


class NodeIndex:
    def __init__(self, nodes: Mapping[str, Node]) -> None:
        self.objects = nodes
        self.names = sorted(nodes)
        self.only: dict[str, NodeSet] = {name: 1 << position for position, name in enumerate(self.names)}
        self.all: NodeSet = (1 << len(self.names)) - 1
        self._by_name = Domains(self.only, {name: name for name in self.names}, self.all)
        self._domains: dict[str, Domains] = {}

    def select(self, names: Iterable[str]) -> NodeSet:
        return union(self.only[name] for name in names)

    def names_in(self, nodes: NodeSet) -> Iterator[str]:
        if nodes.bit_count() < _MANY:
            return map(self.names.__getitem__, members(nodes))
        return compress(self.names, f"{nodes:b}".encode()[::-1].translate(_DIGITS))

    def first(self, nodes: NodeSet) -> str:
        return self.names[lowest(nodes)]

    def domains(self, label: str) -> Domains:
        if label not in self._domains:
            value_on = {name: node.labels[label] for name, node in self.objects.items() if label in node.labels}
            by_value = gather((value, self.only[name]) for name, value in value_on.items())
            self._domains[label] = Domains(by_value, value_on, union(by_value.values()))
        return self._domains[label]

    def labelled(self, labels: Iterable[str]) -> NodeSet:
        """The nodes that have all of these labels."""
        nodes = self.all
        for label in labels:
            nodes &= self.domains(label).labelled
        return nodes

    def matching(self, term: NodeSelectorTerm) -> NodeSet:
        nodes = self.all if term.match_expressions or term.match_fields else 0
        for requirement in term.match_expressions:
            nodes &= self.domains(requirement.key).matching(requirement, self.all)
        for requirement in term.match_fields:
            nodes &= self._by_name.matching(requirement, self.all)
        return nodes
