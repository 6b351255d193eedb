"""Kunlunxin: eight cards in two wings of four, given whole or in quarters and halves."""

from itertools import combinations

from msgspec.structs import replace

from allocator.model.cards import Card, Share
from allocator.model.nodes import Node
from allocator.readers.hami.formats import Amounts, filter_keys
from allocator.sharing.checks import HEALTH, ID, IDLE, MEMORY, MUTEX
from allocator.sharing.fit import Check, Demand, Fitting
from allocator.sharing.vendor import Vendor, names

CARD_MEMORY = 98304
_SQUARES = [[0, 1, 4, 5], [2, 3, 6, 7], [0, 2, 4, 6], [1, 3, 5, 7], [0, 3, 4, 7], [1, 2, 5, 6]]
_LINKS = [[one, other] for one, other in combinations(range(8), 2) if one // 4 == other // 4 or other == one + 4]


def _across_wings(usable: list[int], count: int) -> list[int]:
    """The indexes of a pair that faces across, or of a square. Of six cards, a square should leave a linked pair."""
    if count == 2:
        return next(([index, index ^ 4] for index in usable if index ^ 4 in usable), [])
    squares = [square for square in _SQUARES if set(square) <= set(usable)]
    if count != 4 or not squares:
        return []
    leaving_a_link = (square for square in squares if sorted(set(usable) - set(square)) in _LINKS)
    return next(leaving_a_link, squares[-1]) if len(usable) == 6 else squares[0]


class Winged(Vendor):
    id_filters = filter_keys("baidu.com"), filter_keys("hami.io", "xpu-uuid", "no-use")
    linked_sets = [*_LINKS, *_SQUARES, [0, 1, 2, 3], [4, 5, 6, 7], [*range(8)]]

    def choose(self, fit: Fitting) -> list[Card]:
        passed = fit.walk()
        fit.rule = "1, 2 or 4 cards come from the fullest wing that has them or are linked across, and 8 are both wings"
        if in_use := sum(check is MUTEX for _, check in fit.refused):
            fit.reasons = {MUTEX.reason: in_use}
        else:
            left_out = sum(bool(ID.refuses(card, fit)) for card in fit.cards)
            fit.reasons = {ID.reason: left_out} if left_out else {"NumaNotFit": 1}
        ranked = fit.cards[::-1]  # HAMi takes the wings from places in its sorted list, not from indexes.
        wings = [[card for card in half if card in passed] for half in (ranked[:4], ranked[4:8])]
        usable = {card.index: card for wing in wings for card in wing}
        if fit.count not in (1, 2, 4):
            return [usable[index] for index in sorted(usable)] if fit.count == len(usable) == 8 else []
        sizes = (1, 3, 2, 4) if fit.count == 1 else range(fit.count, 5)  # Of a wing's usable cards, the best first.
        within = next((wing[: fit.count] for size in sizes for wing in wings if len(wing) == size), None)
        return within or [usable[index] for index in _across_wings(list(usable), fit.count)]


def _raggedness(indexes: set[int]) -> int:
    left = sum(index < 4 for index in indexes)
    return sum({4: 0, 1: 2}.get(size, 1) for size in (left, len(indexes) - left)) if indexes else 1


class Kunlun(Winged):
    name = "kunlun"
    resources = names("kunlunxin.com", count="xpu")
    allocated = "hami.io/kunlun-allocated"
    template = Card("kunlun", name, slots=100, memory=CARD_MEMORY, cores=100)
    checks = HEALTH, IDLE, ID
    charges_amounts = False

    def cards(self, node: Node) -> list[Card]:
        cards = super().cards(node)
        return [replace(card, numa=int(card.index >= len(cards) // 2)) for card in cards]

    def take(self, card: Card, fit: Fitting) -> Share:
        return replace(self.want(card, fit), cores=card.cores)

    def bonus(self, fits: list[Fitting], before: list[Card]) -> float:
        taken = {card.index for fit in fits for card in fit.chosen}
        busy = {card.index for card in before if card.used_slots}
        return {-1: 3000, 0: 2000, 2: 0}.get(_raggedness(taken) - _raggedness(busy), 1000)


SAME_SIZE = Check(
    "CardSplitMismatch",
    "is already split into parts of another size than {want.memory:,} MiB",
    lambda card, fit: card.used_slots and card.used_memory // card.used_slots != fit.want.memory,
)


class Xpu(Winged):
    name = "XPU"
    resources = names("kunlunxin.com", count="vxpu", memory="vxpu-memory")
    register = "hami.io/node-register-xpu"
    checks = HEALTH, MEMORY, SAME_SIZE, MUTEX, ID
    memory_comes_first = True

    def demand(self, amounts: Amounts) -> Demand:
        parts = next((parts for parts in (4, 2) if amounts.get("memory", CARD_MEMORY) <= CARD_MEMORY // parts), 1)
        return Demand(amounts.get("count", 0), CARD_MEMORY // parts, 100 // parts)


VENDORS = [Kunlun(), Xpu()]
