"""A vendor is data, and overrides only the steps in which it differs."""

import math
from collections.abc import Sequence
from functools import cache, cached_property
from importlib import import_module

from allocator.model.cards import Card, CardView, Share
from allocator.model.errors import InputError
from allocator.model.nodes import Node
from allocator.model.pods import Pod
from allocator.readers.hami.formats import Amounts, Format
from allocator.sharing.checks import ACCESS, HEALTH, MEMORY, ROOM, TYPE
from allocator.sharing.fit import Check, Demand, Fitting, Request


class Vendor(Format):
    admitted: dict[str, range] = {}  # The amounts that the webhook lets through.
    default_cores = 0
    charges_amounts = True  # Whether the pod's later containers see memory and cores gone, or only a slot.
    checks: Sequence[Check] = (HEALTH, TYPE, *ACCESS, *ROOM)  # Every card that it chooses has passed these.
    linked_sets: Sequence[list[int]] = ()  # The sets of indexes that work well together, if only some do.

    @cached_property
    def memory_comes_first(self) -> bool:
        """Whether a card with less memory free than is demanded is always refused, and alike for any amounts."""
        inherited = (getattr(type(self), step) is getattr(Vendor, step) for step in ("want", "choose", "repeats"))
        return MEMORY in self.checks and all(inherited)

    def owns(self, card: Card) -> bool:
        return self.name.lower() in card.model.lower()

    def view(self, card: Card, node: Node) -> CardView:
        """The card in units that add up."""
        return card.view(self.name, self.resources["count"])

    def admit(self, amounts: Amounts, pod: Pod) -> None:
        """Apply the webhook's defaults, or raise its refusal as an InputError. A second pass changes nothing."""
        for role, allowed in self.admitted.items():
            if role in amounts and amounts[role] not in allowed:
                bounds = f"from {allowed[0]} to {allowed[-1]:,}"
                raise InputError(f"{self.resources[role]} must be {bounds}, not {amounts[role]}")

    def demand(self, amounts: Amounts) -> Demand:
        memory, cores = amounts.get("memory", 0), amounts.get("cores", self.default_cores)
        return Demand(amounts.get("count", 0), memory, cores, amounts.get("percent") or (0 if memory else 100))

    def want(self, card: Card, fit: Fitting) -> Share:
        """What the checks look for on this card."""
        memory = fit.demand.memory or card.memory * fit.demand.percent // 100
        return Share(card.id, memory, min(fit.demand.cores, 100), fit.request.container, fit.request.init)

    def repeats(self, card: Card, fit: Fitting) -> bool:
        """Whether the card may serve several of one container's devices."""
        return False

    def choose(self, fit: Fitting) -> list[Card]:
        """The container's cards. Too few is a failure."""
        return fit.walk(fit.count)

    def take(self, card: Card, fit: Fitting) -> Share:
        """What is recorded for a chosen card."""
        return self.want(card, fit)

    def bonus(self, fits: list[Fitting], before: list[Card]) -> float:
        """What to add to the node's score, given each container's choice and the cards before this pod."""
        return 0

    def bonus_range(self, requests: list[Request], cards: list[Card]) -> tuple[float, float]:
        """The least and most that `bonus` could be on these cards. The closer, the fewer nodes are tried."""
        return (0, 0) if type(self).bonus is Vendor.bonus else (-math.inf, math.inf)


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
