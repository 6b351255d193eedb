"""What the groups of a run share: the domains of each level, and figures about nodes that last until one changes."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

from allocator.model.levels import Level
from allocator.scheduling.nodes import NodeIndex, NodeSet
from allocator.scheduling.scheduler import Scheduler

T = TypeVar("T")
NODES_ALWAYS_TRIED = 100  # In a larger cluster kube-scheduler too looks at only a sample.


@dataclass(frozen=True, eq=False)
class Domain:
    level: Level
    name: str
    nodes: NodeSet
    index: NodeIndex

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(self.index.names_in(self.nodes))

    def among(self, nodes: NodeSet) -> "Domain":
        shared = self.nodes & nodes
        return self if shared == self.nodes else Domain(self.level, self.name, shared, self.index)

    def __str__(self) -> str:
        noun = self.level.noun
        if not noun:
            return f"flavor {self.name}" if self.name else "the cluster"
        return self.name if self.name.lower().startswith(noun.lower()) else f"{noun} {self.name}"


class ByNode(dict[str, T]):
    """A figure for each node, measured when it is first looked up."""

    def __init__(self, measure: Callable[[str], T]) -> None:
        super().__init__()
        self._measure = measure

    def __missing__(self, node: str) -> T:
        value = self[node] = self._measure(node)
        return value


class Site:
    def __init__(self, scheduler: Scheduler) -> None:
        self.scheduler = scheduler
        self.is_large = scheduler.active.bit_count() > NODES_ALWAYS_TRIED
        self._domains: dict[Hashable, list[Domain]] = {}
        self._figures: dict[Hashable, ByNode[Any]] = {}
        self._moves, self._mark = scheduler.moves, scheduler.mark()

    def domains(self, level: Level, within: NodeSet) -> list[Domain]:
        """By name, which settles ties."""
        key = level.name if level.domains is None else level
        if key not in self._domains:
            index = self.scheduler.nodes
            self._domains[key] = [
                Domain(level, name, nodes, index) for name, nodes in sorted(self._sets(level).items()) if nodes
            ]
        if within == self.scheduler.nodes.all:
            return self._domains[key]
        return [domain.among(within) for domain in self._domains[key] if domain.nodes & within]

    def figures(self, measure: Callable[[str], T]) -> ByNode[T]:
        """`measure` of each node, remembered. Ask again after any change to the scheduler."""
        if self.scheduler.moves != self._moves:
            changed = list(self.scheduler.nodes.names_in(self.scheduler.changed_since(self._mark)))
            self._moves, self._mark = self.scheduler.moves, self.scheduler.mark()
            for figures in self._figures.values():
                for node in changed:
                    figures.pop(node, None)
        if measure not in self._figures:
            self._figures[measure] = ByNode(measure)
        return self._figures[measure]

    def _sets(self, level: Level) -> dict[str, NodeSet]:
        index = self.scheduler.nodes
        if level.domains is not None:
            return {name: index.select(index.only.keys() & nodes) for name, nodes in level.domains.items()}
        return index.domains(level.name).nodes if level.name else {"": index.all}
