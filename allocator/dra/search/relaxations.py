"""Easier versions of a problem, which show what it is that makes the problem impossible."""

from collections.abc import Callable, Collection

from msgspec.structs import replace

from allocator.dra.search.problem import Counters, Option, Problem, Slot


def _with_options(problem: Problem, change: Callable[[Option], Option]) -> Problem:
    return replace(problem, slots=tuple(Slot(slot.claim, tuple(map(change, slot.options))) for slot in problem.slots))


def only_constraints(problem: Problem, kept: Collection[int]) -> Problem:
    """Also without errors, which could hide whether there is a solution."""

    def change(option: Option) -> Option:
        constraints = tuple(index for index in option.constraints if index in kept)
        return replace(option, failing=0, listed=None, constraints=constraints)

    return _with_options(problem, change)


def only_slots(problem: Problem, kept: Collection[int]) -> Problem:
    """The slots in the order given, which must keep those of a claim together."""
    return replace(problem, slots=tuple(problem.slots[index] for index in kept))


def without_counters(problem: Problem) -> Problem:
    return replace(problem, counters=Counters(), left=0)


def without_capacity(problem: Problem) -> Problem:
    def change(option: Option) -> Option:
        return replace(option, costs=tuple((devices, (0,) * len(cost)) for devices, cost in option.costs))

    return _with_options(problem, change)
