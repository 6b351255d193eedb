"""Bin packing for copies of items that must go to different groups of bins, when the bins will be nearly full.

Few sets of items fill a bin well enough, so it fills one bin at a time, and subset sums lead straight to those sets.
"""

from collections.abc import Hashable, Iterator, Sequence
from math import gcd
from typing import NamedTuple

from allocator.dra.search.budget import Budget
from allocator.dra.search.packing import MAX_PIECES, Item
from allocator.dra.search.problem import Amounts

_LARGEST_ROOM = 4096  # In units. Each is a bit of the subset sums.

Groups = Sequence[Sequence[int]]  # Each bin is in exactly one.


class _Rest(NamedTuple):
    """What is left of an item. Equal ones are interchangeable."""

    size: int
    copies: int
    bins: int
    is_spread: bool


def fits_tightly(items: Sequence[Item], rooms: Sequence[Amounts], groups: Groups, budget: Budget) -> bool | None:
    """None unless the items take a single capacity, and leave no more of it than the largest takes."""
    axes = [axis for axis in range(len(rooms[0])) if any(item.size[axis] for item in items)]
    if len(axes) != 1 or len(rooms) + len(items) > MAX_PIECES:
        return None
    sizes = [item.size[axes[0]] for item in items]
    unit = gcd(*sizes)
    rests = [_Rest(size // unit, *item[1:]) for size, item in zip(sizes, items, strict=True) if size]
    units = [max(room[axes[0]], 0) // unit for room in rooms]
    slack = sum(units) - sum(each.size * each.copies for each in rests)
    if min(sizes) < 0 or slack > max(rests).size or max(units) > _LARGEST_ROOM:
        return None
    return slack >= 0 and _Filler(units, groups, budget).fill(0, tuple(sorted(rests, reverse=True)), slack)


class _Filler:
    def __init__(self, rooms: list[int], groups: Groups, budget: Budget) -> None:
        self._rooms = rooms
        self._budget = budget
        # The fullest first, since they have the fewest fillings.
        ordered = sorted(groups, key=lambda group: sum(rooms[index] for index in group))
        self._order = [index for group in ordered for index in sorted(group, key=rooms.__getitem__)]
        self._group_of = {index: sum(1 << each for each in group) for group in groups for index in group}
        self._dead_ends: set[Hashable] = set()

    def fill(self, depth: int, rests: tuple[_Rest, ...], slack: int) -> bool:
        """Whether the bins from `depth` on hold `rests`, largest first. `slack` is the room that they do not need."""
        if not rests:
            return True
        if (depth, rests) in self._dead_ends or any(each.copies > each.bins.bit_count() for each in rests):
            return False
        index = self._order[depth]
        room = self._rooms[index]
        self._budget.spend(4 + len(rests))
        sums = [1] * (len(rests) + 1)  # Those that the items from each place on can make in this bin.
        for place in reversed(range(len(rests))):
            later = sums[place + 1]
            sums[place] = later | later << rests[place].size if rests[place].bins >> index & 1 else later
        for chosen, waste in self._fillings(rests, sums, index, 0, room, slack):
            self._budget.spend(4 + len(rests))
            if self.fill(depth + 1, self._after(rests, chosen, index), slack - waste):
                return True
        self._dead_ends.add((depth, rests))
        return False

    def _fillings(
        self, rests: Sequence[_Rest], sums: list[int], index: int, start: int, room: int, slack: int
    ) -> Iterator[tuple[int, int]]:
        """Each set of items from `start` on that wastes no more than `slack`, with what it wastes."""
        self._budget.spend(2)
        for place in range(start, len(rests)):
            size, _, bins, _ = rests[place]
            left = room - size
            if left < 0 or not bins >> index & 1 or (place > start and rests[place] == rests[place - 1]):
                continue
            if (sums[place + 1] & (2 << left) - 1).bit_length() > left - slack:
                for chosen, waste in self._fillings(rests, sums, index, place + 1, left, slack):
                    yield chosen | 1 << place, waste
        if room <= slack:
            yield 0, room

    def _after(self, rests: Sequence[_Rest], chosen: int, index: int) -> tuple[_Rest, ...]:
        after = []
        for place, (size, copies, bins, is_spread) in enumerate(rests):
            taken = chosen >> place & 1
            closed = self._group_of[index] if taken and is_spread else 1 << index
            if copies > taken:
                after.append(_Rest(size, copies - taken, bins & ~closed, is_spread))
        return tuple(sorted(after, reverse=True))
