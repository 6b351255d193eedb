"""Measures of an item's size, by which wasted room shows early. Any would be correct; these are the telling ones."""

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import reduce
from math import gcd
from operator import and_
from typing import NamedTuple

from allocator.dra.search.claims.placements import ItemType, Placement


class Scales(NamedTuple):
    selected: Sequence[int]  # The sets of devices that requests select.
    sizes: Mapping[int, tuple[int, ...]]  # What each kind of partition draws of its card's counters.
    regions: Sequence[int]  # Sets of cards to which some partitions are confined.

    def weigh(self, types: Sequence[ItemType]) -> list[tuple[int, ...]]:
        """For each type: its urgency, 1, and the least that any of its placements takes of each thing."""
        least = [self._least(placements) for placements in types]
        columns: dict[tuple[int, ...], None] = {}
        for measure in dict.fromkeys(measure for amounts in least for measure in amounts):
            unit = gcd(*(amounts[measure] for amounts in least)) or 1
            columns[tuple(amounts[measure] // unit for amounts in least)] = None
        ones = (1,) * len(types)
        return list(zip(_urgencies(types, list(columns) or [ones]), *{ones: None, **columns}, strict=True))

    def _least(self, placements: ItemType) -> Counter[Hashable]:
        totals = []
        for amounts in dict.fromkeys(tuple(self._amounts(placement)) for placement in placements):
            total: Counter[Hashable] = Counter()
            for measure, amount in amounts:
                total[measure] += amount
            totals.append(total)
        return reduce(and_, totals) if totals else Counter()

    def _amounts(self, placement: Placement) -> Iterator[tuple[Hashable, int]]:
        for index, devices in enumerate(self.selected):
            for some, count in placement.whole:
                if not some & ~devices:
                    yield ("devices", index), count
            for position, cost in placement.shares:
                if devices >> position & 1:
                    yield from ((("capacity", index, axis), amount) for axis, amount in enumerate(cost))
        for kind, count in placement.partitions:
            size = self.sizes[kind]
            for index, region in enumerate((placement.card, *self.regions)):
                if region & placement.card:
                    yield from ((("counter", index, axis), amount * count) for axis, amount in enumerate(size))
            yield from ((("at least", other), count) for other in dict.fromkeys(self.sizes.values()) if size >= other)


def _urgencies(types: Sequence[ItemType], columns: Sequence[Sequence[int]]) -> list[int]:
    """Bins are tried with the most urgent items first: one large rather than two small, and those with few places."""
    scaled = [[amount / (max(column) or 1) for amount in column] for column in columns]
    sizes = [sum(amounts) / len(columns) for amounts in zip(*scaled, strict=True)]
    pairs = zip(sizes, types, strict=True)
    return [round(1000 * size**1.15 / (len(placements) or 1) ** 0.3) for size, placements in pairs]
