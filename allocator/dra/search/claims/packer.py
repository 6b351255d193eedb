"""Whether the claims that are left can all be packed into the node."""

from collections import Counter
from collections.abc import Mapping, Sequence
from math import prod

from allocator.dra.search.claims.completion import BinCompletion
from allocator.dra.search.claims.fillings import Section, TooManyFillingsError
from allocator.dra.search.claims.hardware import Hardware
from allocator.dra.search.claims.items import ItemGroup, item_groups
from allocator.dra.search.claims.placements import Placement, Placements
from allocator.dra.search.claims.weights import weigh
from allocator.dra.search.demands import SlotDemand
from allocator.dra.search.partitions import MAX_VECTORS, Kind, Partitions, TooIntricateError
from allocator.dra.search.problem import Problem, State
from allocator.model import bitset

_MOST_BINS = 400  # Each is a level of recursion.


def claim_packers(problem: Problem, demands: Sequence[SlotDemand], partitions: Partitions) -> list["ClaimPacker"]:
    """One for each group of requests that it pays to pack. `demands` has every slot's, before any device is taken."""
    options = [option for slot in problem.slots for option in slot.options]
    # With either of these, the devices that are taken do not tell what is left of the counters.
    if any(option.admin or option.usable & problem.shareable & problem.counters.drawing for option in options):
        return []
    placements = Placements(problem, partitions.cards, partitions.budget)
    packers = []
    for group in item_groups(problem, demands, placements):
        kinds = _kinds(problem, group, partitions.cards)
        bins = {placement.home for item in group.items for placement in item.placements}
        if len(bins) <= _MOST_BINS and prod(kind.most + 1 for kind in kinds) <= MAX_VECTORS:
            packers.append(ClaimPacker(problem, group, kinds, placements, partitions))
    return packers


class ClaimPacker:
    """Its "no" is always right, and so is its "yes" if it `is_exact`."""

    def __init__(
        self, problem: Problem, group: ItemGroup, kinds: Sequence[Kind], placements: Placements, partitions: Partitions
    ) -> None:
        self.slots = {slot for item in group.items for slot in item.slots}
        self._placements = placements
        self._has_given_up = False
        counts: Counter[tuple[Placement, ...]] = Counter()
        for item in group.items:
            counts[item.placements] += item.copies
        selected = sorted({option.usable for slot in self.slots for option in problem.slots[slot].options})
        sizes = {kind.devices: partitions.size_of(kind.devices) for kind in kinds}
        weights = dict(zip(counts, weigh(list(counts), selected, sizes), strict=True))
        types = _largest_first(weights)
        self._hardware = Hardware(problem, types, kinds, partitions)
        self._completion = BinCompletion([(counts[each], weights[each]) for each in types], partitions.budget)
        loads = dict(zip(types, self._completion.loads, strict=True))
        self._items = [(item, loads[item.placements]) for item in group.items]
        self.is_exact = group.is_whole and self._hardware.counts_exactly

    def can_complete(self, state: State, demands: Mapping[int, SlotDemand], present: int) -> bool | None:
        """`demands` has what is left of slot `present` and of the later ones, by slot. None if it cannot tell."""
        if self._has_given_up:
            return None
        load, begun = 0, []
        for item, its_load in self._items:
            first = item.slots[0]
            if first > present:
                load += its_load * item.copies
            elif item.copies > 1 and first in demands:
                load += its_load * demands[first].wanted
            elif item.slots[-1] >= present and (rest := [demands[slot] for slot in item.slots if slot in demands]):
                begun.append(self._placements.of(rest, state.scopes))
        try:
            return self._fits(load, self._hardware.sections(state), [each for each in begun if each is not None])
        except (TooManyFillingsError, TooIntricateError):
            self._has_given_up = True
            return None

    def _fits(self, load: int, sections: list[Section], begun: list[tuple[Placement, ...]]) -> bool:
        """What is left of an item that is partly served is of no known type, so its placements are tried in turn."""
        if not begun:
            return self._completion.fits(load, sections)
        outcomes = (self._hardware.after(sections, placement) for placement in begun[0])
        return any(after is not None and self._fits(load, after, begun[1:]) for after in outcomes)


def _largest_first(weights: Mapping[tuple[Placement, ...], Sequence[int]]) -> list[tuple[Placement, ...]]:
    totals = [sum(column) or 1 for column in zip(*weights.values(), strict=True)]

    def size(placements: tuple[Placement, ...]) -> float:
        return sum(weight / total for weight, total in zip(weights[placements], totals, strict=True))

    return sorted(weights, key=size, reverse=True)


def _kinds(problem: Problem, group: ItemGroup, cards: Sequence[int]) -> list[Kind]:
    """The partitions that any alternative selects, each with the most that one card could be asked for and have."""
    partitioned = bitset.union(cards)
    wanted: Counter[int] = Counter()
    for item in group.items:
        for option in (option for slot in item.slots for option in problem.slots[slot].options):
            if kind := option.usable & partitioned:
                wanted[kind] += max(option.count, 1)
    return [Kind(kind, min(count, max((kind & card).bit_count() for card in cards))) for kind, count in wanted.items()]
