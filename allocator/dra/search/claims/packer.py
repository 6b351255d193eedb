"""Whether the claims that are left can all be packed into the node."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from enum import Enum, auto
from itertools import islice
from math import prod
from typing import NamedTuple

from allocator.dra.search.claims.fillings import Loads, Section, TooManyFillingsError
from allocator.dra.search.claims.hardware import Hardware
from allocator.dra.search.claims.items import ItemGroup, Singles, item_groups
from allocator.dra.search.claims.placements import ItemType, Placements
from allocator.dra.search.claims.strategy import Strategy
from allocator.dra.search.claims.weights import Scales
from allocator.dra.search.demands import SlotDemand
from allocator.dra.search.partitions import MAX_VECTORS, Kind, Partitions, TooIntricateError
from allocator.dra.search.problem import Problem, State
from allocator.model import bitset

_MOST_BINS = 400  # Each is a level of recursion.
# Partitions under `distinctAttribute` are mostly of their own type, and the ways to fill a card multiply with those.
_MOST_KEPT_APART, _MOST_KEPT_APART_IF_WARY = 11, 14
_MOST_WIDE = 64  # Constraints that are given values. Each is a level of recursion.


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
    copies: int
    is_partition: bool
    match: int | None
    loose: int
    kept_apart: int
    by_value: dict[int, int]

    @classmethod
    def of(cls, singles: Singles, load: Mapping[ItemType, int]) -> "_SingleLoads":
        by_value = {value: load[each] for value, each in singles.by_value.items()}
        loose, kept_apart = load[singles.type], load[singles.kept_apart or singles.type]
        is_partition = any(placement.card for placement in singles.type)
        return cls(singles.slot, singles.copies, is_partition, singles.match, loose, kept_apart, by_value)

    def of_one(self, keeps_apart: bool) -> int:
        """With no value chosen for `match`."""
        return self.kept_apart if keeps_apart else self.loose


class _Wide(NamedTuple):
    """The singles under a `matchAttribute` that is wider than a card."""

    match: int
    loose: int  # Their load while it has no value.
    by_value: dict[int, int]


class ClaimPacker:
    def __init__(
        self, problem: Problem, group: ItemGroup, kinds: Sequence[Kind], placements: Placements, partitions: Partitions
    ) -> None:
        self.slots = group.slots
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
        loads = Loads([(counts[each], weights[each]) for each in types])
        # For loads without and with values for wide constraints. The first has far shorter lists of fillings.
        self._loose, self._strict = Strategy(loads, partitions.budget), Strategy(loads, partitions.budget)
        load = dict(zip(types, loads.of_one, strict=True))
        self._bundle_loads = [(bundle.slots, load[bundle.type]) for bundle in group.bundles]
        self._single_loads = [_SingleLoads.of(each, load) for each in group.singles]
        self._values: dict[int, int] = {}  # That last fitted, by constraint.
        self._is_exact = group.is_whole and self._hardware.counts_exactly

    def pack(self, state: State, demands: Mapping[int, SlotDemand], present: int, *, is_wary: bool) -> Packing:
        """`demands` has what is left of slot `present` and of the rest of its claim. Later claims are untouched.

        Giving values to constraints that are wider than a card is dear and seldom matters, so it waits for `is_wary`.
        """
        left = [slot for slot in self.slots if slot > present or slot in demands]
        if len(left) > self._most_slots or self._hardware.bin_count > _MOST_BINS:
            return Packing.UNKNOWN
        load, begun = self._bundles_left(state, demands, present)
        singles = [
            (each, demands[present].wanted if each.slot == present else each.copies)
            for each in self._single_loads
            if each.slot in left
        ]
        apart = {each.kept_apart for each, _ in singles if each.kept_apart != each.loose and each.is_partition}
        keeps_apart = len(apart) <= (_MOST_KEPT_APART_IF_WARY if is_wary else _MOST_KEPT_APART)
        loose = sum(wanted * each.of_one(keeps_apart) for each, wanted in singles)
        wide = _wide_claims(singles, state, keeps_apart) if is_wary else []
        try:
            sections = self._hardware.sections(
                state, self._placements.open_rules(left, state, demands) if keeps_apart else {}
            )
            outcomes = self._outcomes(sections, [each for each in begun if each is not None])
            fits = any(
                self._loose.fits(after, load + loose, load + loose) and self._values_fit(after, load + loose, wide)
                for after in outcomes
            )
        except (TooManyFillingsError, TooIntricateError):
            self._most_slots = len(left) * 2 // 3
            return Packing.UNKNOWN
        if not fits:
            return Packing.IMPOSSIBLE
        return Packing.FITS if self._is_exact and keeps_apart and None not in begun else Packing.ITEMS_FIT

    def _values_fit(self, sections: list[Section], load: int, wide: list[_Wide]) -> bool:
        """Whether each wide constraint can have a value. Those that fitted last time mostly do again."""
        offered = load + sum(sum(set(each.by_value.values())) for each in wide)

        def choose(load: int, rest: list[_Wide]) -> bool:
            if not rest:
                return True
            match, loose, by_value = rest[0]
            for value in sorted(by_value, key=lambda value: value != self._values.get(match)):
                after = load - loose + by_value[value]
                if self._strict.fits(sections, after, offered) and choose(after, rest[1:]):
                    self._values[match] = value
                    return True
            return False

        if wide and all(self._values.get(each.match) in each.by_value for each in wide):
            change = sum(each.by_value[self._values[each.match]] - each.loose for each in wide)
            if self._strict.fits(sections, load + change, offered):
                return True
        return choose(load, wide)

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


def _wide_claims(singles: Sequence[tuple[_SingleLoads, int]], state: State, keeps_apart: bool) -> list[_Wide]:
    """`singles` come with the number wanted."""
    by_match: dict[int, list[tuple[_SingleLoads, int]]] = {}
    for each, wanted in singles:
        if each.match is not None:
            by_match.setdefault(each.match, []).append((each, wanted))
    return [
        _Wide(
            match,
            sum(wanted * each.of_one(keeps_apart) for each, wanted in together),
            {value: sum(n * each.by_value[value] for each, n in together) for value in state.scopes[match].values},
        )
        for match, together in islice(by_match.items(), _MOST_WIDE)
    ]


def _kinds(problem: Problem, group: ItemGroup, cards: Sequence[int]) -> list[Kind]:
    """The partitions that any alternative selects, each with the most that one card could be asked for and have."""
    partitioned = bitset.union(cards)
    wanted: Counter[int] = Counter()
    for slot in sorted(group.slots):
        for option in problem.slots[slot].options:
            if kind := option.usable & partitioned:
                wanted[kind] += max(option.count, 1)
    return [Kind(kind, min(count, max((kind & card).bit_count() for card in cards))) for kind, count in wanted.items()]
