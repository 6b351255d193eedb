"""What the unserved part of a problem still asks for."""

from collections.abc import Hashable, Iterable, Sequence
from operator import le
from typing import NamedTuple

from allocator.dra.search.problem import Amounts, Option, Problem, Scope, State
from allocator.model import bitset


class SlotDemand(NamedTuple):
    devices: int
    wanted: int
    claim: int
    option: Option
    # While its alternative is undecided. The other fields then ask less than any of these.
    choices: tuple["SlotDemand", ...] = ()

    @classmethod
    def of(cls, option: Option, claim: int, state: State, present_claim: int) -> "SlotDemand":
        closed = 0 if option.admin and claim != present_claim else state.closed_to(option)
        return cls(option.usable & ~closed & state.allowed(option), max(option.count, 1), claim, option)

    @classmethod
    def any_of(cls, choices: Sequence["SlotDemand"]) -> "SlotDemand":
        if len(choices) == 1:
            return choices[0]
        options = [choice.option for choice in choices]
        first = options[0]
        loosest = Option(
            count=min(choice.wanted for choice in choices),
            usable=bitset.union(option.usable for option in options),
            constraints=tuple(index for index in first.constraints if all(index in o.constraints for o in options)),
            costs=tuple(cost for option in options for cost in option.costs),
        )
        devices = bitset.union(choice.devices for choice in choices)
        return cls(devices, loosest.count, choices[0].claim, loosest, tuple(choices))

    @property
    def least_cost(self) -> Amounts:
        """Of each capacity, on any of its shareable devices. It must have one."""
        costs = [cost for devices, cost in self.option.costs if devices & self.devices]
        return costs[0] if len(costs) == 1 else tuple(map(min, *costs))

    def within(self, devices: int) -> "SlotDemand":
        return SlotDemand(self.devices & devices, self.wanted, self.claim, self.option, self.choices)


def easiest(options: Sequence[Option]) -> list[Option]:
    """Without the options that can be served only if another one can."""

    def implies(hard: Option, easy: Option) -> bool:
        return (
            0 < easy.count <= hard.count
            and not hard.usable & ~easy.usable
            and _costs_no_more(easy, hard)
            and set(easy.constraints) <= set(hard.constraints)
        )

    kept: list[Option] = []
    for option in options:
        if not any(implies(option, other) for other in kept):
            kept = [*(other for other in kept if not implies(other, option)), option]
    return kept


def _costs_no_more(first: Option, second: Option) -> bool:
    """On every shareable device that both can use."""
    return all(
        all(map(le, cost, other_cost))
        for devices, cost in first.costs
        for other_devices, other_cost in second.costs
        if devices & other_devices
    )


def exclusive(problem: Problem, demands: Iterable[SlotDemand]) -> list[tuple[int, int]]:
    """The set and the count that each demand needs of unshared devices, even if it gets every shareable one."""
    shareable = problem.shareable
    return [
        (demand.devices & ~shareable, wanted)
        for demand in demands
        if (wanted := demand.wanted - (demand.devices & shareable).bit_count()) > 0
    ]


def matched(problem: Problem, demands: Sequence[SlotDemand]) -> dict[int, list[int]]:
    """The places of the demands that each `matchAttribute` covers."""
    covered: dict[int, list[int]] = {}
    for place, demand in enumerate(demands):
        for index in demand.option.constraints:
            if not problem.constraints[index].distinct:
                covered.setdefault(index, []).append(place)
    return covered


def narrow(problem: Problem, demands: list[SlotDemand], scopes: list[Scope]) -> bool:
    """Drop, in place, each matched value under which some request would lack devices. False if none is left."""
    narrowed: dict[Hashable, Scope] = {}  # Like claims narrow alike.
    for index, covered in matched(problem, demands).items():
        key = (scopes[index], *(demands[place][:2] for place in covered))
        if key not in narrowed:
            values: Sequence[int] = scopes[index].values
            for devices, wanted, *_ in map(demands.__getitem__, covered):
                values = [value for value in values if (value & devices).bit_count() >= wanted]
            narrowed[key] = Scope(scopes[index].devices & bitset.union(values), tuple(values))
        scopes[index] = narrowed[key]
        for place in covered:
            demands[place] = demands[place].within(scopes[index].devices)
    return all(demand.devices.bit_count() >= demand.wanted for demand in demands)
