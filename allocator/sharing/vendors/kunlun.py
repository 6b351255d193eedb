"""Kunlunxin: eight cards in two wings of four, given whole or in quarters and halves."""

from collections.abc import Iterator, Sequence
from itertools import combinations, starmap

from msgspec.structs import replace

from allocator.model.nodes import Node
from allocator.model.report import Notice
from allocator.sharing.attempt import Amounts, Attempt, Check, Demand
from allocator.sharing.cards import Card, Share
from allocator.sharing.checks import (
    HEALTH,
    ID,
    IDLE,
    MEMORY,
    MUTEX,
    id_excluded,
)
from allocator.sharing.policy import Policy
from allocator.sharing.vendor import (
    Vendor,
    capacity,
    filter_keys,
)

CARD_MEMORY = 98304
_SQUARES = (0, 1, 4, 5), (2, 3, 6, 7), (0, 2, 4, 6), (1, 3, 5, 7), (0, 3, 4, 7), (1, 2, 5, 6)
_ID_FILTERS = filter_keys("baidu.com"), filter_keys("hami.io", "xpu-uuid", "no-use")


def _linked(one: int, other: int) -> bool:
    return one // 4 == other // 4 or abs(one - other) == 4


def _across_wings(usable: list[int], count: int) -> Sequence[int]:
    if count == 2:
        return next(((index, index ^ 4) for index in usable if index ^ 4 in usable), ())
    squares = [square for square in _SQUARES if count == 4 and set(square) <= set(usable)]
    if len(usable) == 6:
        return next(
            (square for square in squares if _linked(*set(usable) - set(square))), squares[-1] if squares else ()
        )
    return squares[0] if squares else ()


class Winged(Vendor):
    def collects(self, attempt: Attempt) -> bool:
        return True

    def choose(self, attempt: Attempt) -> list[Card]:
        attempt.rule = (
            "1, 2 or 4 cards come from the fullest wing that has them, or are linked across; 8 are both wings"
        )
        count, passed = attempt.demand.count, {card.id for card in attempt.passed}
        ranked = attempt.cards[::-1]  # HAMi takes the wings from places in its sorted list, not from indexes.
        wings = [[card for card in half if card.id in passed] for half in (ranked[:4], ranked[4:8])]
        usable = {card.index: card for wing in wings for card in wing}
        if count not in (1, 2, 4):
            return [usable[index] for index in sorted(usable)] if count == len(usable) == 8 else []
        for size in (1, 3, 2, 4) if count == 1 else range(count, 5):
            for wing in wings:
                if len(wing) == size:
                    return wing[:count]
        return [usable[index] for index in _across_wings(list(usable), count)]

    def reasons(self, attempt: Attempt) -> dict[str, int]:
        if in_use := sum(check is MUTEX for _, check in attempt.refused):
            return {MUTEX.reason: in_use}
        excluded = sum(id_excluded(card, attempt) for card in attempt.cards)
        return {ID.reason: excluded} if excluded else {"NumaNotFit": 1}

    def doubts(self, cards: Sequence[Card]) -> Iterator[Notice]:
        indexes = tuple(sorted(card.index for card in cards))
        if len(indexes) < 8 and indexes not in _SQUARES and not all(starmap(_linked, combinations(indexes, 2))):
            message = f"Cards {', '.join(map(str, indexes))} lie across the two wings without links between them"
            yield Notice("cards_across_wings", f"{message}: HAMi takes wings from its sorted list, not from indexes.")


class Kunlun(Winged):
    def cards(self, node: Node) -> list[Card]:
        cards = self.like_cards(node, "kunlun", capacity(node, self.count), slots=100, memory=CARD_MEMORY, cores=100)
        return [replace(card, numa=int(card.index >= len(cards) // 2)) for card in cards]

    def take(self, card: Card, attempt: Attempt) -> Share:
        return replace(self.want(card, attempt), cores=card.cores)

    def charge(self, card: Card, share: Share) -> Card:
        return card.plus(1)

    def has_bonus(self, policy: Policy) -> bool:
        return True

    def bonus(self, attempts: Sequence[Attempt], before: Sequence[Card]) -> float:
        taken = [card for attempt in attempts for card in attempt.chosen]
        change = _raggedness(taken) - _raggedness([card for card in before if card.used_slots])
        return {-1: 3000, 0: 2000, 2: 0}.get(change, 1000)


def _raggedness(cards: Sequence[Card]) -> int:
    left = sum(card.index < 4 for card in cards)
    return sum({4: 0, 1: 2}.get(size, 1) for size in (left, len(cards) - left)) if cards else 1


SAME_SIZE = Check(
    "CardSplitMismatch",
    lambda card, want, _: card.used_slots and card.used_memory // card.used_slots != want.memory,
    "is already split into parts of another size than {want.memory:,} MiB",
)


class Xpu(Winged):
    def demand(self, amounts: Amounts) -> Demand:
        asked = CARD_MEMORY if amounts.memory is None else amounts.memory
        memory = next((size for size in (CARD_MEMORY // 4, CARD_MEMORY // 2) if asked <= size), CARD_MEMORY)
        return Demand(amounts.count or 0, memory, 100 * memory // CARD_MEMORY)


VENDORS = [
    Kunlun(
        name="kunlun",
        count="kunlunxin.com/xpu",
        allocated="hami.io/kunlun-allocated",
        id_filters=_ID_FILTERS,
        checks=(HEALTH, IDLE, ID),
    ),
    Xpu(
        name="XPU",
        count="kunlunxin.com/vxpu",
        memory="kunlunxin.com/vxpu-memory",
        register="hami.io/node-register-xpu",
        allocated="hami.io/xpu-devices-allocated",
        id_filters=_ID_FILTERS,
        checks=(HEALTH, MEMORY, SAME_SIZE, MUTEX, ID),
    ),
]
