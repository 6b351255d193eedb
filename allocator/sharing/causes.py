"""Why HAMi does not place a pod. `reasons` holds HAMi's own names and counts."""

from allocator.model.base import Value
from allocator.model.causes import Cause, Closeness, counted

_CARDS_WORDED = 4


class CardCause(Cause, frozen=True, kw_only=True):
    reasons: tuple[tuple[str, int], ...] = ()


class RefusedCard(Value, frozen=True):
    id: str
    index: int
    reason: str
    detail: str  # Follows the card's name in a sentence.


class CardsRefused(CardCause, frozen=True, kw_only=True):
    code = "shared_cards_refused"

    vendor: str
    total: int
    rule: str = ""  # A rule of the vendor's that bears on the cards together.
    cards: tuple[RefusedCard, ...] = ()  # Only once explained, since no two nodes have the same.

    def sentence(self, node: str) -> str:
        reasons = ", ".join(f"{count}/{self.total} {reason}" for reason, count in self.reasons)
        details = [f"card {card.index} {card.detail}" for card in self.cards[:_CARDS_WORDED]]
        if more := self.cards[_CARDS_WORDED:]:
            details.append(f"and {len(more)} more")
        detail = "; ".join(filter(None, [self.rule, *details]))
        wanted = f"Container {self.request} needs {counted(self.wanted, self.vendor + ' card')}"
        return f"{wanted} and {node} can give {self.available or 'none'} ({reasons}){detail and ': '}{detail}."


class TooFewCards(CardCause, frozen=True, kw_only=True):
    code = "too_few_cards"

    vendor: str
    reasons: tuple[tuple[str, int], ...] = (("NodeInsufficientDevice", 1),)

    def sentence(self, node: str) -> str:
        wanted = f"Container {self.request} needs {counted(self.wanted, self.vendor + ' card')}"
        return f"{wanted} and {node} has {self.available or 'none'} (NodeInsufficientDevice)."


class NodeUnregistered(CardCause, frozen=True, kw_only=True):
    code = "node_unregistered"

    closeness: Closeness = Closeness.EXCLUDED
    reasons: tuple[tuple[str, int], ...] = (("node unregistered", 1),)
    problem: str = ""

    def sentence(self, node: str) -> str:
        return f"HAMi knows of no card on {node} (node unregistered){self.problem and ': '}{self.problem}."


class RequestRefused(CardCause, frozen=True, kw_only=True):
    code = "card_request_refused"
    outcome = "error"

    problem: str

    def sentence(self, node: str) -> str:
        return f"HAMi refuses {'container ' + self.request if self.request else 'the pod'}: {self.problem}."


class RequestOverflows(CardCause, frozen=True, kw_only=True):
    code = "card_request_overflows"
    outcome = "error"

    resource: str
    unit: int

    def sentence(self, node: str) -> str:
        return (
            f"Container {self.request} asks for {self.wanted:,} of {self.resource}, which counts in units of "
            f"{self.unit} MiB, not bytes. That overflows in HAMi, which drops the whole request and lets any node pass."
        )


class TooManyCardSets(CardCause, frozen=True, kw_only=True):
    code = "too_many_card_sets"
    outcome = "undecided"

    def sentence(self, node: str) -> str:
        return (
            f"There are too many ways to pick {self.wanted} of {self.available} cards on {node} to compare their links."
        )
