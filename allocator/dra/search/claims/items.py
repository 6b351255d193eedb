"""A problem's requests as items to pack, in groups that compete only among themselves."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from allocator.dra.search.claims.placements import Placement, Placements
from allocator.dra.search.demands import SlotDemand
from allocator.dra.search.partitions import connected
from allocator.dra.search.problem import Problem
from allocator.model import bitset

FEWEST_CONSTRAINTS = 4  # In a group. With fewer, trying their values one by one is quicker.


class Item(NamedTuple):
    """Requests that `matchAttribute` ties together, or one request that it does not cover."""

    slots: list[int]
    placements: tuple[Placement, ...]
    copies: int = 1  # A request for any n partitions is n copies of an item that takes one.
    kept_apart: tuple[Placement, ...] | None = None  # Its placements under `distinctAttribute`, if they can say so.


class ItemGroup(NamedTuple):
    items: list[Item]
    is_whole: bool  # False if some request of the group is left out of the items.
    has_loose_constraints: bool  # Whether `distinctAttribute` covers an item that has no `kept_apart`.


def item_groups(problem: Problem, demands: Sequence[SlotDemand], placements: Placements) -> Iterator[ItemGroup]:
    """Those with enough constraints. `demands` has every slot's, before any device is taken."""
    matching, distinct = _covered_slots(problem, distinct=False), _covered_slots(problem, distinct=True)
    matched, kept_apart = bitset.union(matching), bitset.union(distinct)
    tied = connected(matching, (1 << len(demands)) - 1)
    for rivals in connected([*_competing_slots(demands, placements.cards), *tied, *distinct], 0):
        members = [slots for slots in tied if slots & rivals]
        if sum(1 for slots in (*matching, *distinct) if slots & rivals) < FEWEST_CONSTRAINTS:
            continue
        found = [
            _matched_item(list(bitset.members(slots)), demands, placements)
            if slots & matched
            else _free_item(problem, bitset.lowest(slots), demands, placements)
            for slots in members
        ]
        items = [item for item in found if item]
        loose = [item for item in items if bitset.from_members(item.slots) & kept_apart and not item.kept_apart]
        if items:
            yield ItemGroup(items, len(items) == len(found), bool(loose))


def _covered_slots(problem: Problem, *, distinct: bool) -> list[int]:
    """For each constraint of one kind, the slots of which it covers some alternative."""
    covered: dict[int, int] = {}
    for position, slot in enumerate(problem.slots):
        for index in {index for option in slot.options for index in option.constraints}:
            if problem.constraints[index].distinct == distinct:
                covered[index] = covered.get(index, 0) | 1 << position
    return list(covered.values())


def _competing_slots(demands: Sequence[SlotDemand], cards: Sequence[int]) -> Iterator[int]:
    """Sets of slots that want the same devices or cards."""
    wanted = list(dict.fromkeys(demand.devices for demand in demands))
    for region in connected([*wanted, *cards], 0):
        if slots := bitset.from_members(slot for slot, demand in enumerate(demands) if demand.devices & region):
            yield slots


def _matched_item(slots: list[int], demands: Sequence[SlotDemand], placements: Placements) -> Item | None:
    found = placements.of([demands[slot] for slot in slots])
    return None if found is None else Item(slots, found)


def _free_item(problem: Problem, slot: int, demands: Sequence[SlotDemand], placements: Placements) -> Item | None:
    """Only a request that takes partitions, or one share, is confined to a bin without a constraint."""
    demand, options = demands[slot], problem.slots[slot].options
    if not demand.devices & (problem.shareable | placements.partitioned):
        return None
    if len(options) == 1 and not demand.devices & problem.shareable:
        found = placements.of([demand._replace(wanted=1)])
        if found is None:
            return None
        return Item(
            [slot], found, demand.wanted, placements.kept_apart(found, demand) if demand.option.constraints else None
        )
    return _matched_item([slot], demands, placements) if all(option.count == 1 for option in options) else None
