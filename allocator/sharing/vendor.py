"""A vendor is data, and overrides only the steps in which it differs."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from importlib import import_module

from allocator.model.nodes import Node
from allocator.model.pods import Pod
from allocator.model.quantity import Quantity
from allocator.sharing.cards import MAX_CARDS, Card, Share, registered_cards
from allocator.sharing.checks import ACCESS, HEALTH, ROOM, TYPE
from allocator.sharing.fit import Ask, Check, Demand, Fitting
from allocator.sharing.inventory import CardView

Given = dict[str, int]  # A container's count, memory (MiB), cores and percent, as far as it states them.


class Vendor:
    name: str  # HAMi's type word.
    resources: dict[str, str]  # The resource names, by the keys of Given.
    register = ""  # The node annotation that lists the cards.
    allocated: str  # The pod annotation that lists what it holds.
    id_filters: Sequence[tuple[str, str]] = ()  # Pod annotations: what to use, and what to avoid.
    type_filter: Sequence[str] = ()
    memory_unit = 1  # MiB.
    default_cores = 0
    limits_only = False
    charges_amounts = True  # Whether the pod's later containers see memory and cores gone, or only a slot.
    checks: Sequence[Check] = (HEALTH, TYPE, *ACCESS, *ROOM)
    memory_comes_first = False  # Whether a card with too little free is refused alike for any amounts asked.
    takes_checked_cards = True  # Whether every card that it chooses has passed the checks.
    linked_sets: Sequence[list[int]] = ()  # The sets of indexes that work well together, if only some do.

    def cards(self, node: Node) -> list[Card]:
        return registered_cards(node.metadata.annotations, self.register)

    def owns(self, card: Card) -> bool:
        return self.name.lower() in card.model.lower()

    def shown(self, card: CardView, node: Node) -> CardView:
        """The card in units that add up."""
        return card

    def mebibytes(self, amount: Quantity) -> int:
        return amount.value * self.memory_unit

    def admit(self, given: Given, pod: Pod) -> None:
        """Apply the webhook's defaults, or raise its refusal as an InputError. A second pass changes nothing."""

    def demand(self, given: Given) -> Demand:
        percent = given.get("percent") or (0 if given.get("memory") else 100)
        return Demand(given.get("count", 0), given.get("memory", 0), given.get("cores", self.default_cores), percent)

    def want(self, card: Card, at: Fitting) -> Share:
        """What the checks look for on this card."""
        demand, ask = at.demand, at.ask
        memory = demand.memory or card.memory * demand.percent // 100
        return Share(card.id, memory, demand.cores if demand.cores < 100 else 100, ask.container, ask.init)

    def repeats(self, card: Card, at: Fitting) -> bool:
        """Whether the card may serve several of one container's devices."""
        return False

    def choose(self, at: Fitting) -> list[Card]:
        """The container's cards. Too few is a failure."""
        return at.walk(at.count)

    def take(self, card: Card, at: Fitting) -> Share:
        """What is recorded for a chosen card."""
        return self.want(card, at)

    def bonus(self, attempts: Sequence[Fitting], before: Sequence[Card]) -> float:
        """What to add to the node's score, given each container's choice and the cards before this pod."""
        return 0

    def bonus_range(self, ask: Ask, cards: Sequence[Card]) -> tuple[float, float]:
        """What one container can add, however the cards are used. The narrower, the fewer nodes are tried."""
        return (0, 0) if type(self).bonus is Vendor.bonus else (-math.inf, math.inf)

    def capacity(self, node: Node, of: str = "count") -> int:
        return max(node.status.capacity.get(self.resources[of], Quantity(0)).value, 0)

    def like_cards(self, node: Node, word: str, number: int, slots: int, memory: int, cores: int) -> list[Card]:
        """Cards that a node states only by its capacity."""
        indexes = range(min(number, MAX_CARDS + 1))  # One too many is enough to be refused.
        return [Card(f"{node.name}-{word}-{i}", i, self.name, slots, memory, cores, healthy=True) for i in indexes]


@cache
def vendors() -> dict[str, Vendor]:
    """By each resource name and allocation annotation: the VENDORS of our modules, then of other packages'."""
    import pkgutil
    from importlib.metadata import entry_points  # Slow to import, and needless without HAMi.

    ours = import_module("allocator.sharing.vendors")
    modules = [import_module(f"{ours.__name__}.{module.name}") for module in pkgutil.iter_modules(ours.__path__)]
    modules += [point.load() for point in entry_points(group="dra_web.card_vendors")]
    named = {vendor.name: vendor for module in modules for vendor in module.VENDORS}
    return {key: vendor for vendor in named.values() for key in (*vendor.resources.values(), vendor.allocated)}


def names(domain: str, **resources: str) -> dict[str, str]:
    return {role: f"{domain}/{name}" for role, name in resources.items()}


def filter_keys(domain: str, subject: str = "gpuuuid", avoid: str = "nouse") -> tuple[str, str]:
    return f"{domain}/use-{subject}", f"{domain}/{avoid}-{subject}"


def grouped(cards: Iterable[Card], key: Callable[[Card], object]) -> list[list[Card]]:
    groups: dict[str, list[Card]] = {}
    for card in cards:
        groups.setdefault(str(key(card)), []).append(card)
    return list(groups.values())


def largest_group_first(at: Fitting, label: str) -> list[Card]:
    if len(at.walk()) <= at.count:
        return at.passed
    at.rule = f"cards come from the {label} with most left"
    groups = sorted(grouped(at.passed, lambda card: card.info.get(label)), key=len, reverse=True)
    return [card for group in groups for card in group][: at.count]


def togetherness(attempts: Sequence[Fitting], label: str) -> float:
    """The share of each container's cards in its commonest group, summed; 0 if any card is in none."""
    total = 0.0
    for at in attempts:
        groups = [card.info.get(label) for card in at.chosen]
        if None in groups:
            return 0
        total += max(map(groups.count, groups)) / len(groups)
    return total
