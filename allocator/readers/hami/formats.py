"""How one vendor's cards, requests and allocations are spelled. The defaults follow from its name and domain."""

import math
from collections.abc import Sequence
from functools import cached_property

from msgspec.structs import replace

from allocator.model.cards import MAX_AMOUNT, Card
from allocator.model.errors import InputError
from allocator.model.nodes import Node
from allocator.model.pods import Container
from allocator.model.quantity import Quantity
from allocator.readers.hami.nodes import capacity, like_cards, registered_cards

Amounts = dict[str, int]  # A container's count, memory (MiB), cores and percent, as far as it states them.


class Format:
    name: str  # HAMi's type word.
    resources: dict[str, str]  # The resource names, by the keys of Amounts.
    template: Card | None = None  # What each card is like, where nodes state only a capacity.
    type_filters: Sequence[tuple[str, str]] = ()  # Pod annotations: the models to use, and those to avoid.
    memory_unit = 1  # MiB.
    limits_only = False

    @cached_property
    def register(self) -> str:
        return f"hami.io/node-{self.name.lower()}-register"

    @cached_property
    def allocated(self) -> str:
        return f"hami.io/{self.name.lower()}-devices-allocated"

    @cached_property
    def id_filters(self) -> Sequence[tuple[str, str]]:
        return [filter_keys(self.resources["count"].partition("/")[0])]

    def cards(self, node: Node) -> list[Card]:
        """A capacity counts whole cards or, if they can be shared, the cores and memory of all of them together."""
        if not self.template:
            return registered_cards(node, self.register)
        if "cores" not in self.resources:
            return like_cards(node, self.template, capacity(node, self.resources["count"]))
        cores = capacity(node, self.resources["cores"])
        memory = capacity(node, self.resources["memory"]) * self.memory_unit * self.template.cores // (cores or 1)
        return like_cards(node, replace(self.template, memory=memory), math.ceil(cores / self.template.cores))

    def is_asked_by(self, container: Container) -> bool:
        """A count of 0 is a common way to ask for none."""
        stated = container.resources.effective_requests
        count = stated.get(self.resources["count"])
        return count.value > 0 if count is not None else not stated.keys().isdisjoint(self.resources.values())

    def mebibytes(self, amount: Quantity) -> int:
        return amount.value * self.memory_unit

    def amounts(self, container: Container) -> Amounts:
        stated = ({} if self.limits_only else container.resources.requests) | container.resources.limits
        amounts = {}
        for role, name in self.resources.items():
            if name in stated:
                amounts[role] = self.mebibytes(stated[name]) if role == "memory" else stated[name].value
                if not 0 <= amounts[role] <= MAX_AMOUNT:
                    unit = f" (it counts in units of {self.memory_unit} MiB, not bytes)" if role == "memory" else ""
                    raise InputError(f"{name}: {stated[name]} is out of range{unit}, so HAMi would drop the request")
        return amounts


def filter_keys(domain: str, subject: str = "gpuuuid", avoid: str = "nouse") -> tuple[str, str]:
    return f"{domain}/use-{subject}", f"{domain}/{avoid}-{subject}"
