"""Whether the claims that are left can all be packed into the node."""

from collections import Counter
from collections.abc import Mapping, Sequence
from enum import Enum, auto
from itertools import takewhile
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
# Items under `distinctAttribute` are each of their own type, so the ways to fill a bin multiply with their number.
_MOST_KEPT_APART = 11


class Packing(Enum):
    IMPOSSIBLE = auto()
    FITS = auto()
    ITEMS_FIT = auto()  # But there are requests or constraints that they leave out.
    UNKNOWN = auto()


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
    def __init__(
        self, problem: Problem, group: ItemGroup, kinds: Sequence[Kind], placements: Placements, partitions: Partitions
    ) -> None:
        self.slots = {slot for item in group.items for slot in item.slots}
        self._placements = placements
        self._problem = problem
        self._most_items = len(group.items)  # Lowered whenever bins turn out to have too many fillings.
        counts: Counter[tuple[Placement, ...]] = Counter()
        for item in group.items:
            counts[item.placements] += item.copies
            if item.kept_apart:
                counts[item.kept_apart] += item.copies
        selected = sorted({option.usable for slot in self.slots for option in problem.slots[slot].options})
        sizes = {kind.devices: partitions.size_of(kind.devices) for kind in kinds}
        weights = dict(zip(counts, weigh(list(counts), selected, sizes), strict=True))
        types = _largest_first(weights)
        self._hardware = Hardware(problem, types, kinds, partitions)
        self._completion = BinCompletion([(counts[each], weights[each]) for each in types], partitions.budget)
        loads = dict(zip(types, self._completion.loads, strict=True))
        self._items = [
            (item, loads[item.placements], loads[item.kept_apart or item.placements]) for item in group.items
        ]
        self._is_exact = group.is_whole and not group.has_loose_constraints and self._hardware.counts_exactly

    def pack(self, state: State, demands: Mapping[int, SlotDemand], present: int) -> Packing:
        """`demands` has what is left of slot `present` and of the later ones, by slot."""
        items = [each for each in self._items if each[0].slots[-1] in demands]
        if len(items) > self._most_items:
            return Packing.UNKNOWN
        is_strict = sum(1 for item, _, _ in items if item.kept_apart) <= _MOST_KEPT_APART
        load, begun = 0, []
        for item, loose_load, strict_load in items:
            first, one = item.slots[0], strict_load if is_strict else loose_load
            if first > present:
                load += one * item.copies
            elif item.copies > 1 or item.kept_apart:
                load += one * demands[first].wanted
            else:
                begun.append(
                    self._placements.of([demands[slot] for slot in item.slots if slot in demands], state.scopes)
                )
        try:
            sections = self._hardware.sections(state, self._constraints_of_claim(present) if is_strict else ())
            fits = self._fits(load, sections, [each for each in begun if each is not None])
        except (TooManyFillingsError, TooIntricateError):
            self._most_items = len(items) * 2 // 3
            return Packing.UNKNOWN
        if not fits:
            return Packing.IMPOSSIBLE
        return Packing.FITS if self._is_exact and is_strict and None not in begun else Packing.ITEMS_FIT

    def _constraints_of_claim(self, slot: int) -> set[int]:
        """Those that cover the slot, or a later one of its claim."""
        slots = self._problem.slots
        rest = takewhile(lambda each: each.claim == slots[slot].claim, slots[slot:])
        return {index for each in rest for option in each.options for index in option.constraints}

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
