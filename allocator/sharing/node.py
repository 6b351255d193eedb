"""One node's cards, who holds them, and its verdict on a pod."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from copy import copy
from dataclasses import dataclass, field
from itertools import pairwise

from allocator.model.errors import InputError
from allocator.model.nodes import Node
from allocator.model.pods import Pod
from allocator.model.report import Notice
from allocator.model.resource import Grant
from allocator.sharing.cards import MAX_CARDS, Card, Share, holdings
from allocator.sharing.causes import CardsRefused, refusal
from allocator.sharing.fit import Ask, Fitting
from allocator.sharing.inventory import CardView
from allocator.sharing.pods import Need, recorded_shares
from allocator.sharing.policy import fullness
from allocator.sharing.vendor import Vendor, vendors

QuotaLeft = Callable[[str, Vendor], tuple[float, float]]
_ROUNDING = 0.001  # Far more than single precision loses of a score.
_SHOWN = "id", "model", "index", "numa", "healthy", "cordoned", "slots", "memory", "cores"


@dataclass(frozen=True, slots=True, kw_only=True)
class CardGrant(Grant):
    shares: list[Share]
    attempts: Sequence[Fitting] = field(default=(), compare=False)  # How they were chosen; none for a running pod.


class NodeCards:
    def __init__(self, node: Node, pods: Iterable[Pod]) -> None:
        self.node, self.name = node, node.name
        self.problems: list[tuple[Node | Pod, Notice]] = []
        self.registered: dict[str, tuple[Card, Vendor]] = {}
        self.grants: dict[str, tuple[Pod, CardGrant]] = {}
        for vendor in dict.fromkeys(vendors().values()):
            try:
                if len(cards := vendor.cards(node)) > MAX_CARDS:
                    raise InputError(f"there are more cards than the limit of {MAX_CARDS}")
                self.registered |= {card.id: (card, vendor) for card in cards}
            except InputError as error:
                self._note(node, f"The {vendor.name} cards of {node.name} cannot be read", error)
        self._sizes = sorted(card.memory for card, _ in self.registered.values())
        for pod in pods:
            try:
                self.grants[pod.key] = pod, CardGrant(shares=recorded_shares(pod))
            except InputError as error:
                self._note(pod, f"What {pod.key} holds cannot be read, and is not counted", error)
        self.settle()

    def _note(self, owner: Node | Pod, effect: str, error: InputError) -> None:
        self.problems.append((owner, Notice("malformed_annotation", f"{effect}: {error}.")))

    def settle(self) -> None:
        """Work out all that follows from the grants."""
        self.cards = {card.id: copy(card) for card, _ in self.registered.values()}
        self.spent: Counter[tuple[str, Vendor, str]] = Counter()
        self._orders: dict[object, list[Card]] = {}
        for key, (pod, grant) in self.grants.items():
            shares = [share for share in grant.shares if share.card in self.cards]
            for card_id, held in holdings(key, shares).items():
                card, vendor = self.cards[card_id], self.registered[card_id][1]
                card.add(held)
                card.holders += ((pod, held),)
                card.healthy &= bool(held.instances) == (card.mode == "mig")  # HAMi shuns a card in doubt.
                self.spent[pod.namespace, vendor, "memory"] += held.memory
                self.spent[pod.namespace, vendor, "cores"] += held.cores
            for share in shares:
                if share.info:
                    self.cards[share.card].info = {**self.cards[share.card].info, **share.info}
        rows = [(c.used_slots, c.used_cores, c.used_memory, c.slots, c.cores, c.memory) for c in self.cards.values()]
        sums = tuple(map(sum, zip(*rows, strict=True)))
        self.score = fullness(sums[:3], sums[3:]) if rows else 0
        self.most_free = max((card.memory - card.used_memory for card in self.cards.values()), default=0)
        self._too_full: dict[object, CardsRefused] = {}
        kinds = {(card.model, *row[3:]) for card, row in zip(self.cards.values(), rows, strict=True)}
        self._models = {model for model, *_ in kinds}
        scores = sorted(fullness(row[:3], row[3:]) for row in set(rows))
        # The same request adds the same to like cards, so only rounding could reorder them.
        self._is_steady = len(kinds) == 1 and all(high - low > _ROUNDING for low, high in pairwise(scores))

    def best_first(self, ask: Ask) -> list[Card]:
        is_swayed = ask.vendor.name in self._models and not (self._is_steady and ask.policy.weights == (1, 1, 1))
        key = ask.vendor, ask.policy.order, ask.policy.weights, is_swayed and ask.demand
        if key not in self._orders:  # Between equals, HAMi tries the last registered first.
            self._orders[key] = ask.best_first(reversed(self.cards.values()))
        return self._orders[key]

    def verdict(self, need: Need, quota_left: QuotaLeft) -> CardGrant | CardsRefused:
        """Most refusals are for memory that no card has free, and then the very amount makes no difference."""
        ask, key = need[0], None
        if ask.demand.memory > self.most_free and ask.vendor.memory_comes_first and not ask.policy.quota_namespace:
            key = ask.container, ask.vendor, ask.policy, ask.demand.count, bisect_left(self._sizes, ask.demand.memory)
            if known := self._too_full.get(key):
                return known
        if isinstance(found := self.fit(need, quota_left), CardGrant):
            return found
        return self._too_full.setdefault(key, refusal(found)) if key else refusal(found)

    def fit(self, need: Need, quota_left: QuotaLeft) -> CardGrant | Fitting:
        """A grant, or the attempt that failed. Containers are fitted in order, and no choice is revisited."""
        done: list[Fitting] = []
        left: dict[Vendor, list[Card]] = {}  # As the last app container left them, in its order.
        for ask in need:
            cards = ask.best_first(left[ask.vendor]) if ask.vendor in left else self.best_first(ask)
            at = Fitting(ask, self.node, cards)
            if done:
                at.earlier = [s for old in done if old.vendor is ask.vendor for s in old.shares if s.init == ask.init]
            if ask.policy.quota_namespace:
                at.quota = quota_left(ask.policy.quota_namespace, ask.vendor)
            if not at.run():
                if not self.cards:
                    at.fail("node unregistered", self.problems[0][1].message[:-1] if self.problems else "")
                return at
            done.append(at)
            after = at.take(cards)
            if not ask.init:
                left[ask.vendor] = after
        score = self.score + sum(
            vendor.bonus([at for at in done if at.vendor is vendor], list(self.cards.values()))
            for vendor in {ask.vendor for ask in need}
        )
        rank = -score if need[0].policy.for_nodes == "spread" else score
        return CardGrant(rank=rank, shares=[share for at in done for share in at.shares], attempts=done)

    def view(self, card_id: str) -> CardView:
        card, vendor = self.cards[card_id], self.registered[card_id][1]
        ends = [place.start + place.size for profile in card.profiles for place in profile.placements]
        view = CardView(
            **{name: getattr(card, name) for name in _SHOWN},
            vendor=vendor.name,
            resource=vendor.resources["count"],
            mig_slots=max(ends, default=0) if card.mode == "mig" else 0,
            holdings=tuple(held for _, held in card.holders),
        )
        return vendor.shown(view, self.node)
