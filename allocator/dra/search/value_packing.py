"""Constraints that match on one attribute compete for its values as items do for bins."""

from allocator.dra.search.budget import Budget
from allocator.dra.search.demands import SlotDemand, exclusive
from allocator.dra.search.packing import MAX_PIECES, Item, pack
from allocator.dra.search.problem import Problem, Scope
from allocator.model import bitset


def pack_into_values(
    problem: Problem, demands: list[SlotDemand], covered: dict[int, list[int]], scopes: list[Scope], budget: Budget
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
            values = _choose_values(problem, group, scopes, budget)
            if values is None:
                return None
            for index, value in zip(group, values, strict=True):
                suggested[index] = Scope(value, (value,))
    return suggested


def _choose_values(
    problem: Problem, group: dict[int, list[SlotDemand]], scopes: list[Scope], budget: Budget
) -> list[int] | None:
    """Each set of devices that a request selects is an axis, on which the requests confined to it take room."""
    choices = [scopes[index].values for index in group]
    values = list(dict.fromkeys(value for choice in dict.fromkeys(choices) for value in choice))
    places = {value: place for place, value in enumerate(values)}
    bins = {choice: bitset.from_members(places[value] for value in choice) for choice in set(choices)}
    needs = [exclusive(problem, demands) for demands in group.values()]
    free = bitset.union(devices for need in needs for devices, _ in need)
    axes = {free, *(demand.option.usable & free for demands in group.values() for demand in demands)}
    items = [
        Item(tuple(sum(wanted for devices, wanted in need if not devices & ~axis) for axis in axes), 1, bins[choice])
        for need, choice in zip(needs, choices, strict=True)
    ]
    chosen = pack(items, [tuple((value & axis).bit_count() for axis in axes) for value in values], budget)
    return None if chosen is None else [values[place] for place in chosen]
