"""Measures of an item's size, by which wasted room shows early. Any would be correct; these are the telling ones."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from functools import reduce
from math import gcd
from operator import and_

from allocator.dra.search.claims.placements import Placement


def weigh(
    types: Sequence[Sequence[Placement]], selected: Sequence[int], sizes: Mapping[int, tuple[int, ...]]
) -> list[tuple[int, ...]]:
    """The weights of each type of item: 1, then the least that any of its placements takes of each thing.

    `selected` has the sets of devices that requests select, and `sizes` what each kind of partition draws.
    """
    least = [reduce(and_, _distinct_amounts(placements, selected, sizes) or [Counter()]) for placements in types]
    columns = [(1,) * len(types)]
    for measure in dict.fromkeys(measure for amounts in least for measure in amounts):
        unit = gcd(*(amounts[measure] for amounts in least)) or 1
        columns.append(tuple(amounts[measure] // unit for amounts in least))
    return list(zip(*dict.fromkeys(columns), strict=True))


def _distinct_amounts(
    placements: Sequence[Placement], selected: Sequence[int], sizes: Mapping[int, tuple[int, ...]]
) -> list[Counter[Hashable]]:
    amounts = {tuple(_amounts(placement, selected, sizes)): None for placement in placements}
    totals = []
    for each in amounts:
        total: Counter[Hashable] = Counter()
        for measure, amount in each:
            total[measure] += amount
        totals.append(total)
    return totals


def _amounts(
    placement: Placement, selected: Sequence[int], sizes: Mapping[int, tuple[int, ...]]
) -> list[tuple[Hashable, int]]:
    amounts: list[tuple[Hashable, int]] = []
    for some, count in placement.whole:
        amounts += [(("devices", index), count) for index, devices in enumerate(selected) if not some & ~devices]
    for position, cost in placement.shares:
        for index, devices in enumerate(selected):
            if devices >> position & 1:
                amounts += [(("capacity", index, axis), amount) for axis, amount in enumerate(cost)]
    for kind, count in placement.partitions:
        amounts += [(("counter", axis), amount * count) for axis, amount in enumerate(sizes[kind])]
        amounts += [(("at least", size), count) for size in dict.fromkeys(sizes.values()) if sizes[kind] >= size]
    return amounts
