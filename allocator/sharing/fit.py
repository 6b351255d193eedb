"""The one fit loop: score a node's cards, walk them best first through the checks, and choose."""

from collections.abc import Callable, Sequence
from functools import lru_cache

from msgspec.structs import replace

from allocator.model.causes import Closeness
from allocator.model.nodes import Node
from allocator.sharing.attempt import Ask, Attempt, CardGrant, Check, Demand, Need
from allocator.sharing.cards import Card, Share
from allocator.sharing.causes import CardCause, CardsRefused, TooFewCards
from allocator.sharing.policy import Policy, fullness
from allocator.sharing.vendor import Vendor

Quota = Callable[[str, Vendor], tuple[float, float]]


class RefusalError(Exception):
    """Lets a vendor's step end the fit with a cause of its own."""

    def __init__(self, cause: CardCause) -> None:
        self.cause = cause


class NodeCards:
    """A node's cards at one moment, and what follows from them whatever the pod."""

    def __init__(self, node: Node, cards: Sequence[Card]) -> None:
        self.node = node
        self.cards = cards[::-1]  # Between equals, HAMi tries the last registered first.
        self.models = {card.model for card in cards}
        sums = [sum(column) for column in zip(*map(_amounts, cards), strict=True)] or [0] * 6
        self.score = fullness(tuple(sums[:3]), tuple(sums[3:]))
        self._orders: dict[object, list[Card]] = {}

    def best_first(self, ask: Ask, policy: Policy) -> list[Card]:
        if ask.vendor.name in self.models:  # The scores then depend on the request.
            return _sorted(self.cards, ask, policy)
        key = ask.vendor, policy.keys, policy.weights
        if key not in self._orders:
            self._orders[key] = _sorted(self.cards, ask, policy)
        return self._orders[key]


def _amounts(card: Card) -> tuple[int, ...]:
    return card.used_slots, card.used_cores, card.used_memory, card.slots, card.cores, card.memory


def card_score(card: Card, ask: Ask, policy: Policy) -> float:
    used = card.used_slots, card.used_cores, card.used_memory
    if ask.vendor.name == card.model:  # Only then does HAMi count the request in.
        demand = ask.demand
        memory = int(card.memory * demand.percent / 100) if demand.percent else demand.memory
        used = used[0] + 1, used[1] + demand.cores, used[2] + memory
    return fullness(used, (card.slots, card.cores, card.memory), policy.weights)


def _sorted(cards: Sequence[Card], ask: Ask, policy: Policy) -> list[Card]:
    word = ask.vendor.name.lower()
    own = [card for card in cards if word in card.model.lower()]
    return sorted(own, key=lambda card: policy.place(card, card_score(card, ask, policy)))


@lru_cache(maxsize=1024)
def checks_of(vendor: Vendor, demand: Demand, policy: Policy) -> tuple[Check, ...]:
    return vendor.checks_for(demand, policy)


def walk(attempt: Attempt, *, to_the_end: bool) -> None:
    vendor, policy = attempt.ask.vendor, attempt.policy
    checks = [(check, check.refuses) for check in checks_of(vendor, attempt.demand, policy)]
    for card in attempt.cards:
        want = vendor.want(card, attempt)
        while True:
            for check, refuses in checks:
                if refuses(card, want, attempt):
                    attempt.refused.append((card, check))
                    break
            else:
                attempt.passed.append(card)
                if not to_the_end and len(attempt.passed) == attempt.demand.count:
                    return
                if vendor.repeats(card, policy):
                    continue
            break


def _fit_container(attempt: Attempt) -> CardCause | None:
    ask, vendor, count = attempt.ask, attempt.ask.vendor, attempt.demand.count
    total = len(attempt.cards)
    if total < count and not any(vendor.repeats(card, attempt.policy) for card in attempt.cards):
        closeness = Closeness.TOO_SMALL if total else Closeness.NO_SUCH_HARDWARE
        return TooFewCards(
            closeness=closeness, request=ask.container, vendor=vendor.name, wanted=count, available=total
        )
    if vendor.prepare(attempt):
        walk(attempt, to_the_end=vendor.collects(attempt))
        attempt.chosen = vendor.choose(attempt)
        if len(attempt.chosen) == count:
            return None
        reasons, closeness = vendor.reasons(attempt), _closeness(attempt)
    else:
        reasons, closeness = {"ModeNotFit": 1}, Closeness.TOO_SMALL
    return CardsRefused(
        closeness=closeness,
        request=ask.container,
        wanted=count,
        available=len(attempt.chosen),
        vendor=vendor.name,
        total=total,
        rule=attempt.rule,
        reasons=tuple(sorted(reasons.items())),
    )


def _closeness(attempt: Attempt) -> Closeness:
    if len(attempt.passed) >= attempt.demand.count:
        return Closeness.MISALIGNED
    if all(card.memory < attempt.demand.memory for card in attempt.cards):
        return Closeness.TOO_SMALL
    return max([check.closeness for _, check in attempt.refused], default=Closeness.TOO_SMALL)


def fit(need: Need, state: NodeCards, quota: Quota, attempts: list[Attempt]) -> CardGrant | CardCause:
    """Containers are fitted in order, each adding to `attempts`, and no choice is revisited."""
    left: dict[Vendor, list[Card]] = {}  # The cards as the last app container left them, in its order.
    for ask in need.asks:
        vendor = ask.vendor
        cards = _sorted(left[vendor], ask, need.policy) if vendor in left else state.best_first(ask, need.policy)
        earlier = [
            s for done in attempts if (done.ask.vendor, done.ask.init) == (vendor, ask.init) for s in done.shares
        ]
        allowance = quota(need.namespace, vendor) if need.namespace else None
        attempts.append(attempt := Attempt(ask, ask.demand, need.policy, state.node, cards, earlier, allowance))
        try:
            cause = _fit_container(attempt)
        except RefusalError as error:
            cause = error.cause
        if cause:
            return cause
        charged = _charge(attempt, cards)
        if not ask.init:
            left[vendor] = charged
    score = state.score + sum(
        vendor.bonus([attempt for attempt in attempts if attempt.ask.vendor is vendor], state.cards)
        for vendor in {ask.vendor for ask in need.asks}
        if vendor.has_bonus(need.policy)
    )
    shares = tuple(share for attempt in attempts for share in attempt.shares)
    return CardGrant(rank=-score if need.policy.for_nodes == "spread" else score, shares=shares, attempts=attempts)


def _charge(attempt: Attempt, cards: Sequence[Card]) -> list[Card]:
    vendor = attempt.ask.vendor
    by_id = {card.id: card for card in cards}
    for chosen in attempt.chosen:
        share = vendor.take(by_id[chosen.id], attempt)
        by_id[chosen.id] = with_settings(vendor.charge(by_id[chosen.id], share), share)
        attempt.shares.append(share)
    return list(by_id.values())


def with_settings(card: Card, share: Share) -> Card:
    return replace(card, info={**card.info, **share.sets}) if share.sets else card
