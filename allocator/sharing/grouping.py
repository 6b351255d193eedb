"""Rules for vendors whose cards work best with others of their network, zone or module."""

from collections.abc import Callable, Iterable

from allocator.model.cards import Card
from allocator.sharing.fit import Fitting


def grouped(cards: Iterable[Card], key: Callable[[Card], object]) -> list[list[Card]]:
    groups: dict[str, list[Card]] = {}
    for card in cards:
        groups.setdefault(str(key(card)), []).append(card)
    return list(groups.values())


def largest_group_first(fit: Fitting, label: str) -> list[Card]:
    if len(fit.walk()) <= fit.count:
        return fit.passed
    fit.rule = f"cards come from the {label} with most left"
    groups = sorted(grouped(fit.passed, lambda card: card.info.get(label)), key=len, reverse=True)
    return [card for group in groups for card in group][: fit.count]


def togetherness(fits: list[Fitting], label: str) -> float:
    """The share of each container's cards in its commonest group, summed; 0 if any card is in none."""
    chosen = [[card.info.get(label) for card in fit.chosen] for fit in fits]
    if any(None in groups for groups in chosen):
        return 0
    return sum(max(map(groups.count, groups)) / len(groups) for groups in chosen)
