"""Bins, and for each the list of all the sets of items that fit in it."""

from collections.abc import Sequence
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
    yields: tuple[int, ...]  # For each bin, the vectors of partitions that it can supply. See `partitions`.


class Loads:
    """A *load* is one integer that holds a number of items of each type and, below those, their total weights."""

    def __init__(self, types: Sequence[tuple[int, Sequence[int]]]) -> None:
        """`types` has, for each, the most items of it and the weights of one."""
        counts, self.weights_of = [count for count, _ in types], [weights for _, weights in types]
        self.totals = [sum(map(mul, counts, column)) for column in zip(*self.weights_of, strict=True)]
        self.weights = Fields(len(self.totals), max(self.totals))
        self.counts = Fields(len(counts), max(counts), start=self.weights.end)
        self.of_one = [self.weights.pack(each) | self.counts.unit(index) for index, each in enumerate(self.weights_of)]


class Filling(NamedTuple):
    load: int
    uses: int  # Of the common room.
    leaves_room_for: int  # The count fields of the types of which one more would fit, at no cost to other bins.


@dataclass(frozen=True, eq=False)
class BinFillings:
    offered: int  # The load that they were chosen from.
    best_first: list[Filling]  # By the first weight.
    most: list[int]  # Of each weight.


class Fillings:
    """A list that was made for more items serves for fewer, so most are made once in a search."""

    def __init__(self, loads: Loads, budget: Budget) -> None:
        self._loads = loads
        self._budget = budget
        self._by_section: dict[Section, tuple[BinFillings, ...]] = {}
        self._by_bin: dict[tuple[Bin, int, int], BinFillings] = {}

    def of(self, section: Section, load: int) -> tuple[BinFillings, ...]:
        """For each of its bins."""
        known = self._by_section.get(section)
        if known is None or not all(self._loads.counts.covers(each.offered, load) for each in known):
            pairs = zip(section.shape.bins, section.yields, strict=True)
            known = self._by_section[section] = tuple(self._of_bin(section, *pair, load) for pair in pairs)
        return known

    def _of_bin(self, section: Section, bin_: Bin, vectors: int, load: int) -> BinFillings:
        used_fields = section.shape.fields.touched_by(bitset.union(entry.uses for entry in bin_.entries))
        key = bin_, section.room & used_fields, vectors
        known = self._by_bin.get(key)
        if known is None or not self._loads.counts.covers(known.offered, load):
            known = self._by_bin[key] = self._ranked(bin_, self._combinations(section, bin_, vectors, load), load)
        return known

    def _combinations(self, section: Section, bin_: Bin, vectors: int, load: int) -> set[tuple[int, int]]:
        """The load of each set of items that fits, with what it uses of the common room."""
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

    def _ranked(self, bin_: Bin, found: set[tuple[int, int]], offered: int) -> BinFillings:
        loads = self._loads
        self._budget.spend(2 * len(found))
        room_for = dict.fromkeys(found, 0)
        for type_ in {entry.type for entry in bin_.entries}:
            bits, one = loads.counts.bits(type_), loads.of_one[type_]
            for taken, uses in found:
                if taken & bits and (smaller := (taken - one, uses)) in room_for:
                    room_for[smaller] |= bits
        fillings = [Filling(taken, uses, bits) for (taken, uses), bits in room_for.items()]
        largest = loads.weights.largest
        fillings.sort(key=lambda filling: (-(filling.load & largest), filling))
        most = [max([taken >> shift & largest for taken, _ in found]) for shift in loads.weights.shifts]
        return BinFillings(offered, fillings, most)
