"""Bin packing for items of several dimensions when the bins will be nearly full.

Few sets of items fill a bin well enough, so it fills one bin at a time, and subset sums lead straight to those sets.
An amount of every dimension is one *point* of a grid, so a set of sums is a bitset.
"""

from collections.abc import Hashable, Iterator, Sequence
from itertools import accumulate
from math import prod
from operator import mul, sub
from typing import NamedTuple

from allocator.dra.search.budget import Budget
from allocator.dra.search.packing import MAX_PIECES, Axis, Item, pack
from allocator.dra.search.problem import Amounts
from allocator.model import bitset

_MOST_SLACK = 4  # In all bins together, as a multiple of the largest item.
_MOST_POINTS = 1 << 14


class _Rest(NamedTuple):
    """An item that is left, with the bins that are left to it. Equal ones are interchangeable."""

    point: int
    bins: int
    first_alike: int  # The first item that is equal to it.


def pack_tightly(items: Sequence[Item], rooms: Sequence[Amounts], budget: Budget) -> list[int] | None:
    """As `pack`, to which it leaves the problems that do not suit it. Each item has one copy."""
    axes = [Axis.of(items, rooms, axis) for axis in range(len(rooms[0])) if any(each.size[axis] for each in items)]
    slack = tuple(sum(axis.rooms) - sum(axis.sizes) for axis in axes)
    if not (
        len(axes) > 1
        and all(0 <= spare <= _MOST_SLACK * max(axis.sizes) for axis, spare in zip(axes, slack, strict=True))
        and all(min(*axis.sizes, *axis.rooms) >= 0 and axis.holds_the_largest(items) for axis in axes)
        and prod(2 * max(axis.rooms) + 1 for axis in axes) <= _MOST_POINTS
        and len(rooms) + len(items) <= MAX_PIECES
        and all(any(each.size) for each in items)
    ):
        return pack(items, rooms, budget)
    return _Filler(axes, budget).pack(items, slack)


class _Filler:
    def __init__(self, axes: Sequence[Axis], budget: Budget) -> None:
        self._budget = budget
        self._rooms: list[Amounts] = list(zip(*(axis.rooms for axis in axes), strict=True))
        self._sizes: list[Amounts] = list(zip(*(axis.sizes for axis in axes), strict=True))
        # Twice the largest room, so that the sum of two points never spills into the next dimension.
        self._extents = [2 * max(axis.rooms) + 1 for axis in axes]
        self._strides = list(accumulate(self._extents[:-1], mul, initial=1))
        # The fullest first, since they have the fewest fillings.
        self._order = sorted(range(len(self._rooms)), key=lambda index: prod(self._rooms[index]))
        self._dead_ends: set[Hashable] = set()
        self._bins_of: dict[int, list[int]] = {}  # By `first_alike`, in the packing that was found.

    def pack(self, items: Sequence[Item], slack: Amounts) -> list[int] | None:
        rests = [
            _Rest(sum(map(mul, size, self._strides)), item.bins, items.index(item))
            for size, item in zip(self._sizes, items, strict=True)
        ]
        if not self._fill(0, tuple(sorted(rests, reverse=True)), slack):
            return None
        return [self._bins_of[each.first_alike].pop() for each in rests]

    def _fill(self, depth: int, rests: tuple[_Rest, ...], slack: Amounts) -> bool:
        """Whether the bins from `depth` on hold `rests`, largest first. `slack` is the room that they do not need."""
        if not rests:
            return True
        if (depth, rests) in self._dead_ends or not all(each.bins for each in rests):
            return False
        index = self._order[depth]
        room, bins_left = self._rooms[index], len(self._order) - depth
        self._budget.spend(8 + len(rests))
        within = self._box(room, room)
        sums = [1]  # Those that the items from each place on can make in this bin.
        for each in reversed(rests):
            with_it = sums[-1] << each.point & within if each.bins >> index & 1 else 0
            sums.append(with_it if each.bins == 1 << index else with_it | sums[-1])
        sums.reverse()
        # A bin that wastes more than its share leaves the others little choice, so those fillings come last.
        good = self._box(room, [spare // bins_left for spare in slack])
        for targets in (good, self._box(room, slack) & ~good):
            for chosen, point in self._fillings(rests, sums, index, targets, within, 0, 0):
                self._budget.spend(4 + len(rests) // 2)
                used = [point // stride % extent for stride, extent in zip(self._strides, self._extents, strict=True)]
                slack_after = tuple(map(sub, slack, map(sub, room, used)))
                if self._fill(depth + 1, self._after(rests, chosen, index), slack_after):
                    for place in bitset.members(chosen):
                        self._bins_of.setdefault(rests[place].first_alike, []).append(index)
                    return True
        self._dead_ends.add((depth, rests))
        return False

    def _box(self, room: Amounts, waste: Sequence[int]) -> int:
        """The points that fit in the room and leave no more than `waste` of it."""
        box = 1
        for most, spare, stride in zip(room, waste, self._strides, strict=True):
            least = max(most - spare, 0)
            box *= ((1 << (most + 1 - least) * stride) - 1) // ((1 << stride) - 1) << least * stride
        return box

    def _fillings(
        self, rests: Sequence[_Rest], sums: list[int], index: int, targets: int, within: int, start: int, point: int
    ) -> Iterator[tuple[int, int]]:
        """Each set of items from `start` on that takes `point` to one of the targets, with the point it reaches."""
        self._budget.spend(2)
        for place in range(start, len(rests)):
            each = rests[place]
            after = point + each.point
            is_open = each.bins >> index & 1 and (place == start or each != rests[place - 1])
            if is_open and targets >> after & sums[place + 1] and within >> after & 1:
                for chosen, total in self._fillings(rests, sums, index, targets, within, place + 1, after):
                    yield chosen | 1 << place, total
            if each.bins == 1 << index:
                return
        if targets >> point & 1:
            yield 0, point

    @staticmethod
    def _after(rests: Sequence[_Rest], chosen: int, index: int) -> tuple[_Rest, ...]:
        left = (each for place, each in enumerate(rests) if not chosen >> place & 1)
        return tuple(sorted([_Rest(point, bins & ~(1 << index), first) for point, bins, first in left], reverse=True))
