"""Vendors whose cards work best with others of their network, zone or module."""

import math
from collections.abc import Callable, Iterable

from allocator.model.cards import Card
from allocator.sharing.fit import Fitting, Request
from allocator.sharing.vendor import Vendor


def grouped(cards: Iterable[Card], key: Callable[[Card], object]) -> list[list[Card]]:
    groups: dict[str, list[Card]] = {}
    for card in cards:
        groups.setdefault(str(key(card)), []).append(card)
    return list(groups.values())


class Grouped(Vendor):
    """Drains the largest group first. A node's bonus is the share of each container's cards in its commonest group."""

    label: str  # The field of a card's `info` that names its group.
    weight = 1  # Of the bonus.

    def group(self, card: Card) -> object | None:
        return card.info.get(self.label)

    def choose(self, fit: Fitting) -> list[Card]:
        return self.several(fit) if fit.count > 1 else fit.walk(1)

    def several(self, fit: Fitting) -> list[Card]:
        if None in map(self.group, fit.cards):
            return fit.walk(fit.count)
        if len(fit.walk()) <= fit.count:
            return fit.passed
        fit.rule = f"cards come from the {self.label} with most left"
        groups = sorted(grouped(fit.passed, self.group), key=len, reverse=True)
        return [card for group in groups for card in group][: fit.count]

    def bonus(self, fits: list[Fitting], before: list[Card]) -> float:
        chosen = [list(map(self.group, fit.chosen)) for fit in fits]
        if any(None in groups for groups in chosen):
            return 0
        return self.weight * sum(max(map(groups.count, groups)) / len(groups) for groups in chosen)

    def bonus_range(self, requests: list[Request], cards: list[Card]) -> tuple[float, float]:
        groups = {str(self.group(card)) for card in cards}
        if groups == {"None"}:
            return 0, 0
        spread_evenly = sum(math.ceil(each.demand.count / len(groups)) / each.demand.count for each in requests)
        return 0 if "None" in groups else self.weight * spread_evenly, self.weight * len(requests)
