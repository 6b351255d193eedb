"""How many devices of each kind can be had at once from hardware that is partitioned by counters?

A *yield* is a set of count vectors, one count per kind, held as a bitset over all such vectors. Each independent piece
of hardware has its yield worked out by a memoised sweep over its devices, and the yields of the pieces are added up.
"""

import heapq
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate
from math import prod
from operator import mul, or_
from typing import NamedTuple

from allocator.dra.search.budget import Budget
from allocator.dra.search.problem import Counters
from allocator.model import bitset

MAX_VECTORS = 1 << 17
_MAX_PIECE = 400  # Devices. Each is a level of recursion.
_MAX_STATES = 200_000


class Kind(NamedTuple):
    devices: int
    most: int


class TooIntricateError(Exception):
    """The sweep would cost more than it is likely to save."""


class Partitions:
    """Devices are renumbered here, into an order in which few of those behind conflict with those ahead."""

    def __init__(self, counters: Counters, left: int, devices: int, budget: Budget) -> None:
        self.counters = counters
        self.budget = budget
        self.given_up = False
        self._users = self._users_by_field(devices & counters.drawing)
        exclusive, additive = self._binding_counters(left)
        self._exclusive, self._additive = exclusive, additive
        self.pieces: list[int] = []
        self.positions: list[int] = []
        for piece in connected([*exclusive, *additive.values()], devices):
            self.pieces.append((1 << piece.bit_count()) - 1 << len(self.positions))
            self.positions += _sweep_order(piece, [users for users in exclusive if users & piece])
        self._ranks = {position: rank for rank, position in enumerate(self.positions)}
        self._renumbered: dict[int, int] = {}
        self.conflicts = [1 << rank for rank in range(len(self.positions))]
        for users in map(self.renumber, exclusive):
            for rank in bitset.members(users):
                self.conflicts[rank] |= users
        added_up = bitset.union(additive)
        self.draws = [counters.draws[position] & added_up for position in self.positions]
        self.fields_ahead: list[int] = []
        for piece in self.pieces:
            fields = [field for field, users in additive.items() if self.renumber(users) & piece]
            used = [sum(field for field in fields if field & self.draws[rank]) for rank in bitset.members(piece)]
            self.fields_ahead += list(accumulate(reversed(used), or_))[::-1]
        self._draw_sizes: dict[Kind, int] = {}
        self._sweeps: dict[tuple[Kind, ...], Sweep] = {}

    @cached_property
    def cards(self) -> list[int]:
        """The sets of devices that counters link, whether or not those can run out. Empty if all are single."""
        users = {bitset.from_members(position for _, position in draws): None for draws in self._users.values()}
        self.budget.spend(len(users) * len(self.pieces) // 16)
        cards = connected(list(users), 0)
        return cards if any(card.bit_count() > 1 for card in cards) else []

    def size_of(self, devices: int) -> tuple[int, ...]:
        """For the first of them: how many exclusive counters it takes, then its draw on each that can run out."""
        position = bitset.lowest(devices)
        draw, bit = self.counters.draws[position], 1 << position
        amounts = [(draw & field) >> bitset.lowest(field) for field, users in self._additive.items() if users & bit]
        return sum(1 for users in self._exclusive if users & bit), *amounts

    def _users_by_field(self, devices: int) -> dict[int, list[tuple[int, int]]]:
        """For each counter, the draws on it, each with its device."""
        guards = self.counters.guards
        fields = {field.bit_length(): field for field in self.counters.fields}
        users: dict[int, list[tuple[int, int]]] = {}
        for position in bitset.members(devices):
            draw = self.counters.draws[position]
            while draw:
                field = fields[bitset.lowest(guards & -(draw & -draw)) + 1]
                users.setdefault(field, []).append((draw & field, position))
                draw &= ~field
        return users

    def _binding_counters(self, left: int) -> tuple[list[int], dict[int, int]]:
        """The users of each counter with room for only one of them, and, by field, of each other that can run out."""
        guards = self.counters.guards
        exclusive, additive = [], {}
        for field, draws in self._users.items():
            self.budget.spend(2 * len(draws))
            room = left & field & ~guards
            amounts = sorted(amount for amount, _ in draws)
            if sum(amounts) > room:
                members = bitset.from_members(position for _, position in draws)
                if sum(amounts[:2]) > room:
                    exclusive.append(members)
                else:
                    additive[field] = members
        return exclusive, additive

    def renumber(self, devices: int) -> int:
        if (ranks := self._renumbered.get(devices)) is None:
            self.budget.spend(devices.bit_count() // 2)
            ranks = self._renumbered[devices] = bitset.from_members(
                map(self._ranks.__getitem__, bitset.members(devices))
            )
        return ranks

    def open_after(self, taken: int) -> int:
        """The devices, renumbered, that conflict with none of those."""
        ranks = self._ranks
        return ~bitset.union(self.conflicts[ranks[position]] for position in bitset.members(taken) if position in ranks)

    def sweep(self, kinds: tuple[Kind, ...]) -> "Sweep":
        if kinds not in self._sweeps:
            self._sweeps[kinds] = Sweep(self, kinds)
        return self._sweeps[kinds]

    def can_supply(self, wanted: dict[Kind, int], taken: int, left: int) -> bool:
        """False only if the counts surely cannot be had once `taken` is gone."""
        kinds = sorted(wanted, key=self._smallest_draw, reverse=True)
        open_devices = self.open_after(taken)
        # The largest kinds alone are far cheaper to sweep, and are usually what a bad choice has shut out.
        for size in range(1, len(kinds) + 1):
            some = tuple(kinds[:size])
            if self.given_up or prod(kind.most + 1 for kind in some) > MAX_VECTORS:
                break
            sweep = self.sweep(some)
            try:
                if not sweep.reaches([wanted[kind] for kind in some], open_devices, left):
                    return False
            except TooIntricateError:
                self.given_up = True
        return True

    def _smallest_draw(self, kind: Kind) -> int:
        if kind not in self._draw_sizes:
            self._draw_sizes[kind] = min(self.counters.draws[at].bit_count() for at in bitset.members(kind.devices))
        return self._draw_sizes[kind]


class Sweep:
    def __init__(self, hardware: Partitions, kinds: Sequence[Kind]) -> None:
        self.hardware = hardware
        self.limits = [kind.most for kind in kinds]
        self.strides = list(accumulate((limit + 1 for limit in self.limits[:-1]), mul, initial=1))
        self._boxes: dict[int, int] = {}
        members = [hardware.renumber(kind.devices) for kind in kinds]
        self.devices = bitset.union(members)
        self.steps: dict[int, list[tuple[int, int]]] = {}
        for devices, stride in zip(members, self.strides, strict=True):
            for rank in bitset.members(devices):
                self.steps.setdefault(rank, []).append((self._with_room_for(stride), stride))
        hardware.budget.spend(len(self.steps))
        self._yields: dict[tuple[int, int], int] = {}
        self._sums: dict[tuple[int, int], int] = {}

    def _with_room_for(self, vector: int) -> int:
        """The vectors to which this one can be added without passing a limit."""
        if (box := self._boxes.get(vector)) is None:
            box = 1
            for limit, stride in zip(self.limits, self.strides, strict=True):
                box = sum(box << count * stride for count in range(limit - vector // stride % (limit + 1) + 1))
            self._boxes[vector] = box
        return box

    def reaches(self, counts: list[int], devices: int, left: int) -> bool:
        goal = sum(map(mul, counts, self.strides))
        return any(total >> goal & 1 for total in self._running_totals(devices, left))

    def total(self, devices: int, left: int) -> int:
        """The yield of these renumbered devices."""
        return max(self._running_totals(devices, left), default=1)

    def without(self, vectors: int, vector: int) -> int:
        """What is left of a yield once the vector has been taken from it."""
        return vectors >> vector & self._with_room_for(vector)

    def _running_totals(self, devices: int, left: int) -> Iterator[int]:
        """The yields of ever more pieces. The search takes from the first pieces, so sums over the last ones recur."""
        pieces = [ahead for piece in self.hardware.pieces if (ahead := devices & self.devices & piece)]
        self.hardware.budget.spend(len(self.hardware.pieces))
        total = 1
        for piece in reversed(pieces):
            if piece.bit_count() > _MAX_PIECE:
                raise TooIntricateError
            total = self._add(total, self._yield(piece, left))
            yield total

    def _yield(self, ahead: int, left: int) -> int:
        if not ahead:
            return 1
        hardware = self.hardware
        rank = (ahead & -ahead).bit_length() - 1
        key = (ahead, left & hardware.fields_ahead[rank])
        if (vectors := self._yields.get(key)) is not None:
            return vectors
        if len(self._yields) > _MAX_STATES:
            raise TooIntricateError
        hardware.budget.spend(2)
        vectors = self._yield(ahead & ahead - 1, left)
        draw = hardware.draws[rank]
        if (rest := hardware.counters.after(left, draw) if draw else left) is not None:
            with_it = self._yield(ahead & ~hardware.conflicts[rank], rest)
            for room, stride in self.steps[rank]:
                vectors |= (with_it & room) << stride
        self._yields[key] = vectors
        return vectors

    def _add(self, first: int, second: int) -> int:
        if (total := self._sums.get((first, second))) is None:
            few, many = sorted((first, second), key=int.bit_count)
            self.hardware.budget.spend(few.bit_count() * (1 + many.bit_length() // 8192))
            total = bitset.union((many & self._with_room_for(vector)) << vector for vector in bitset.members(few))
            self._sums[first, second] = total
        return total


def connected(groups: list[int], devices: int) -> list[int]:
    """`devices`, split as finely as keeping each group together allows."""
    pieces: list[int] = []
    for group in groups:
        joined = group | bitset.union(piece for piece in pieces if piece & group)
        pieces = [*(piece for piece in pieces if not piece & group), joined]
    alone = devices & ~bitset.union(pieces)
    return sorted([*pieces, *(1 << position for position in bitset.members(alone))], key=bitset.lowest)


def _sweep_order(piece: int, counters: list[int]) -> list[int]:
    """A wave that starts at the least used counter and travels most easily through the smallest devices."""
    drawn: dict[int, list[int]] = {position: [] for position in bitset.members(piece)}
    for counter, users in enumerate(counters):
        for position in bitset.members(users):
            drawn[position].append(counter)
    order: list[int] = []
    reached = 0
    for start in sorted(range(len(counters)), key=lambda counter: counters[counter].bit_count()):
        wave = [(0, start)]
        while wave:
            distance, counter = heapq.heappop(wave)
            for position in bitset.members(counters[counter] & ~reached):
                order.append(position)
                for neighbour in drawn[position]:
                    heapq.heappush(wave, (distance + len(drawn[position]), neighbour))
            reached |= counters[counter]
    return [*order, *bitset.members(piece & ~reached)]
