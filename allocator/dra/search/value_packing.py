"""Constraints that match on one attribute compete for its values as items do for bins."""

from collections.abc import Collection, Iterator

from allocator.dra.search.budget import Budget
from allocator.dra.search.demands import SlotDemand, exclusive
from allocator.dra.search.packing import MAX_PIECES, Item
from allocator.dra.search.problem import Problem, Scope, State
from allocator.dra.search.tight_packing import pack_tightly
from allocator.model import bitset

_Axis = tuple[list[int], list[int]]  # What the requests under each constraint take of something, and each value has.


def pack_into_values(
    problem: Problem,
    state: State,
    demands: list[SlotDemand],
    covered: dict[int, list[int]],
    scopes: list[Scope],
    budget: Budget,
) -> list[Scope] | None:
    """The scopes with a value chosen for each such constraint; None if the values cannot hold them all."""
    rivals: dict[int, dict[int, list[SlotDemand]]] = {}
    counted: set[tuple[int, int]] = set()
    for index, places in covered.items():
        attribute = id(problem.constraints[index].values)
        fresh = [place for place in places if not demands[place].option.admin and (attribute, place) not in counted]
        counted.update((attribute, place) for place in fresh)
        rivals.setdefault(attribute, {})[index] = [demands[place] for place in fresh]
    suggested = list(scopes)
    for group in rivals.values():
        if 1 < len(group) <= MAX_PIECES and any(len(scopes[index].values) > 1 for index in group):
            values = _choose_values(problem, state, group, scopes, budget)
            if values is None:
                return None
            for index, value in zip(group, values, strict=True):
                suggested[index] = Scope(value, (value,))
    return suggested


def _choose_values(
    problem: Problem, state: State, group: dict[int, list[SlotDemand]], scopes: list[Scope], budget: Budget
) -> list[int] | None:
    choices = [scopes[index].values for index in group]
    values = list(dict.fromkeys(value for choice in dict.fromkeys(choices) for value in choice))
    places = {value: place for place, value in enumerate(values)}
    bins = {choice: bitset.from_members(places[value] for value in choice) for choice in set(choices)}
    axes = [*_device_axes(problem, group.values(), values), *_capacity_axes(problem, state, group.values(), values)]
    sizes, rooms = zip(*(sizes for sizes, _ in axes), strict=True), zip(*(rooms for _, rooms in axes), strict=True)
    items = [Item(size, 1, bins[choice]) for size, choice in zip(sizes, choices, strict=True)]
    chosen = pack_tightly(items, list(rooms), budget)
    return None if chosen is None else [values[place] for place in chosen]


def _device_axes(problem: Problem, groups: Collection[list[SlotDemand]], values: list[int]) -> Iterator[_Axis]:
    """One for each set of unshared devices that a request selects. The requests confined to that set take room."""
    needs = [exclusive(problem, demands) for demands in groups]
    free = bitset.union(devices for need in needs for devices, _ in need)
    for axis in {free, *(demand.option.usable & free for demands in groups for demand in demands)}:
        sizes = [sum(wanted for devices, wanted in need if not devices & ~axis) for need in needs]
        yield sizes, [(value & axis).bit_count() for value in values]


def _capacity_axes(
    problem: Problem, state: State, groups: Collection[list[SlotDemand]], values: list[int]
) -> Iterator[_Axis]:
    """Likewise for each capacity of each set of shareable devices."""
    shares = [[demand for demand in demands if not demand.devices & ~problem.shareable] for demands in groups]
    for axis in {demand.option.usable & problem.shareable for demands in shares for demand in demands}:
        confined = [
            [(each.wanted, each.least_cost) for each in demands if not each.devices & ~axis] for demands in shares
        ]
        rooms = [[state.rooms[position] for position in bitset.members(value & axis)] for value in values]
        for name in range(len(problem.rooms[0][1])):
            sizes = [sum(wanted * cost[name] for wanted, cost in costs) for costs in confined]
            if any(sizes):
                yield sizes, [sum(max(room[name], 0) for room in some) for some in rooms]
