"""The one fit loop: walk a node's cards, best first, through named checks."""

from collections.abc import Callable, Iterable, Sequence
from copy import copy
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from msgspec import Struct

from allocator.model.cards import Card, Share
from allocator.model.nodes import Node
from allocator.sharing.policy import Policy, fullness
from allocator.sharing.quota import Quota

if TYPE_CHECKING:
    from allocator.sharing.vendor import Vendor


class Check(NamedTuple):
    reason: str  # HAMi's name for the refusal.
    detail: str  # Follows the card's name. A format of `card`, `want`, and the `memory`, `cores` and `quota` left.
    refuses: Callable[[Card, "Fitting"], object]
    applies: Callable[["Vendor", Policy], object] = lambda *_: True


class Demand(Struct, frozen=True):
    """A number of cards, and what is wanted of each. Memory in MiB beats a percentage."""

    count: int
    memory: int = 0
    cores: int = 0
    percent: int = 0

    @property
    def outline(self) -> tuple[int, bool]:
        """All that a remembered refusal or bonus range may depend on."""
        return self.count, self.cores == 100


class Request(Struct, frozen=True):
    """What one container asks of one vendor."""

    container: str
    init: bool
    vendor: "Vendor"
    demand: Demand
    policy: Policy

    def score(self, card: Card) -> float:
        used, demand = card.used, self.demand
        if card.model == self.vendor.name:  # Only then does HAMi count the request in.
            memory = int(card.memory * demand.percent / 100) if demand.percent else demand.memory
            used = card.used_slots + 1, card.used_cores + demand.cores, card.used_memory + memory
        return fullness(used, card.totals, self.policy.weights)

    def sort_key(self, card: Card) -> list[float]:
        score = self.score(card)
        return [preference.key(card, score) for preference in self.policy.order]

    def best_first(self, cards: Iterable[Card]) -> list[Card]:
        return sorted(filter(self.vendor.owns, cards), key=self.sort_key)


@lru_cache(maxsize=1024)
def _applying_checks(vendor: "Vendor", policy: Policy) -> list[Check]:
    return [check for check in vendor.checks if check.applies(vendor, policy)]


class Fitting:
    """The fitting of one container on one node."""

    earlier: Sequence[Share] = ()  # What earlier containers got. Init and app containers do not see each other.
    want: Share  # Of the card being checked.
    chosen: Sequence[Card] = ()
    rule = ""  # Words for a rule that picked the cards, or ruled them out together.
    reasons: dict[str, int] | None = None  # Where a failure is not reported as the refusals counted.

    def __init__(self, request: Request, node: Node, cards: list[Card], quota: Quota) -> None:
        self.request, self.node, self.cards, self.quota = request, node, cards, quota
        self.vendor, self.policy, self.demand = request.vendor, request.policy, request.demand
        self.count = request.demand.count
        self.passed: list[Card] = []
        self.refused: list[tuple[Card, Check]] = []
        self.shares: list[Share] = []

    def run(self) -> bool:
        """Whether the container gets all its cards."""
        if len(self.cards) < self.count and not any(self.vendor.repeats(card, self) for card in self.cards):
            self.fail("NodeInsufficientDevice", f"it has {len(self.cards) or 'none'} in all")
        else:
            self.chosen = self.vendor.choose(self)
        return len(self.chosen) == self.count

    def walk(self, enough: int = 0, checks: Sequence[Check] = ()) -> list[Card]:
        """The cards that pass every check, stopping once there are enough."""
        checks = checks or _applying_checks(self.vendor, self.policy)
        for card in self.cards:
            self.want = self.vendor.want(card, self)
            while self._passes(card, checks):
                self.passed.append(card)
                if len(self.passed) == enough:
                    return self.passed
                if not self.vendor.repeats(card, self):
                    break
        return self.passed

    def _passes(self, card: Card, checks: Sequence[Check]) -> bool:
        for check in checks:
            if check.refuses(card, self):
                self.refused.append((card, check))
                return False
        return True

    def fail(self, reason: str, rule: str) -> list[Card]:
        self.reasons, self.rule = {reason: 1}, rule
        return []

    def take(self, cards: list[Card]) -> list[Card]:
        """Record the shares, and return the cards as the next container finds them."""
        left = {card.id: card for card in cards}
        for chosen in self.chosen:
            card = left[chosen.id] = copy(left[chosen.id])
            share = self.vendor.take(card, self)
            self.shares.append(share)
            card.add(share if self.vendor.charges_amounts else Share(card.id, 0, 0))
            if share.info:
                card.info = {**card.info, **share.info}
        return list(left.values())
