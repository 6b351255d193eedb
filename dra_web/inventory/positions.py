"""Keeps file order, which breaks ties between pods, while moving as few stored rows as it can."""

from bisect import bisect_left
from collections.abc import Sequence

from allocator.model.claims import ResourceClaim
from allocator.model.pods import Pod
from allocator.readers import KINDS

# Positions order the objects of one group. Claims are among the pods, since one that no pod uses queues with them.
ORDER_GROUP = {kind: kind for kind in KINDS} | {ResourceClaim.KIND: Pod.KIND}
_SMALLEST_GAP = 1e-6


def _longest_rising(known: Sequence[float | None]) -> list[int]:
    """The indexes of a longest run of positions, not necessarily adjacent, that are in order already."""
    ends: list[float] = []  # The lowest position at which a run of each length ends.
    lengths: dict[int, int] = {}
    for index, position in enumerate(known):
        if position is not None:
            length = lengths[index] = bisect_left(ends, position)
            ends[length : length + 1] = [position]
    kept: list[int] = []
    for index in reversed(lengths):
        if lengths[index] == len(ends) - 1 - len(kept):
            kept.append(index)
    return kept[::-1]


def in_order(known: Sequence[float | None]) -> list[float]:
    """Rising positions for a list of objects, given those of the ones that are stored."""
    positions: list[float] = []
    for index in _longest_rising(known):
        upper, count = known[index] or 0.0, index - len(positions)
        step = (upper - positions[-1]) / (count + 1) if positions else 1.0
        if count and step < _SMALLEST_GAP:
            return [float(number) for number in range(len(known))]
        positions += [upper - step * distance for distance in range(count, -1, -1)]
    last = positions[-1] if positions else -1.0
    return positions + [last + distance for distance in range(1, len(known) - len(positions) + 1)]


def appended(known: Sequence[float | None], last: float) -> list[float]:
    """Stored objects keep their places, and new ones go after `last`."""
    return [last + 1 + index if position is None else position for index, position in enumerate(known)]
