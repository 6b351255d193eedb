"""Why HAMi does not place a pod."""

from allocator.model.base import Value
from allocator.model.causes import Cause, Closeness
from allocator.model.wording import counted
from allocator.sharing.fit import Fitting

SHORT = "AllocatedCardsInsufficientRequest"
_CLOSENESS = {  # Every other reason means that the card is occupied.
    **dict.fromkeys(["CardTypeMismatch", "CardUuidMismatch"], Closeness.NO_SUCH_HARDWARE),
    **dict.fromkeys(["CardNotHealth", "CardUnhealthy", "CardCordoned", "NumaNotFit", SHORT], Closeness.TOO_SMALL),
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
        verdict = f"{wanted} and {node} can give {self.available or 'none'} ({reasons})"
        return f"{verdict}: {details}." if details else f"{verdict}."


def refusal(fit: Fitting, cards: tuple[RefusedCard, ...] = ()) -> CardsRefused:
    counts = {SHORT: len(fit.chosen)} if fit.chosen else {}
    for _, check in fit.refused:
        counts[check.reason] = counts.get(check.reason, 0) + 1
    return CardsRefused(
        closeness=_closeness(fit, counts),
        request=fit.request.container,
        wanted=fit.count,
        available=len(fit.chosen),
        vendor=fit.vendor.name,
        reasons=tuple(sorted((fit.reasons or counts).items())),
        total=0 if fit.reasons else len(fit.cards),
        rule=fit.rule,
        cards=cards,
    )


def _closeness(fit: Fitting, counts: dict[str, int]) -> Closeness:
    if len(fit.passed) + counts.get("NumaNotFit", 0) >= fit.count:
        return Closeness.MISALIGNED
    if not counts:
        return Closeness.TOO_SMALL if fit.cards else Closeness.NO_SUCH_HARDWARE
    closest = max([_CLOSENESS.get(reason, Closeness.OCCUPIED) for reason in counts])
    is_too_large = fit.demand.memory > max([card.memory for card in fit.cards])
    return min(closest, Closeness.TOO_SMALL) if is_too_large else closest


def explained(fit: Fitting) -> CardsRefused:
    """With each card and its numbers, the roomiest first."""
    cards = []
    for card, check in sorted(fit.refused, key=lambda each: (-each[0].free_memory, each[0].index)):
        detail = check.detail.format(card=card, want=fit.vendor.want(card, fit), quota=fit.request.quota)
        cards.append(RefusedCard(card.id, check.reason, f"card {card.index} {detail}"))
    return refusal(fit, tuple(cards))
