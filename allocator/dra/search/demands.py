"""What the unserved part of a problem still asks for."""

from collections.abc import Sequence
from typing import NamedTuple

from allocator.dra.search.problem import Option, Problem, Scope, State
from allocator.model import bitset


class Demand(NamedTuple):
    devices: int
    wanted: int
    claim: int
    option: Option
    choices: tuple["Demand", ...] = ()  # While its alternative is undecided; the other fields then ask less than any.

    @classmethod
    def of(cls, option: Option, claim: int, state: State, present_claim: int) -> "Demand":
        closed = 0 if option.admin and claim != present_claim else state.closed_to(option)
        return cls(option.usable & ~closed & state.allowed(option), max(option.count, 1), claim, option)

    @classmethod
    def any_of(cls, choices: Sequence["Demand"]) -> "Demand":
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

    def within(self, devices: int) -> "Demand":
        return Demand(self.devices & devices, self.wanted, self.claim, self.option, self.choices)


def easiest(options: Sequence[Option]) -> list[Option]:
    """Without the options that can be served only if another one can."""

    def implies(hard: Option, easy: Option) -> bool:
        return (
            0 < easy.count <= hard.count
            and not hard.usable & ~easy.usable
            and easy.costs == hard.costs
            and set(easy.constraints) <= set(hard.constraints)
        )

    kept: list[Option] = []
    for option in options:
        if not any(implies(option, other) for other in kept):
            kept = [*(other for other in kept if not implies(other, option)), option]
    return kept


def narrow(problem: Problem, demands: list[Demand], scopes: list[Scope]) -> bool:
    """Drop, in place, each matched value under which some request would lack devices. False if none is left."""
    for index, constraint in enumerate(problem.constraints):
        covered = [place for place, demand in enumerate(demands) if index in demand.option.constraints]
        if constraint.distinct or not covered:
            continue
        values: Sequence[int] = scopes[index].values
        for place in covered:
            devices, wanted = demands[place][:2]
            values = [value for value in values if (value & devices).bit_count() >= wanted]
        allowed = scopes[index].devices & bitset.union(values)
        scopes[index] = Scope(allowed, tuple(values))
        for place in covered:
            demands[place] = demands[place].within(allowed)
    return all(demand.devices.bit_count() >= demand.wanted for demand in demands)
