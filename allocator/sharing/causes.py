"""Why HAMi does not place a pod."""

import math
from collections.abc import Collection

from allocator.model.base import Value
from allocator.model.causes import Cause, Closeness
from allocator.model.wording import counted
from allocator.sharing.fit import Fitting

SHORT = "AllocatedCardsInsufficientRequest"
_CLOSENESS = {  # Every other reason means that the card is occupied.
    **dict.fromkeys(["CardTypeMismatch", "CardUuidMismatch"], Closeness.NO_SUCH_HARDWARE),
    **dict.fromkeys(["CardNotHealth", "CardUnhealthy", "CardCordoned", SHORT], Closeness.TOO_SMALL),
    "ResourceQuotaNotFit": Closeness.BLOCKED,
}


class RequestRefused(Cause, frozen=True, kw_only=True):
    code, outcome = "card_request_refused", "error"

    problem: str

    def sentence(self, node: str) -> str:
        return f"HAMi cannot serve container {self.request}: {self.problem}."


class RefusedCard(Value, frozen=True):
    id: str
    reason: str
    message: str


class CardsRefused(Cause, frozen=True, kw_only=True):
    code = "shared_cards_refused"

    vendor: str
    reasons: tuple[tuple[str, int], ...]  # HAMi's own names and counts.
    total: int = 0  # The cards that the counts are of; 0 where the reason is the node's as a whole.
    rule: str = ""
    cards: tuple[RefusedCard, ...] = ()  # Only once explained, since no two nodes have the same.

    def sentence(self, node: str) -> str:
        wanted = f"Container {self.request} needs {counted(self.wanted, f'{self.vendor} card')}"
        reasons = ", ".join(f"{count}/{self.total} {name}" if self.total else name for name, count in self.reasons)
        more = f"and {len(self.cards) - 4} more" if self.cards[4:] else ""
        details = "; ".join(filter(None, [self.rule, *(card.message for card in self.cards[:4]), more]))
        return f"{wanted} and {node} can give {self.available or 'none'} ({reasons}){details and ': '}{details}."


def refusal(at: Fitting, cards: tuple[RefusedCard, ...] = ()) -> CardsRefused:
    counts = {SHORT: len(at.chosen)} if at.chosen else {}
    for _, check in at.refused:
        counts[check.reason] = counts.get(check.reason, 0) + 1
    return CardsRefused(
        closeness=_closeness(at, counts),
        request=at.ask.container,
        wanted=at.count,
        available=len(at.chosen),
        vendor=at.vendor.name,
        reasons=tuple(sorted((at.reasons or counts).items())),
        total=0 if at.reasons else len(at.cards),
        rule=at.rule,
        cards=cards,
    )


def _closeness(at: Fitting, reasons: Collection[str]) -> Closeness:
    if len(at.passed) >= at.count or "NumaNotFit" in reasons:
        return Closeness.MISALIGNED
    if not reasons or max([card.memory for card in at.cards]) < at.demand.memory:
        return Closeness.TOO_SMALL if at.cards else Closeness.NO_SUCH_HARDWARE
    return max([_CLOSENESS.get(reason, Closeness.OCCUPIED) for reason in reasons])


def explained(at: Fitting) -> CardsRefused:
    """With each card and its numbers, the roomiest first."""
    left = zip(at.quota, ("MiB", "cores"), strict=True)
    quota = " and ".join(f"{max(amount, 0):,} {unit}" for amount, unit in left if amount != math.inf)
    cards = []
    for card, check in sorted(at.refused, key=lambda each: (each[0].used_memory - each[0].memory, each[0].index)):
        memory, cores = max(card.memory - card.used_memory, 0), max(card.cores - card.used_cores, 0)
        detail = check.detail.format(card=card, want=at.vendor.want(card, at), quota=quota, memory=memory, cores=cores)
        cards.append(RefusedCard(card.id, check.reason, f"card {card.index} {detail}"))
    return refusal(at, tuple(cards))
