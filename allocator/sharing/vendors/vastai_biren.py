"""Vastai and Biren, which give out slots and record no memory or cores. A Vastai device may be one die of a card."""

from collections.abc import Sequence

from msgspec.structs import replace

from allocator.model.nodes import Node
from allocator.sharing.attempt import Attempt
from allocator.sharing.cards import Card, Share
from allocator.sharing.checks import (
    ACCESS,
    HEALTH,
    MUTEX,
)
from allocator.sharing.policy import Policy
from allocator.sharing.vendor import Vendor, filter_keys, largest_group_first, togetherness

CARD = "AIC"


class Slotted(Vendor):
    def cards(self, node: Node) -> list[Card]:
        return [replace(card, cores=100) for card in super().cards(node)]

    def want(self, card: Card, attempt: Attempt) -> Share:
        return replace(super().want(card, attempt), memory=0)


def _is_die(card: Card) -> bool:
    return card.info.get("DeviceStrategy") == "die"


def _other_die_in_use(card: Card, _: Share, attempt: Attempt) -> bool:
    dies = [die for die in attempt.cards if CARD in card.info and die.info.get(CARD) == card.info[CARD]]
    return _is_die(card) and any(die.used_slots for die in dies)


class Vastai(Slotted):
    def collects(self, attempt: Attempt) -> bool:
        return attempt.demand.count > 1 and _is_die(attempt.cards[-1])

    def choose(self, attempt: Attempt) -> list[Card]:
        return largest_group_first(attempt, CARD)

    def has_bonus(self, policy: Policy) -> bool:
        return True

    def bonus(self, attempts: Sequence[Attempt], before: Sequence[Card]) -> float:
        return togetherness(attempts, CARD) if all(_is_die(card) for each in attempts for card in each.chosen) else 0


VENDORS = [
    Vastai(
        name="Vastai",
        count="vastaitech.com/va",
        register="hami.io/node-va-register",
        allocated="hami.io/Vastai-devices-allocated",
        id_filters=(filter_keys("vastaitech.com"),),
        checks=(HEALTH, *ACCESS, MUTEX._replace(refuses=_other_die_in_use, detail="is a die of a card in use")),
    ),
    Slotted(
        name="Biren",
        count="birentech.com/gpu",
        register="hami.io/node-biren-register",
        allocated="hami.io/Biren-devices-allocated",
        id_filters=(filter_keys("birentech.com"),),
        checks=(HEALTH, *ACCESS),
    ),
]
