"""The one fit loop: walk a node's cards, best first, through named checks."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from operator import itemgetter
from typing import TYPE_CHECKING

from msgspec import Struct

from allocator.model.cards import Card, Share
from allocator.model.nodes import Node
from allocator.readers.hami.policy import Policy
from allocator.sharing.quota import Quota
from allocator.sharing.scores import fullness, measures, preferences

if TYPE_CHECKING:
    from allocator.sharing.vendor import Vendor


class Check(Struct, frozen=True):
    reason: str  # HAMi's name for the refusal.
    detail: str  # Follows the card's name. A format of `card`, `want` and `quota`.
    refuses: Callable[[Card, "Fitting"], object]
    concerns: Callable[["Request"], object] = bool  # Other requests skip the check.


class Demand(Struct, frozen=True):
    """A number of cards, and what is wanted of each. Memory in MiB beats a percentage."""

    count: int
    memory: int = 0
    cores: int = 0
    percent: int = 0


class Request(Struct, frozen=True, dict=True):
    """What one container asks of one vendor."""

    container: str
    init: bool
    vendor: "Vendor"
    demand: Demand
    policy: Policy
    quota: Quota | None

    @cached_property
    def outline(self) -> tuple[object, ...]:
        """The request without its amounts. A node's bonus range and remembered refusals depend on no more."""
        return self.container, self.vendor, self.policy, self.demand.count, self.demand.cores == 100

    @cached_property
    def checks(self) -> list[Check]:
        return [check for check in self.vendor.checks if check.concerns(self)]

    def score(self, card: Card) -> float:
        slots, cores, memory = card.used_slots, card.used_cores, card.used_memory
        if card.model == self.vendor.name:  # Only then does HAMi count the request in.
            slots, cores = slots + 1, cores + self.demand.cores
            memory += int(card.memory * self.demand.percent / 100) if self.demand.percent else self.demand.memory
        return fullness((slots, cores, memory), (card.slots, card.cores, card.memory), self.policy.weights)

    def best_first(self, cards: Iterable[Card]) -> list[Card]:
        preferred = itemgetter(*preferences(self.policy))
        return sorted(filter(self.vendor.owns, cards), key=lambda card: preferred(measures(card, self.score(card))))


Need = tuple[Request, ...]


class Fitting:
    """The fitting of one container on one node."""

    want: Share  # Of the card being checked.
    chosen: Sequence[Card] = ()
    rule = ""  # Words for a rule that picked the cards, or ruled them out together.
    reasons: dict[str, int] | None = None  # Where a failure is not reported as the refusals counted.

    def __init__(self, request: Request, node: Node, cards: list[Card], earlier: list[Share]) -> None:
        self.request, self.node = request, node
        self.cards = self.candidates = cards  # Best first. A vendor may have the checks see other `candidates`.
        self.earlier = earlier  # What earlier containers got. Init and app containers do not see each other.
        self.vendor, self.policy, self.demand = request.vendor, request.policy, request.demand
        self.count = request.demand.count
        self.passed: list[Card] = []
        self.refused: list[tuple[Card, Check]] = []
        self.shares: list[Share] = []

    def run(self) -> bool:
        """Whether the container gets all its cards. If so, `shares` has what it gets of each."""
        if len(self.cards) < self.count and not any(self.vendor.repeats(card, self) for card in self.cards):
            self.fail("NodeInsufficientDevice", f"it has {len(self.cards) or 'none'} in all")
        else:
            self.chosen = self.vendor.choose(self)
        if len(self.chosen) < self.count:
            return False
        for card in self.chosen:
            self.shares.append(self.vendor.take(card, self))
        return True

    def walk(self, enough: int = 0, checks: Sequence[Check] = ()) -> list[Card]:
        """The cards that pass every check, stopping once there are enough."""
        checks = [check for check in checks if check.concerns(self.request)] if checks else self.request.checks
        for card in self.candidates:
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
        """No cards, for a reason that is the node's as a whole."""
        self.reasons, self.rule = {reason: 1}, rule
        return []

    def cards_left(self) -> Iterable[Card]:
        """The cards as the pod's next container finds them."""
        left = {card.id: card for card in self.cards}
        for share in self.shares:
            charge = share if self.vendor.charges_amounts else Share(share.card, 0, 0)
            left[share.card] = left[share.card].plus(charge, share.info)
        return left.values()
