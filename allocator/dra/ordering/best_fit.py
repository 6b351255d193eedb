"""The search run again on a pod's node, each time trying first the device that breaks up the least hardware.

Which nodes fit, and which alternatives a pod gets, stay as the first search found them.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from allocator.dra.ordering.keys import DeviceKey, size_keys
from allocator.dra.ordering.wholes import Wholes
from allocator.dra.search import relaxations
from allocator.dra.search.budget import Budget, OutOfBudgetError
from allocator.dra.search.descent import NeedsBacktrackingError, first_fit, first_solution
from allocator.dra.search.problem import Problem, Slot, State
from allocator.dra.search.solver import Solution
from allocator.model import bitset

if TYPE_CHECKING:
    from allocator.dra.layout import Layout
    from allocator.dra.question import Question

_STEPS_PER_DEVICE_WEIGHED = 2


class _Shape(NamedTuple):
    """What does not change about a node's devices."""

    levels: list[list[int]]  # The parts of the machine, outermost first.
    sizes: list[int]  # Devices of one size, smallest first.
    cards: list[int]  # The devices that draw on one counter set, or that are cut from one card.


class Fitter:
    def __init__(self) -> None:
        self._wholes = Wholes()
        self._shapes: dict[Layout, _Shape] = {}

    def best(self, question: Question, first: Solution) -> Solution:
        """`first` stands if the budget runs out."""
        if not first.picks:
            return first
        layout, occupancy = question.layout, question.shelf.occupancy
        if layout not in self._shapes:
            self._shapes[layout] = self._shape(layout)
        options = {pick.slot: pick.option for pick in first.picks}
        problem = relaxations.only_constraints(question.problem, range(len(question.problem.constraints)))
        slots = tuple(Slot(slot.claim, (slot.options[options[index]],)) for index, slot in enumerate(problem.slots))
        problem, budget = replace(problem, slots=slots), Budget(question.steps)
        choose = _Chooser(problem, self._shapes[layout], occupancy.busy, budget)
        try:
            try:
                picks = first_fit(problem, choose)
            except NeedsBacktrackingError:
                picks = first_solution(problem, budget, choose)
        except OutOfBudgetError:
            return first
        assert picks is not None  # `first` solves this problem too.
        return Solution(tuple(pick._replace(option=options[pick.slot]) for pick in picks))

    def _shape(self, layout: Layout) -> _Shape:
        levels = self._wholes.of(layout)
        sizes: defaultdict[tuple[str, DeviceKey], int] = defaultdict(int)
        counter_sets: defaultdict[tuple[tuple[str, str], str], int] = defaultdict(int)
        for driver in {segment.listing.driver for segment in layout.segments}:
            found = [
                (position, device, pool.key)
                for start, listing, _, pool in layout.segments
                if listing.driver == driver
                for position, device in enumerate(listing.devices, start)
            ]
            keys = size_keys([device for _, device, _ in found])
            for (position, device, pool), size in zip(found, keys, strict=True):
                sizes[driver, size] |= 1 << position
                for drawn in device.consumes_counters:
                    counter_sets[pool, drawn.counter_set] |= 1 << position
        fixed_cards = [card for card in levels.pop("card") if not card & layout.drawing]
        return _Shape(
            levels=[parts for parts in levels.values() if len(parts) > 1],
            sizes=[sizes[key] for key in sorted(sizes)],
            cards=[*counter_sets.values(), *fixed_cards],
        )


class _Chooser:
    """Narrows the candidates by one preference after another. What is left goes by Kubernetes' order."""

    def __init__(self, problem: Problem, shape: _Shape, busy: int, budget: Budget) -> None:
        self._problem = problem
        self._shape = shape
        self._busy = busy
        self._budget = budget
        self._payable: dict[int, int] = {}

    def __call__(self, state: State, devices: int, wanted: int) -> int:
        payable = self._payable_with(state.left)
        if dead := devices & self._problem.counters.drawing & ~payable & ~state.paid:
            return bitset.lowest(dead)  # The search drops these at once, and nothing need be weighed.
        self._budget.spend(devices.bit_count() * _STEPS_PER_DEVICE_WEIGHED)
        own = bitset.from_members(pick.position for pick in state.picks)
        busy = self._busy | own
        devices = devices & busy or devices  # Only a shared device can be both.
        devices = next(filter(None, (devices & size for size in self._shape.sizes)))
        if devices & self._problem.shareable:
            devices = _least(devices, lambda position: state.rooms.get(position, ()))
        if not devices & ~self._problem.counters.drawing:
            devices = self._wasting_least(devices, state.left, payable, busy)
        devices = devices & bitset.union(card for card in self._shape.cards if card & busy) or devices
        return bitset.lowest(_closest(devices, wanted, self._shape.levels, busy, own))

    def _payable_with(self, left: int) -> int:
        if left not in self._payable:
            counters = self._problem.counters
            drawing = bitset.members(counters.drawing & ~self._busy)
            self._payable[left] = bitset.from_members(
                at for at in drawing if counters.after(left, counters.draws[at]) is not None
            )
        return self._payable[left]

    def _wasting_least(self, devices: int, left: int, payable: int, busy: int) -> int:
        """The partitions that cost their card the fewest pieces; then those on a card in use that block the fewest.

        On an A100, 3g.20gb displaces four of the smallest profile at slot 0, but only three at slot 4. Which end of
        an idle card is best to start at depends on the pods to come, so that is left to the driver's order.
        """
        counters, before = self._problem.counters, cache(self._pieces)

        def harm(position: int) -> tuple[int, ...]:
            card = bitset.union(card for card in self._shape.cards if card >> position & 1)
            others = card & payable & ~(1 << position)
            after = counters.after(left, counters.draws[position]) or left
            lost = before(card & payable, left) - self._pieces(others, after)
            if not card & busy:
                return lost, 1
            blocked = sum(counters.after(after, counters.draws[at]) is None for at in bitset.members(others))
            return lost, 0, blocked, others.bit_count()

        return _least(devices, harm)

    def _pieces(self, partitions: int, left: int) -> int:
        """How many of these the counters pay for, smallest first."""
        counters, count = self._problem.counters, 0
        self._budget.spend(partitions.bit_count() // 4)
        for size in self._shape.sizes:
            for position in bitset.members(partitions & size):
                if (after := counters.after(left, counters.draws[position])) is not None:
                    left, count = after, count + 1
        return count


def _least(devices: int, key: Callable[[int], tuple[int, ...]]) -> int:
    keys = {position: key(position) for position in bitset.members(devices)}
    least = min(keys.values())
    return bitset.from_members(position for position, its_key in keys.items() if its_key == least)


def _closest(devices: int, wanted: int, levels: Sequence[Iterable[int]], busy: int, own: int) -> int:
    """Where the pod is already; else in a part that is broken and has enough; then the tightest part of each level."""
    for parts in levels if own else ():
        devices = devices & bitset.union(part for part in parts if part & own) or devices
    for parts in reversed(levels):
        roomy = (part for part in parts if part & busy and (part & devices).bit_count() >= wanted)
        devices = devices & bitset.union(roomy) or devices
    for parts in levels:
        offers = [offer for part in parts if (offer := part & devices)]
        enough = [offer for offer in offers if offer.bit_count() >= wanted]
        devices = min(enough, key=int.bit_count) if enough else max(offers, key=int.bit_count, default=devices)
    return devices
