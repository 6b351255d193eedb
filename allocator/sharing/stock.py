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
        memory = self._memory or card.memory * self._percent // 100
        rooms = {SLOTS: card.slots - card.used_slots, IDLE: int(not card.used_slots)}
        if memory > 0:
            rooms[MEMORY] = card.free_memory // memory
        bounds = [max(room, 0) for check, room in rooms.items() if check in self._vendor.checks]
        return min(bounds) if bounds and card.mode != "mig" and self._vendor.takes_checked_cards else UNLIMITED
