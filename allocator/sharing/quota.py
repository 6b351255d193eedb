"""What a namespace's ResourceQuotas leave of one vendor's card memory and cores."""

import math
from collections.abc import Callable, Iterable

from allocator.model.cards import Card


class Quota:
    def __init__(self, namespace: str, covers: Callable[[Card], bool], memory: float, cores: float) -> None:
        self.namespace, self._covers, self.memory, self.cores = namespace, covers, memory, cores
        self._spent: dict[str, tuple[int, int]] = {}  # By node.
        self._most_memory_asked = self._most_cores_asked = 0

    def __str__(self) -> str:
        left = (self.memory, "MiB"), (self.cores, "cores")
        return " and ".join(f"{max(amount, 0):,} {unit}" for amount, unit in left if amount != math.inf)

    def is_exceeded_by(self, memory: int, cores: int) -> bool:
        self._most_memory_asked = max(self._most_memory_asked, memory)
        self._most_cores_asked = max(self._most_cores_asked, cores)
        return memory > self.memory or cores > self.cores

    def recount(self, node: str, cards: Iterable[Card]) -> bool:
        """Charge what the namespace now holds of a node's cards. Returns whether an earlier answer could change."""
        was_tight = self.is_exceeded_by(self._most_memory_asked, self._most_cores_asked)
        holders = (holder for card in cards if self._covers(card) for holder in card.holders)
        parts = [held for pod, held in holders if pod.namespace == self.namespace]
        old_memory, old_cores = self._spent.get(node, (0, 0))
        memory, cores = self._spent[node] = sum(held.memory for held in parts), sum(held.cores for held in parts)
        self.memory -= memory - old_memory
        self.cores -= cores - old_cores
        return was_tight or self.is_exceeded_by(self._most_memory_asked, self._most_cores_asked)
