"""One node's cards, who holds them, and its verdict on a pod."""

from bisect import bisect_left
from collections.abc import Container, Hashable, Iterable, Sequence
from dataclasses import dataclass, field

from allocator.model.cards import MAX_CARDS, Card, CardView, Share
from allocator.model.errors import InputError
from allocator.model.nodes import Node
from allocator.model.pods import Pod
from allocator.model.report import Notice
from allocator.model.resource import Grant
from allocator.readers.hami.pods import held_shares
from allocator.sharing.causes import CardsRefused, refusal
from allocator.sharing.fit import Fitting, Need, Request
from allocator.sharing.scores import fullness, keeps_its_order, preferences
from allocator.sharing.vendor import Vendor, vendors


@dataclass(frozen=True, slots=True, kw_only=True)
class CardGrant(Grant):
    shares: list[Share]
    fits: Sequence[Fitting] = field(default=(), compare=False)  # How they were chosen; none for a running pod.


class NodeCards:
    def __init__(self, node: Node, pods: Iterable[Pod]) -> None:
        self.node = node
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
        self._models = {card.model for card, _ in self.registered.values()}
        self._has_mig = any(card.mode == "mig" for card, _ in self.registered.values())
        for pod in pods:
            try:
                self.grants[pod.key] = pod, CardGrant(shares=held_shares(pod, vendors()))
            except InputError as error:
                self._note(pod, f"What {pod.key} holds cannot be read, and is not counted", error)
        self.cards: dict[str, Card] = {}
        self.recount(self.registered)

    def _note(self, owner: Node | Pod, effect: str, error: InputError) -> None:
        self.problems.append((owner, Notice("malformed_annotation", f"{effect}: {error}.")))

    def recount(self, changed: Container[str]) -> None:
        """Work these cards out again from the grants, and forget all that followed from them."""
        cards = {card.id: card for card, _ in self.registered.values() if card.id in changed}
        for pod, grant in self.grants.values():
            for card_id in {share.card for share in grant.shares if share.card in cards}:
                cards[card_id] = cards[card_id].held_by(pod, [each for each in grant.shares if each.card == card_id])
        self.cards |= cards
        every = self.cards.values()
        used = sum(c.used_slots for c in every), sum(c.used_cores for c in every), sum(c.used_memory for c in every)
        totals = sum(c.slots for c in every), sum(c.cores for c in every), sum(c.memory for c in every)
        self.score = fullness(used, totals)
        self._free = sorted([card.free_memory for card in every], reverse=True)
        self._orders: dict[Hashable, list[Card]] = {}
        self._is_steady: bool | None = None
        self._ranks: dict[Hashable, float] = {}
        self._refusals: dict[Hashable, CardsRefused] = {}

    def most_free(self, count: int = 1) -> int:
        """The most memory that each of that many shares could have. A MIG card can serve them all."""
        place = 0 if self._has_mig else count - 1
        return self._free[place] if place < len(self._free) else -1

    def best_first(self, request: Request) -> list[Card]:
        weights = request.policy.weights
        is_counted_in = request.vendor.name in self._models  # See Request.score.
        if is_counted_in and self._is_steady is None:
            self._is_steady = keeps_its_order(self.cards.values())
        demand = request.demand if is_counted_in and not (self._is_steady and weights == (1, 1, 1)) else None
        key = request.vendor, preferences(request.policy), weights, demand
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

    def verdict(self, need: Need) -> CardGrant | CardsRefused:
        key = self._hopeless_kind(need[0])
        if key in self._refusals:
            return self._refusals[key]
        if isinstance(found := self.fit(need), CardGrant):
            return found
        return self._refusals.setdefault(key, refusal(found)) if key else refusal(found)

    def _hopeless_kind(self, request: Request) -> Hashable | None:
        """Equal for requests that get the same refusal, since they are for more than any card or the quota has left."""
        demand = request.demand
        over_quota = request.quota and request.quota.is_exceeded_by(demand.memory, min(demand.cores, 100))
        if request.vendor.memory_comes_first and (over_quota or demand.memory > self.most_free()):
            return request.outline, over_quota, bisect_left(self._sizes, demand.memory)
        return None

    def fit(self, need: Need) -> CardGrant | Fitting:
        """A grant, or the fitting that failed. Containers are fitted in order, and no choice is revisited."""
        fits: list[Fitting] = []
        for request in need:
            peers = [fit for fit in fits if fit.vendor is request.vendor and fit.request.init == request.init]
            adds_up = peers and not request.init
            cards = request.best_first(peers[-1].cards_left()) if adds_up else self.best_first(request)
            fit = Fitting(request, self.node, cards, [share for peer in peers for share in peer.shares])
            if not fit.run():
                if not self.cards:
                    fit.fail("node unregistered", self.problems[0][1].message.rstrip(".") if self.problems else "")
                return fit
            fits.append(fit)
        before, used_vendors = list(self.cards.values()), {fit.vendor for fit in fits}
        bonus = sum(vendor.bonus([fit for fit in fits if fit.vendor is vendor], before) for vendor in used_vendors)
        shares = [share for fit in fits for share in fit.shares]
        return CardGrant(rank=need[0].policy.node_sign * (self.score + bonus), shares=shares, fits=fits)

    def view(self, card_id: str) -> CardView:
        return self.registered[card_id][1].view(self.cards[card_id], self.node)
