"""Why HAMi does not place a pod."""

from allocator.model.base import Value
from allocator.model.causes import Cause, counted


class RefusedCard(Value, frozen=True):
    id: str
    index: int
    reason: str
    detail: str


class CardsRefused(Cause, frozen=True, kw_only=True):
    code = "shared_cards_refused"

    vendor: str
    reasons: tuple[tuple[str, int], ...]  # HAMi's own names and counts.
    rule: str = ""  # What bears on the node's cards together.
    cards: tuple[RefusedCard, ...] = ()  # Only once explained, since no two nodes have the same.

    def sentence(self, node: str) -> str:
        wanted = f"Container {self.request} needs {counted(self.wanted, f'{self.vendor} card')}"
        reasons = ", ".join(f"{count} {reason}" for reason, count in self.reasons)
        cards = [f"card {card.index} {card.detail}" for card in self.cards[:4]]
        details = "; ".join(filter(None, [self.rule, *cards, f"and {len(self.cards) - 4} more" * bool(self.cards[4:])]))
        return f"{wanted} and {node} can give {self.available or 'none'} ({reasons}){details and ': '}{details}."


class RequestRefused(Cause, frozen=True, kw_only=True):
    code = "card_request_refused"
    outcome = "error"

    problem: str

    def sentence(self, node: str) -> str:
        return f"HAMi cannot serve container {self.request}: {self.problem}."
