"""A node as sections of bins, given all the placements that claims could have on it."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations
from math import gcd
from typing import NamedTuple

from allocator.dra.search.claims.fillings import Bin, Entry, Section, Shape
from allocator.dra.search.claims.placements import Placement
from allocator.dra.search.fields import Fields
from allocator.dra.search.partitions import Kind, Partitions, connected
from allocator.dra.search.problem import Problem, State
from allocator.model import bitset


class _Site(NamedTuple):
    """Where a section is on the node. Its room has the fields of the four lists, in their order."""

    devices: int
    sets: list[int]  # Of plain devices: how many are free.
    capacities: list[tuple[int, int]]  # Position and index of a capacity: how much is left.
    values: list[tuple[int, int]]  # A distinct constraint and a value: how many like constraints have not used it.
    cards: list[int]  # How many more of each kind of partition its yield can count.
    fields: Fields


class Hardware:
    def __init__(
        self, problem: Problem, types: Sequence[Sequence[Placement]], kinds: Sequence[Kind], partitions: Partitions
    ) -> None:
        """`types` has the placements of each type of item, and `kinds` all the partitions in those."""
        self._budget = partitions.budget
        self._kinds = {kind.devices: index for index, kind in enumerate(kinds)}
        self._limits = [kind.most for kind in kinds]
        self._partitions = partitions
        self._sweep = partitions.sweep(tuple(kinds)) if kinds else None
        placed = [(index, each, each.devices) for index, placements in enumerate(types) for each in placements]
        costs = {cost for _, each, _ in placed for _, cost in each.shares}
        self._units = [gcd(*column) for column in zip(*costs, strict=True)]
        self._largest = self._largest_amount(problem, [each for _, each, _ in placed])
        self._sites: list[_Site] = []
        self._shapes: list[Shape] = []
        self._cards: list[list[int]] = []  # Of each section's bins; 0 for a bin that is no card.
        shapes: dict[tuple[tuple[Bin, ...], int], Shape] = {}
        spans = list(dict.fromkeys(devices for _, _, devices in placed))
        self._budget.spend(len(spans) ** 2 // 64)
        for devices in connected(spans, bitset.union(spans)):
            here = [(index, each) for index, each, span in placed if span & devices]
            self._budget.spend(len(placed) // 8)
            site = self._site(devices, [each for _, each in here])
            cards, bins = self._bins(site, here)
            self._sites.append(site)
            self._cards.append(cards)
            self._shapes.append(shapes.setdefault((bins, site.fields.end), Shape(bins, site.fields)))
        self._sections: dict[tuple[int, ...], Section] = {}

    @property
    def bin_count(self) -> int:
        return sum(len(shape.bins) for shape in self._shapes)

    @property
    def counts_exactly(self) -> bool:
        """Counting each set of plain devices is exact if any two are nested or apart."""
        pairs = (pair for site in self._sites for pair in combinations(site.sets, 2))
        return all(first & second in (0, first, second) for first, second in pairs)

    def sections(self, state: State, rules: Mapping[int, Sequence[int]]) -> list[Section]:
        """`rules` are the open ones that keep items apart. Ignoring those of finished claims keeps like cards equal."""
        return [self._section(index, state, rules) for index in range(len(self._sites))]

    def after(self, sections: Sequence[Section], placement: Placement) -> list[Section] | None:
        """None if the placement does not fit."""
        after, devices = list(sections), placement.devices
        for index, site in enumerate(self._sites):
            if site.devices & devices:
                shape, room, yields = sections[index]
                uses = self._uses(site, placement)
                if uses is None or not site.fields.covers(room, uses):
                    return None
                if self._sweep and placement.card and placement.card in self._cards[index]:
                    place = self._cards[index].index(placement.card)
                    vectors = self._sweep.without(yields[place], self._vector(placement))
                    if not vectors:
                        return None
                    yields = (*yields[:place], vectors, *yields[place + 1 :])
                # The yield has made up for the partitions, so their fields stay full and like cards stay equal.
                first_card_field = (len(site.sets) + len(site.capacities) + len(site.values)) * site.fields.width
                after[index] = Section(shape, room - uses % (1 << first_card_field), yields)
        return after

    def _largest_amount(self, problem: Problem, placements: Iterable[Placement]) -> int:
        units = [(axis, unit) for axis, unit in enumerate(self._units) if unit]
        rooms = [room[axis] // unit for _, room in problem.rooms for axis, unit in units]
        sets = {devices for placement in placements for devices, _ in placement.whole}
        return max([len(problem.slots) + len(problem.constraints), *self._limits, *rooms, *map(int.bit_count, sets)])

    def _site(self, devices: int, placements: Sequence[Placement]) -> _Site:
        sets = sorted({some for placement in placements for some, _ in placement.whole})
        used = {
            (position, axis)
            for placement in placements
            for position, cost in placement.shares
            for axis, amount in enumerate(cost)
            if amount
        }
        cards = sorted({placement.card for placement in placements if placement.card})
        values = sorted({value for placement in placements for value in placement.excludes})
        fields = Fields(len(sets) + len(used) + len(values) + len(cards) * len(self._kinds), self._largest)
        return _Site(devices, sets, sorted(used), values, cards, fields)

    def _bins(self, site: _Site, placed: Sequence[tuple[int, Placement]]) -> tuple[list[int], tuple[Bin, ...]]:
        entries: dict[tuple[int, int], list[Entry]] = {}
        for index, placement in placed:
            if (uses := self._uses(site, placement)) is not None:
                entry = Entry(index, uses, self._vector(placement))
                entries.setdefault((placement.home, placement.card), []).append(entry)
        homes = sorted(entries)
        touched = [site.fields.touched_by(bitset.union(entry.uses for entry in entries[home])) for home in homes]
        bins = [
            Bin(tuple(entries[home]), touched[place] & bitset.union([*touched[:place], *touched[place + 1 :]]))
            for place, home in enumerate(homes)
        ]
        return [card for _, card in homes], tuple(bins)

    def _uses(self, site: _Site, placement: Placement) -> int | None:
        """None if it takes more of something than any section has."""
        self._budget.spend(1 + len(site.fields.shifts) // 3)
        amounts = [sum([count for some, count in placement.whole if not some & ~devices]) for devices in site.sets]
        for position, axis in site.capacities:
            amounts.append(sum([cost[axis] for at, cost in placement.shares if at == position]) // self._units[axis])
        amounts += [int(value in placement.excludes) for value in site.values]
        for card in site.cards:
            counts = [0] * len(self._kinds)
            for kind, count in placement.partitions if card == placement.card else ():
                counts[self._kinds[kind]] += count
            amounts += counts
        return site.fields.pack(amounts) if max(amounts, default=0) <= self._largest else None

    def _vector(self, placement: Placement) -> int:
        if self._sweep is None:
            return 0
        return sum(count * self._sweep.strides[self._kinds[kind]] for kind, count in placement.partitions)

    def _section(self, index: int, state: State, rules: Mapping[int, Sequence[int]]) -> Section:
        site = self._sites[index]
        capacities = [max(state.rooms[at][axis], 0) // self._units[axis] for at, axis in site.capacities]
        unused = [
            sum([1 for devices in rules[rule] if devices & value]) if rule in rules else 1
            for rule, value in site.values
        ]
        key = (index, state.taken & site.devices, *capacities, *unused)
        if (section := self._sections.get(key)) is None:
            self._budget.spend(4 + len(site.sets))
            free = [(devices & ~state.taken).bit_count() for devices in site.sets]
            room = site.fields.pack([*free, *capacities, *unused, *self._limits * len(site.cards)]) | site.fields.guards
            yields = tuple(self._yield(card, state) for card in self._cards[index])
            section = self._sections[key] = Section(self._shapes[index], room, yields)
        return section

    def _yield(self, card: int, state: State) -> int:
        if not (card and self._sweep):
            return 1
        free = self._partitions.renumber(card) & self._partitions.open_after(state.taken & card)
        return self._sweep.total(free, state.left)
