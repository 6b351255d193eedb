"""A bound on the shares of one size that a node has room for, which a group's early test counts."""

from collections.abc import Callable

from allocator.model.cards import Card
from allocator.model.stock import UNLIMITED
from allocator.sharing.checks import IDLE, MEMORY, SLOTS
from allocator.sharing.node import NodeCards
from allocator.sharing.vendor import Vendor


class ShareStock:
    def __init__(self, on: Callable[[str], NodeCards], vendor: Vendor, memory: int, percent: int) -> None:
        self.name = f"{vendor.name} cards"
        self._on, self._vendor, self._memory, self._percent = on, vendor, memory, percent

    def glance(self, node: str) -> tuple[int, int]:
        state = self._on(node)
        idle = [card for card, _ in state.registered.values() if self._vendor.owns(card)]
        return sum(map(self._room, idle)), sum(self._room(state.cards[card.id]) for card in idle)

    def free(self, node: str) -> int:
        return self.glance(node)[1]

    def _room(self, card: Card) -> int:
        checks, memory = self._vendor.checks, self._memory or card.memory * self._percent // 100
        if card.mode == "mig":  # One pod's instances may all be on it.
            return UNLIMITED
        if IDLE in checks:
            return 0 if card.used_slots else 1
        by_slots = max(card.slots - card.used_slots, 0) if SLOTS in checks else UNLIMITED
        return min(by_slots, card.free_memory // memory) if MEMORY in checks and memory > 0 else by_slots
