"""A problem's requests as items to pack, in groups that compete only among themselves."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from allocator.dra.search.claims.placements import ItemType, Placements
from allocator.dra.search.demands import SlotDemand
from allocator.dra.search.partitions import connected
from allocator.dra.search.problem import Problem, Slot
from allocator.model import bitset

# Packing pays for a group with so many constraints or fallbacks, requests for partitions, or requests for shares that
# are of several capacities or constrained together. With fewer, trying values and devices one by one is quicker.
_FEWEST_CONSTRAINTS = 4
_FEWEST_PARTITIONS = 12
_FEWEST_SHARES = 8


class Bundle(NamedTuple):
    """Requests that go into one bin together."""

    slots: list[int]
    type: ItemType


class Singles(NamedTuple):
    """A request for partitions or shares that may go on several cards. Each of them is an item."""

    slot: int
    copies: int
    type: ItemType  # Without regard to constraints.
    kept_apart: ItemType | None  # Under its `distinctAttribute` constraints; for shares, on distinct devices at least.
    match: int | None  # A `matchAttribute` constraint that is wider than a card.
    by_value: Mapping[int, ItemType]  # Under each value of that.


class ItemGroup(NamedTuple):
    bundles: list[Bundle]
    singles: list[Singles]
    is_whole: bool  # False if the items leave out some request or constraint of the group.

    @property
    def slots(self) -> set[int]:
        return {slot for bundle in self.bundles for slot in bundle.slots} | {each.slot for each in self.singles}

    def types(self) -> Iterator[tuple[ItemType, int]]:
        """Each type that an item may be taken for, with the number of those items."""
        for bundle in self.bundles:
            yield bundle.type, 1
        for each in self.singles:
            variants = (each.type, each.kept_apart, *each.by_value.values())
            yield from ((variant, each.copies) for variant in variants if variant is not None)


def pays_to_pack(problem: Problem, slots: Sequence[Slot]) -> bool:
    constraints = {index for slot in slots for option in slot.options for index in option.constraints}
    sharing = [slot.options[0] for slot in slots if slot.options[0].costs]
    is_spread = any(option.count > 1 and option.constraints for option in sharing)
    shares = sum(1 for option in sharing if is_spread or sum(map(bool, option.costs[0][1])) > 1)
    fallbacks = sum(1 for slot in slots if len(slot.options) > 1 and not slot.options[0].costs)
    partitions = sum(1 for slot in slots if slot.options[0].usable & problem.counters.drawing)
    return (
        max(len(constraints), fallbacks) >= _FEWEST_CONSTRAINTS
        or partitions >= _FEWEST_PARTITIONS
        or shares >= _FEWEST_SHARES
    )


def item_groups(problem: Problem, demands: Sequence[SlotDemand], placements: Placements) -> Iterator[ItemGroup]:
    """Those that it pays to pack. `demands` has every slot's, before any device is taken."""
    matching, distinct = _covered_slots(problem, distinct=False), _covered_slots(problem, distinct=True)
    tied = connected(matching, (1 << len(demands)) - 1)
    for rivals in connected([*_competing_slots(demands, placements.cards), *tied, *distinct], 0):
        if not pays_to_pack(problem, [problem.slots[slot] for slot in bitset.members(rivals)]):
            continue
        bundles: list[Bundle] = []
        singles: list[Singles] = []
        is_whole = True
        for together in (slots for slots in tied if slots & rivals):
            slots = list(bitset.members(together))
            is_matched = any(together & covered for covered in matching)
            is_confined = is_matched or _wants_one_device(problem, slots[0], placements)
            if is_confined and (found := placements.of([demands[slot] for slot in slots])) is not None:
                bundles.append(Bundle(slots, found))
                is_whole &= not any(together & covered for covered in distinct)
            else:
                loose = [each for slot in slots if (each := _singles(problem, slot, demands[slot], placements))]
                singles += loose
                is_whole &= bool(loose) and not is_matched and loose[0].kept_apart is not None
        if bundles or singles:
            yield ItemGroup(bundles, singles, is_whole)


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


def _wants_one_device(problem: Problem, slot: int, placements: Placements) -> bool:
    """One share, or one partition of several alternatives. Either goes into one bin with no constraint."""
    options = problem.slots[slot].options
    in_bins = problem.shareable | (placements.partitioned if len(options) > 1 else 0)
    return all(option.count == 1 and not option.usable & ~in_bins for option in options)


def _singles(problem: Problem, slot: int, demand: SlotDemand, placements: Placements) -> Singles | None:
    in_bins = placements.partitioned if demand.option.usable & placements.partitioned else problem.shareable
    if len(problem.slots[slot].options) > 1 or demand.devices & ~in_bins:
        return None
    anywhere = placements.of_one(demand)
    match = next((index for index in demand.option.constraints if not problem.constraints[index].distinct), None)
    values = () if match is None else problem.constraints[match].values
    by_value = {value: placements.of_one(demand.within(value)) for value in values}
    return Singles(slot, demand.wanted, anywhere, placements.kept_apart(slot, demand), match, by_value)
