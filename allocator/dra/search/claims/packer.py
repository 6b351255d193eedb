"""Whether the claims that are left can all be packed into the node."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from enum import Enum, auto
from itertools import takewhile
from math import prod
from typing import NamedTuple

from allocator.dra.search.claims.completion import BinCompletion
from allocator.dra.search.claims.fillings import Section, TooManyFillingsError
from allocator.dra.search.claims.hardware import Hardware
from allocator.dra.search.claims.items import ItemGroup, Singles, item_groups
from allocator.dra.search.claims.placements import ItemType, Placements
from allocator.dra.search.claims.weights import Scales
from allocator.dra.search.demands import SlotDemand
from allocator.dra.search.partitions import MAX_VECTORS, Kind, Partitions, TooIntricateError
from allocator.dra.search.problem import Problem, State
from allocator.model import bitset

_MOST_BINS = 400  # Each is a level of recursion.
# Items under `distinctAttribute` are each of their own type, so the ways to fill a bin multiply with their number.
_MOST_KEPT_APART = 14
_MOST_VALUE_CHOICES = 8  # Of constraints that are wider than a card. Each choice is packed on its own.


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
    if any(amount < 0 for option in options for _, cost in option.costs for amount in cost):
        return []  # Packing counts on items that never make room.
    placements = Placements(problem, partitions.cards, partitions.budget)
    packers = []
    for group in item_groups(problem, demands, placements):
        kinds = _kinds(problem, group, partitions.cards)
        bins = {placement.home for each, _ in group.types() for placement in each}
        if len(bins) <= _MOST_BINS and prod(kind.most + 1 for kind in kinds) <= MAX_VECTORS:
            packers.append(ClaimPacker(problem, group, kinds, placements, partitions))
    return packers


class _SingleLoads(NamedTuple):
    """The load of one of some `Singles`, as each of its types."""

    slot: int
    match: int | None
    loose: int
    kept_apart: int
    by_value: dict[int, int]

    @classmethod
    def of(cls, singles: Singles, load: Mapping[ItemType, int]) -> "_SingleLoads":
        by_value = {value: load[each] for value, each in singles.by_value.items()}
        return cls(singles.slot, singles.match, load[singles.type], load[singles.kept_apart or singles.type], by_value)

    def of_one(self, keeps_apart: bool) -> int:
        """With no value chosen for `match`."""
        return self.kept_apart if keeps_apart else self.loose


class ClaimPacker:
    def __init__(
        self, problem: Problem, group: ItemGroup, kinds: Sequence[Kind], placements: Placements, partitions: Partitions
    ) -> None:
        self.slots = group.slots
        self._problem = problem
        self._placements = placements
        self._most_slots = len(self.slots)  # Lowered whenever bins turn out to have too many fillings.
        counts: Counter[ItemType] = Counter()
        for item_type, count in group.types():
            counts[item_type] += count
        selected = sorted({option.usable for slot in self.slots for option in problem.slots[slot].options})
        sizes = {kind.devices: partitions.size_of(kind.devices) for kind in kinds}
        regions = sorted({value for each in group.singles for value in each.by_value})
        weights = dict(zip(counts, Scales(selected, sizes, regions).weigh(list(counts)), strict=True))
        types = sorted(weights, key=weights.__getitem__, reverse=True)
        self._hardware = Hardware(problem, types, kinds, partitions)
        self._completion = BinCompletion([(counts[each], weights[each]) for each in types], partitions.budget)
        load = dict(zip(types, self._completion.loads, strict=True))
        self._bundle_loads = [(bundle.slots, load[bundle.type]) for bundle in group.bundles]
        self._single_loads = [_SingleLoads.of(each, load) for each in group.singles]
        self._is_exact = group.is_whole and self._hardware.counts_exactly

    def pack(self, state: State, demands: Mapping[int, SlotDemand], present: int) -> Packing:
        """`demands` has what is left of slot `present` and of the later ones, by slot."""
        slots_left = len(self.slots & demands.keys())
        if slots_left > self._most_slots or self._hardware.bin_count > _MOST_BINS:
            return Packing.UNKNOWN
        load, begun = self._bundles_left(state, demands, present)
        singles = [(each, demands[each.slot].wanted) for each in self._single_loads if each.slot in demands]
        keeps_apart = sum(each.kept_apart != each.loose for each, _ in singles) <= _MOST_KEPT_APART
        loose = sum(wanted * each.of_one(keeps_apart) for each, wanted in singles)
        loads, offered = _loads_of_singles(singles, state, keeps_apart)
        try:
            sections = self._hardware.sections(state, self._constraints_of_claim(present) if keeps_apart else ())
            outcomes = self._outcomes(sections, [each for each in begun if each is not None])
            # With no values chosen there are far fewer types of item, so most failures show sooner that way.
            stages = [[load + loose], [load + more for more in loads]]
            fits = any(self._completion.fits(stages, load + offered, after) for after in outcomes)
        except (TooManyFillingsError, TooIntricateError):
            self._most_slots = slots_left * 2 // 3
            return Packing.UNKNOWN
        if not fits:
            return Packing.IMPOSSIBLE
        return Packing.FITS if self._is_exact and keeps_apart and None not in begun else Packing.ITEMS_FIT

    def _bundles_left(
        self, state: State, demands: Mapping[int, SlotDemand], present: int
    ) -> tuple[int, list[ItemType | None]]:
        """The load of those that are untouched, and the placements of the rest of each that is partly served."""
        load, begun = 0, []
        for slots, its_load in self._bundle_loads:
            if slots[0] > present:
                load += its_load
            elif slots[-1] in demands:
                begun.append(self._placements.of([demands[slot] for slot in slots if slot in demands], state.scopes))
        return load, begun

    def _outcomes(self, sections: list[Section], begun: Sequence[ItemType]) -> Iterator[list[Section]]:
        """What each way to place these items leaves."""
        if not begun:
            yield sections
            return
        for placement in begun[0]:
            if (after := self._hardware.after(sections, placement)) is not None:
                yield from self._outcomes(after, begun[1:])

    def _constraints_of_claim(self, slot: int) -> set[int]:
        """Those that cover the slot, or a later one of its claim."""
        slots = self._problem.slots
        rest = takewhile(lambda each: each.claim == slots[slot].claim, slots[slot:])
        return {index for each in rest for option in each.options for index in option.constraints}


def _loads_of_singles(
    singles: Sequence[tuple[_SingleLoads, int]], state: State, keeps_apart: bool
) -> tuple[set[int], int]:
    """Loads of which one must fit, by the values chosen for wide constraints, and a load that covers them all.

    `singles` come with the number wanted. Values are chosen for the first constraint, then from the last backwards.
    """
    by_match: dict[int | None, list[tuple[_SingleLoads, int]]] = {}
    for each, wanted in (*singles[:1], *reversed(singles[1:])):
        by_match.setdefault(each.match, []).append((each, wanted))
    loads, offered = {0}, 0
    for match, together in by_match.items():
        loose = sum(wanted * each.of_one(keeps_apart) for each, wanted in together)
        values = () if match is None else state.scopes[match].values
        strict = {sum(wanted * each.by_value[value] for each, wanted in together) for value in values}
        choices = strict if 0 < len(loads) * len(strict) <= _MOST_VALUE_CHOICES else {loose}
        loads = {load + choice for load in loads for choice in choices}
        offered += loose + sum(strict)
    return loads, offered


def _kinds(problem: Problem, group: ItemGroup, cards: Sequence[int]) -> list[Kind]:
    """The partitions that any alternative selects, each with the most that one card could be asked for and have."""
    partitioned = bitset.union(cards)
    wanted: Counter[int] = Counter()
    for slot in sorted(group.slots):
        for option in problem.slots[slot].options:
            if kind := option.usable & partitioned:
                wanted[kind] += max(option.count, 1)
    return [Kind(kind, min(count, max((kind & card).bit_count() for card in cards))) for kind, count in wanted.items()]
