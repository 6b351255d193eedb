"""Bins, and for each the list of all the sets of items that fit in it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from operator import mul
from typing import NamedTuple

from allocator.dra.search.budget import Budget
from allocator.dra.search.fields import Fields
from allocator.model import bitset

_MOST_FILLINGS = 6_000  # Of one bin.


class TooManyFillingsError(Exception):
    """So many items fit in one bin that listing their combinations would cost more than it saves."""


class Entry(NamedTuple):
    """One way to put an item of a type in a bin."""

    type: int
    uses: int  # Of the room of the bin's section.
    partitions: int  # As a vector of the bin's yield.


class Bin(NamedTuple):
    entries: tuple[Entry, ...]
    common: int  # The fields of the room that other bins use too.


@dataclass(frozen=True, eq=False)
class Shape:
    """Bins that draw on one room, such as the cards under a PCIe root with its NICs. Like sections share one."""

    bins: tuple[Bin, ...]
    fields: Fields  # Of the room.


class Section(NamedTuple):
    shape: Shape
    room: int  # With its guards.
    yields: tuple[int, ...]  # For each bin, the vectors of partitions that it can supply (`partitions`); 0 if shut.


class Loads:
    """A *load* is one integer that holds a number of items of each type and, below those, their total weights."""

    def __init__(self, types: Sequence[tuple[int, Sequence[int]]]) -> None:
        """`types` has, for each, the most items of it and the weights of one."""
        counts, self.weights_of = [count for count, _ in types], [weights for _, weights in types]
        self.totals = [sum(map(mul, counts, column)) for column in zip(*self.weights_of, strict=True)]
        self.weights = Fields(len(self.totals), max(self.totals))
        self.counts = Fields(len(counts), max(counts), start=self.weights.end)
        self.of_one = [self.weights.pack(each) | self.counts.unit(index) for index, each in enumerate(self.weights_of)]
        self._items: dict[int, list[int]] = {}

    def items(self, load: int) -> list[int]:
        """The type of each."""
        if (types := self._items.get(load)) is None:
            counts, width, types = load >> self.counts.start, self.counts.width, []
            while counts:
                types.append(bitset.lowest(counts) // width)
                counts -= 1 << types[-1] * width
            self._items[load] = types
        return types


Filling = tuple[int, int]  # A load, and what it uses of the common room.


class BinFillings:
    """`offered` is the load that they were chosen from, and `common` the common room that they were chosen for."""

    def __init__(self, loads: Loads, bin_: Bin, found: set[Filling], offered: int, common: int) -> None:
        self.offered, self.common = offered, common
        self._found = found
        self._types = [(loads.of_one[each], loads.counts.bits(each)) for each in {entry.type for entry in bin_.entries}]
        self._room_for: dict[Filling, int] = {}  # Few fillings are ever asked about.
        first_weight = loads.weights.largest
        self.best_first = sorted(found, key=lambda filling: -(filling[0] & first_weight))
        self.most = loads.weights.unpack(loads.weights.greatest(load for load, _ in self.best_first))  # Of each weight.

    def room_for(self, load: int, uses: int) -> int:
        """The count fields of the types of which one more would fit beside a filling, at no cost to other bins."""
        if (fields := self._room_for.get((load, uses))) is None:
            fields = sum([bits for one, bits in self._types if (load + one, uses) in self._found])
            self._room_for[load, uses] = fields
        return fields


class _Rates(NamedTuple):
    """A weight that cannot be had without using a field of the common room."""

    weight: int
    axis: int
    amounts: set[tuple[int, int]]  # Of both, for one item.


class Fillings:
    """A list that was made for more items or more common room serves for less, so most are made once in a search."""

    def __init__(self, loads: Loads, budget: Budget) -> None:
        self._loads = loads
        self._budget = budget
        self._by_section: dict[Section, tuple[BinFillings, ...]] = {}
        self._by_bin: dict[tuple[Bin, int, int], BinFillings] = {}
        self._rates: dict[Shape, list[_Rates]] = {}

    def of(self, section: Section, load: int) -> tuple[BinFillings, ...]:
        """For each of its bins."""
        known = self._by_section.get(section)
        if known is None or not all(self._loads.counts.covers(each.offered, load) for each in known):
            pairs = zip(section.shape.bins, section.yields, strict=True)
            known = self._by_section[section] = tuple(self._of_bin(section, *pair, load) for pair in pairs)
        return known

    def _of_bin(self, section: Section, bin_: Bin, vectors: int, load: int) -> BinFillings:
        fields = section.shape.fields
        used_fields = fields.touched_by(bitset.union(entry.uses for entry in bin_.entries))
        key = bin_, section.room & used_fields & ~bin_.common, vectors
        known, common = self._by_bin.get(key), section.room & bin_.common
        if known is None or not (
            self._loads.counts.covers(known.offered, load) and fields.covers(known.common, common)
        ):
            found = self._combinations(section, bin_, vectors, load)
            self._budget.spend(10 + len(found) // 2)
            known = self._by_bin[key] = BinFillings(self._loads, bin_, found, load, common)
        return known

    def _combinations(self, section: Section, bin_: Bin, vectors: int, load: int) -> set[Filling]:
        room, room_guards = section.room, section.shape.fields.guards
        count_guards = self._loads.counts.guards
        offered = load | count_guards
        found = [(0, 0, 0)]
        for type_, more_uses, more_partitions in bin_.entries:
            more_load, last = self._loads.of_one[type_], found
            while last:
                self._budget.spend(1 + len(last) // 6)
                last = [
                    (taken + more_load, uses + more_uses, partitions + more_partitions)
                    for taken, uses, partitions in last
                    if (room - uses - more_uses) & room_guards == room_guards
                    and vectors >> partitions + more_partitions & 1
                    and (offered - taken - more_load) & count_guards == count_guards
                ]
                found += last
                if len(found) > _MOST_FILLINGS:
                    raise TooManyFillingsError
        return {(taken, uses & bin_.common) for taken, uses, _ in found}

    def limits(self, section: Section) -> list[int]:
        """The most of each weight that the common room allows a section's bins between them."""
        limits, shape = list(self._loads.totals), section.shape
        if shape not in self._rates:
            self._rates[shape] = list(self._rates_of(shape))
        for index, axis, rates in self._rates[shape]:
            room = shape.fields.get(section.room, axis)
            limits[index] = min(limits[index], max([room * weight // use for weight, use in rates], default=0))
        return limits

    def _rates_of(self, shape: Shape) -> Iterator[_Rates]:
        entries = {(entry.type, entry.uses) for each in shape.bins for entry in each.entries}
        common = bitset.union(each.common for each in shape.bins)
        for axis in (axis for axis in range(len(shape.fields.shifts)) if common & shape.fields.unit(axis)):
            self._budget.spend(len(entries) + len(self._loads.totals))
            uses = [(self._loads.weights_of[type_], shape.fields.get(uses, axis)) for type_, uses in entries]
            for index in range(len(self._loads.totals)):
                if all(use for weights, use in uses if weights[index]):
                    yield _Rates(index, axis, {(weights[index], use) for weights, use in uses if use})
