"""Bin packing, largest item first, trying one of each set of like bins and remembering dead ends."""

from collections.abc import Sequence
from itertools import accumulate
from math import gcd
from typing import NamedTuple

from allocator.dra.search.budget import Budget
from allocator.dra.search.problem import Amounts

MAX_PIECES = 256  # Each is a level of recursion.
_SUM_BITS = 12  # Subset sums are tabled to this precision.


class Item(NamedTuple):
    size: Amounts
    copies: int  # Each goes in a different bin.
    bins: int  # Those that it may go in.


def pack(items: Sequence[Item], rooms: Sequence[Amounts], budget: Budget) -> list[int] | None:
    """For each item, a bin that holds a copy of it in a packing of them all; None if there is no packing."""
    axes = [Axis.of(items, rooms, axis) for axis in range(len(rooms[0]))]
    if not axes:  # Devices without capacities: only the choice of bins is left to settle.
        axes = [Axis([0] * len(items), [0] * len(rooms))]
    budget.spend(len(axes) * len(items) * (4 + len(rooms) // 4))
    if not all(axis.holds_the_largest(items) for axis in axes):
        return None
    axes.sort(key=lambda axis: -sum(axis.sizes) / (sum(axis.rooms) + 1))
    packer = _Packer(items, axes, budget)
    return packer.chosen if packer.place(0) else None


class Axis(NamedTuple):
    """One dimension of the sizes and the rooms, in the coarsest unit that loses nothing."""

    sizes: list[int]
    rooms: list[int]

    @classmethod
    def of(cls, items: Sequence[Item], rooms: Sequence[Amounts], axis: int) -> "Axis":
        unit = gcd(*(item.size[axis] for item in items)) or 1
        return cls([item.size[axis] // unit for item in items], [room[axis] // unit for room in rooms])

    def holds_the_largest(self, items: Sequence[Item]) -> bool:
        """For every size, the rooms must have places for all the items that are at least so large."""
        pieces = total = 0
        for size, copies in sorted(zip(self.sizes, (item.copies for item in items), strict=True), reverse=True):
            pieces += copies
            total += size * copies
            if size and sum([room // size for room in self.rooms]) < pieces:
                return False
        return total <= sum(self.rooms)


class _Packer:
    """A bin is one integer: the tightest axis lowest, the other axes above it, then the items that it accepts."""

    def __init__(self, items: Sequence[Item], axes: list[Axis], budget: Budget) -> None:
        self.budget = budget
        width = max(max(*axis.sizes, *axis.rooms) for axis in axes).bit_length() + 1
        self.low = (1 << width - 1) - 1
        self.guards = sum(1 << (axis + 1) * width - 1 for axis in range(len(axes)))
        first_flag = len(axes) * width
        main = axes[0]
        order = sorted(range(len(items)), key=lambda i: (items[i].bins.bit_count() > items[i].copies, -main.sizes[i]))
        flags = {item: 1 << first_flag + rank for rank, item in enumerate(order)}

        def packed(amounts: Sequence[int]) -> int:
            return sum(amount << axis * width for axis, amount in enumerate(amounts))

        self.bins = [
            packed(room) | self.guards | sum(flags[item] for item in order if items[item].bins >> index & 1)
            for index, room in enumerate(zip(*(axis.rooms for axis in axes), strict=True))
        ]
        sizes = [packed(size) for size in zip(*(axis.sizes for axis in axes), strict=True)]
        self.pieces = [(item, sizes[item], flags[item]) for item in order for _ in range(items[item].copies)]
        # Flags of items already placed no longer tell bins apart.
        self.relevant = [(1 << first_flag) - 1 | -flag for _, _, flag in self.pieces]
        self.coarseness = max(0, width - _SUM_BITS)
        coarse = [main.sizes[item] >> self.coarseness for item, _, _ in reversed(self.pieces)]
        reach = (2 << (self.low >> self.coarseness)) - 1
        self.sums = list(accumulate(coarse, lambda sums, size: (sums | sums << size) & reach, initial=1))[::-1]
        self.totals = list(accumulate(coarse))[::-1]
        self.interchangeable = len(axes) == 1 and all(
            item.copies == 1 and all(item.bins >> index & 1 for index, room in enumerate(main.rooms) if room >= size)
            for item, size in zip(items, main.sizes, strict=True)
        )
        self.chosen = [0] * len(items)
        self.dead_ends: set[tuple[int, ...]] = set()

    def place(self, depth: int) -> bool:
        if depth == len(self.pieces):
            return True
        bins, low, guards = self.bins, self.low, self.guards
        self.budget.spend(2 + len(bins) // 2)
        sums, coarseness = self.sums[depth], self.coarseness
        fillable = sum([(sums & (2 << ((room & low) >> coarseness)) - 1).bit_length() for room in bins]) - len(bins)
        if fillable < self.totals[depth]:
            return False
        relevant = self.relevant[depth]
        shapes = [room & relevant for room in bins]
        key = (depth, *sorted(shapes))
        if key in self.dead_ends:
            return False
        item, size, flag = self.pieces[depth]
        fitting = {shape for shape in shapes if shape & flag and (shape - size) & guards == guards}
        tightest_first = sorted(fitting, key=lambda shape: (shape & low, shape))
        if self.interchangeable and tightest_first and tightest_first[0] & low == size:
            # Whatever else could go in a bin that it fills exactly can take its place elsewhere.
            del tightest_first[1:]
        for shape in tightest_first:
            index = shapes.index(shape)
            before = bins[index]
            bins[index] = before - size - flag
            if self.place(depth + 1):
                self.chosen[item] = index
                return True
            bins[index] = before
        self.dead_ends.add(key)
        return False
