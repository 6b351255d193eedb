"""One node's cards, who holds them, and its verdict on a pod."""

from bisect import bisect_left
from collections.abc import Callable, Hashable, Iterable, Sequence
from copy import copy
from dataclasses import dataclass, field

from allocator.model.cards import MAX_CARDS, Card, CardView, Share, holdings
from allocator.model.errors import InputError
from allocator.model.nodes import Node
from allocator.model.pods import Pod
from allocator.model.report import Notice
from allocator.model.resource import Grant
from allocator.sharing.causes import CardsRefused, refusal
from allocator.sharing.fit import Fitting, Request
from allocator.sharing.pods import Need, recorded_shares
from allocator.sharing.policy import fullness
from allocator.sharing.quota import Quota
from allocator.sharing.vendor import Vendor, vendors

QuotaOf = Callable[[str, Vendor], Quota]


@dataclass(frozen=True, slots=True, kw_only=True)
class CardGrant(Grant):
    shares: list[Share]
    fits: Sequence[Fitting] = field(default=(), compare=False)  # How they were chosen; none for a running pod.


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
        self._recount()

    def _note(self, owner: Node | Pod, effect: str, error: InputError) -> None:
        self.problems.append((owner, Notice("malformed_annotation", f"{effect}: {error}.")))

    def set_grant(self, pod: Pod, grant: CardGrant | None) -> None:
        if grant:
            self.grants[pod.key] = pod, grant
        else:
            del self.grants[pod.key]
        self._recount()

    def _recount(self) -> None:
        """Work out all that follows from the grants."""
        self.cards = {card.id: copy(card) for card, _ in self.registered.values()}
        self._orders: dict[object, list[Card]] = {}
        self._ranks: dict[Hashable, float] = {}
        self._refusals: dict[object, CardsRefused] = {}
        for pod, grant in self.grants.values():
            self._charge(pod, [share for share in grant.shares if share.card in self.cards])
        sums = [sum(column) for column in zip(*(card.used + card.totals for card in self.cards.values()), strict=True)]
        self.score = fullness(sums[:3], sums[3:]) if sums else 0
        self.most_free = max([0, *(card.free_memory for card in self.cards.values())])

    def _charge(self, pod: Pod, shares: list[Share]) -> None:
        for card_id, held in holdings(pod.key, shares).items():
            card = self.cards[card_id]
            card.add(held)
            card.holders += ((pod, held),)
            card.healthy &= bool(held.instances) == (card.mode == "mig")  # HAMi shuns a card whose mode is in doubt.
        for share in shares:
            if share.info:
                self.cards[share.card].info = {**self.cards[share.card].info, **share.info}

    def spent(self, namespace: str, vendor: Vendor) -> tuple[int, int]:
        """The memory and cores that a namespace's pods hold of a vendor's cards."""
        cards = [card for card in self.cards.values() if self.registered[card.id][1] is vendor]
        parts = [held for card in cards for pod, held in card.holders if pod.namespace == namespace]
        return sum(held.memory for held in parts), sum(held.cores for held in parts)

    def best_first(self, request: Request) -> list[Card]:
        demand_counts = any(card.model == request.vendor.name for card in self.cards.values())
        key = request.vendor, request.policy.order, request.policy.weights, demand_counts and request.demand
        if key not in self._orders:  # Between equals, HAMi tries the last registered first.
            self._orders[key] = request.best_first(reversed(self.cards.values()))
        return self._orders[key]

    def highest_rank(self, need: Need, outline: Hashable) -> float:
        """The most that a grant's rank could be. It is the same for needs of one outline."""
        if outline not in self._ranks:
            sign, bonus = need[0].policy.node_sign, 0.0
            for vendor in {request.vendor for request in need}:
                requests = [request for request in need if request.vendor is vendor]
                least, most = vendor.bonus_range(requests, list(self.cards.values()))
                bonus += most if sign > 0 else least
            self._ranks[outline] = sign * (self.score + bonus)
        return self._ranks[outline]

    def verdict(self, need: Need, quota_of: QuotaOf) -> CardGrant | CardsRefused:
        """Most refusals are for more than any card or the quota has left, and then the very amount does not matter."""
        vendor, demand, policy, key = need[0].vendor, need[0].demand, need[0].policy, None
        namespace = policy.quota_namespace
        over_quota = namespace and quota_of(namespace, vendor).is_exceeded_by(demand.memory, min(demand.cores, 100))
        if vendor.memory_comes_first and (over_quota or demand.memory > self.most_free):
            key = need[0].container, vendor, policy, over_quota, demand.outline, bisect_left(self._sizes, demand.memory)
            if known := self._refusals.get(key):
                return known
        if isinstance(found := self.fit(need, quota_of), CardGrant):
            return found
        return self._refusals.setdefault(key, refusal(found)) if key else refusal(found)

    def fit(self, need: Need, quota_of: QuotaOf) -> CardGrant | Fitting:
        """A grant, or the fitting that failed. Containers are fitted in order, and no choice is revisited."""
        fits: list[Fitting] = []
        left: dict[Vendor, list[Card]] = {}  # As the last app container left them, in its order.
        for request in need:
            vendor = request.vendor
            cards = request.best_first(left[vendor]) if vendor in left else self.best_first(request)
            fit = Fitting(request, self.node, cards, quota_of(request.policy.quota_namespace, vendor))
            fit.earlier = [s for old in fits if old.vendor is vendor for s in old.shares if s.init == request.init]
            if not fit.run():
                if not self.cards:
                    fit.fail("node unregistered", self.problems[0][1].message.rstrip(".") if self.problems else "")
                return fit
            fits.append(fit)
            after = fit.take(cards)
            if not request.init:
                left[vendor] = after
        before, used_vendors = list(self.cards.values()), {fit.vendor for fit in fits}
        bonus = sum(vendor.bonus([fit for fit in fits if fit.vendor is vendor], before) for vendor in used_vendors)
        shares = [share for fit in fits for share in fit.shares]
        return CardGrant(rank=need[0].policy.node_sign * (self.score + bonus), shares=shares, fits=fits)

    def view(self, card_id: str) -> CardView:
        return self.registered[card_id][1].view(self.cards[card_id], self.node)
