"""The one fit loop: walk a node's cards, best first, through named checks."""

import math
from collections.abc import Callable, Iterable, Sequence
from copy import copy
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from msgspec import Struct

from allocator.model.nodes import Node
from allocator.sharing.cards import Card, Share
from allocator.sharing.policy import SORT_KEYS, Policy, fullness

if TYPE_CHECKING:
    from allocator.sharing.vendor import Vendor


class Check(NamedTuple):
    reason: str
    detail: str  # Follows the card's name. A format of `card`, `want`, and the `memory`, `cores` and `quota` left.
    refuses: Callable[[Card, "Fitting"], object]
    applies: Callable[["Vendor", Policy], object] = lambda *_: True


class Demand(Struct, frozen=True):
    """A number of cards, and what is wanted of each. Memory in MiB beats a percentage."""

    count: int
    memory: int = 0
    cores: int = 0
    percent: int = 0


class Ask(Struct, frozen=True):
    """What one container asks of one vendor."""

    container: str
    init: bool
    vendor: "Vendor"
    demand: Demand
    policy: Policy

    def score(self, card: Card) -> float:
        used, demand = (card.used_slots, card.used_cores, card.used_memory), self.demand
        if card.model == self.vendor.name:  # Only then does HAMi count the request in.
            memory = int(card.memory * demand.percent / 100) if demand.percent else demand.memory
            used = used[0] + 1, used[1] + demand.cores, used[2] + memory
        return fullness(used, (card.slots, card.cores, card.memory), self.policy.weights)

    def place(self, card: Card) -> list[float]:
        score = self.score(card)
        return [SORT_KEYS[key](card, score) for key in self.policy.order]

    def best_first(self, cards: Iterable[Card]) -> list[Card]:
        return sorted(filter(self.vendor.owns, cards), key=self.place)


@lru_cache(maxsize=1024)
def _checks(vendor: "Vendor", policy: Policy) -> list[Check]:
    return [check for check in vendor.checks if check.applies(vendor, policy)]


class Fitting:
    """The fitting of one container on one node."""

    want: Share  # Of the card being checked.
    rule = ""  # Words for a rule that picked the cards, or ruled them out together.
    reasons: dict[str, int] | None = None  # Where a failure is not reported as the refusals counted.
    numa: int | None = None
    quota = math.inf, math.inf  # The memory and cores that the namespace has left.
    chosen: Sequence[Card] = ()
    earlier: Sequence[Share] = ()  # What earlier containers got. Init and app containers do not see each other.

    def __init__(self, ask: Ask, node: Node, cards: list[Card]) -> None:
        self.ask, self.vendor, self.demand, self.policy = ask, ask.vendor, ask.demand, ask.policy
        self.node, self.cards, self.count = node, cards, ask.demand.count
        self.passed: list[Card] = []
        self.refused: list[tuple[Card, Check]] = []
        self.shares: list[Share] = []

    def walk(self, enough: int = 0, checks: Sequence[Check] = ()) -> list[Card]:
        """The cards that pass every check, stopping once there are enough."""
        checks, want = checks or _checks(self.vendor, self.policy), self.vendor.want
        for card in self.cards:
            self.want = want(card, self)
            while True:
                for check in checks:
                    if check.refuses(card, self):
                        self.refused.append((card, check))
                        break
                else:
                    self.passed.append(card)
                    if len(self.passed) == enough:
                        return self.passed
                    if self.vendor.repeats(card, self):
                        continue
                break
        return self.passed

    def fail(self, reason: str, rule: str) -> list[Card]:
        self.reasons, self.rule = {reason: 1}, rule
        return []

    def run(self) -> bool:
        if len(self.cards) < self.count and not any(self.vendor.repeats(card, self) for card in self.cards):
            self.fail("NodeInsufficientDevice", f"it has {len(self.cards) or 'none'} in all")
        else:
            self.chosen = self.vendor.choose(self)
        return len(self.chosen) == self.count

    def take(self, cards: list[Card]) -> list[Card]:
        """Record the shares, and return the cards as the next container finds them."""
        left = {card.id: card for card in cards}
        for chosen in self.chosen:
            card = left[chosen.id] = copy(left[chosen.id])
            self.shares.append(share := self.vendor.take(card, self))
            card.add(share if self.vendor.charges_amounts else Share(card.id, 0, 0))
            if share.info:
                card.info = {**card.info, **share.info}
        return list(left.values())
