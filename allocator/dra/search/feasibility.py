"""Can part of an assignment still be completed?

"No" is always right. "Yes" is exact while the requests compete for one thing (devices, attribute values, counters or
capacity), or can be packed as whole claims. Otherwise it may be wrong, and the search finds that out by stepping back.
"""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

from allocator.dra.search.budget import Budget
from allocator.dra.search.claims import ClaimPacker, Packing, claim_packers, pays_to_pack
from allocator.dra.search.demands import SlotDemand, easiest, exclusive, matched, narrow
from allocator.dra.search.matching import can_match
from allocator.dra.search.packing import MAX_PIECES, Item, pack
from allocator.dra.search.partitions import Kind, Partitions
from allocator.dra.search.problem import Problem, Scope, State
from allocator.dra.search.value_packing import pack_into_values
from allocator.model import bitset
from allocator.model.claims import MAX_RESULTS

_MAX_DECISIONS = 200  # Each is a level of recursion.
_BRANCHES_AFTER_PACKING = 30  # For what a packer left out. If they once fail to settle it, none are tried again.


@dataclass(slots=True)
class _Query:
    state: State
    claim: int  # The one being served.
    tests_counters: bool  # False if a packer has done that.
    branches_left: float


class Lookahead:
    def __init__(self, problem: Problem, budget: Budget) -> None:
        self.problem = problem
        self.budget = budget
        self.is_wary = False  # Set once the search has had to step back. Until then the dearest test is left out.
        self._options = [easiest(slot.options) for slot in problem.slots]
        self._value_sets: dict[tuple[int, int], int] = {}
        self._bin_sets: dict[int, int] = {}
        self._branches_after_packing = _BRANCHES_AFTER_PACKING

    def can_complete(self, state: State, present: SlotDemand, later: range) -> bool:
        """`present` is what is left of the request being served; `later` holds the slots to serve after it."""
        if present.devices.bit_count() < present.wanted:
            return False
        demands = {later.start - 1: present} if present.wanted else {}
        slots = self.problem.slots
        own = list(takewhile(lambda slot: slots[slot].claim == present.claim, later))
        if not self._add_demands(demands, own, state, present.claim):
            return False
        settled: set[int] = set()
        packed: set[int] = set()  # The slots whose items fit, although that leaves something open.
        for packer in self._packers if later.stop == len(slots) else ():
            self.budget.spend(20 + len(later))
            packing = packer.pack(state, demands, later.start - 1, is_wary=self.is_wary)
            if packing is Packing.IMPOSSIBLE:
                return False
            if packing is Packing.FITS:
                settled |= packer.slots
            elif packing is Packing.ITEMS_FIT:
                packed |= packer.slots
        demands = {slot: demand for slot, demand in demands.items() if slot not in settled}
        others = [slot for slot in later[len(own) :] if slot not in settled]
        return self._add_demands(demands, others, state, present.claim) and self._rest_fits(
            state, present.claim, demands, packed
        )

    def _add_demands(self, demands: dict[int, SlotDemand], slots: list[int], state: State, present_claim: int) -> bool:
        """False if one of the slots has too few devices."""
        for slot in slots:
            if (demand := self._demand(slot, state, present_claim)) is None:
                return False
            demands[slot] = demand
        return True

    def _rest_fits(self, state: State, claim: int, demands: dict[int, SlotDemand], packed: set[int]) -> bool:
        drawing = self.problem.counters.drawing
        tests_counters = any(demand.devices & drawing for slot, demand in demands.items() if slot not in packed)
        # If a packer has seen every partition, all that is left to test of them is `distinctAttribute`.
        rest = [
            each for each in demands.values() if tests_counters or each.devices & ~drawing or self._is_distinct(each)
        ]
        query = _Query(state, claim, tests_counters, self._branches_after_packing if packed else math.inf)
        fits = not rest or self._decide(query, rest, list(state.scopes), 0)
        if query.branches_left <= 0:
            self._branches_after_packing = 0
        return fits

    def _is_distinct(self, demand: SlotDemand) -> bool:
        return any(self.problem.constraints[index].distinct for index in demand.option.constraints)

    def _demand(self, slot: int, state: State, present_claim: int) -> SlotDemand | None:
        """None if no alternative has enough devices."""
        claim = self.problem.slots[slot].claim
        options = [SlotDemand.of(option, claim, state, present_claim) for option in self._options[slot]]
        choices = [choice for choice in options if choice.devices.bit_count() >= choice.wanted]
        return SlotDemand.any_of(choices) if choices else None

    @cached_property
    def _packers(self) -> list[ClaimPacker]:
        problem = self.problem
        if not pays_to_pack(problem, problem.slots):
            return []
        start = problem.start()
        demands = [demand for slot in range(len(problem.slots)) if (demand := self._demand(slot, start, 0))]
        return claim_packers(problem, demands, self._partitions) if len(demands) == len(problem.slots) else []

    def _decide(self, query: _Query, demands: list[SlotDemand], scopes: list[Scope], depth: int) -> bool:
        """Settle alternatives and matched values one by one, testing what is known after each."""
        self.budget.spend(10 + len(demands) * 12 + sum(len(scope.values) for scope in scopes) // 2)
        if not (narrow(self.problem, demands, scopes) and self._may_fit(query, demands)):
            return False
        query.branches_left -= 1
        if query.branches_left <= 0:
            return True
        covered = matched(self.problem, demands)
        suggested = pack_into_values(self.problem, query.state, demands, covered, scopes, self.budget)
        if suggested is None:
            return False
        if depth == _MAX_DECISIONS:
            return True
        if suggested != scopes and self._decide(query, list(demands), suggested, depth + 1):
            return True
        branches = self._branches(demands, scopes, [index for index in covered if len(scopes[index].values) > 1])
        return branches is None or any(self._decide(query, *branch, depth + 1) for branch in branches)

    @staticmethod
    def _branches(
        demands: list[SlotDemand], scopes: list[Scope], unsettled: list[int]
    ) -> Iterator[tuple[list[SlotDemand], list[Scope]]] | None:
        for place, demand in enumerate(demands):
            if demand.choices:
                return (([*demands[:place], choice, *demands[place + 1 :]], list(scopes)) for choice in demand.choices)
        if not unsettled:
            return None
        index = min(unsettled, key=lambda index: len(scopes[index].values))
        return (
            (list(demands), [*scopes[:index], Scope(value, (value,)), *scopes[index + 1 :]])
            for value in scopes[index].values
        )

    def _may_fit(self, query: _Query, demands: list[SlotDemand]) -> bool:
        state = query.state
        sizes = Counter({query.claim: state.size})
        for demand in demands:
            sizes[demand.claim] += demand.wanted
        # Admin access competes for devices only within its own claim.
        admin_claims = {demand.claim for demand in demands if demand.option.admin}
        rivals = [
            [demand for demand in demands if not demand.option.admin],
            *([demand for demand in demands if demand.claim == claim] for claim in admin_claims),
        ]
        return (
            max(sizes.values()) <= MAX_RESULTS
            and all(can_match(exclusive(self.problem, group)) for group in rivals)
            and self._values_suffice(demands)
            and self._capacity_suffices(state, demands)
            and all(self._counters_suffice(state, group) for group in rivals if query.tests_counters)
        )

    def _values_suffice(self, demands: list[SlotDemand]) -> bool:
        return all(
            can_match([(self._values_of(index, d.devices), d.wanted) for d in demands if index in d.option.constraints])
            for index, constraint in enumerate(self.problem.constraints)
            if constraint.distinct
        )

    def _values_of(self, constraint: int, devices: int) -> int:
        if (found := self._value_sets.get((constraint, devices))) is None:
            values = self.problem.constraints[constraint].values
            self.budget.spend(len(values) // 4)
            found = bitset.from_members(index for index, value in enumerate(values) if value & devices)
            self._value_sets[constraint, devices] = found
        return found

    def _capacity_suffices(self, state: State, demands: list[SlotDemand]) -> bool:
        if not state.rooms:
            return True
        items = []
        for demand in demands:
            copies = demand.wanted - (demand.devices & ~self.problem.shareable).bit_count()
            if copies > 0:
                items.append(Item(demand.least_cost, copies, self._bins_of(demand.devices)))
        if not 0 < sum(item.copies for item in items) <= MAX_PIECES:
            return True
        return pack(items, list(state.rooms.values()), self.budget) is not None

    def _bins_of(self, devices: int) -> int:
        if (found := self._bin_sets.get(devices)) is None:
            rooms = enumerate(self.problem.rooms)
            found = self._bin_sets[devices] = bitset.from_members(i for i, (at, _) in rooms if devices >> at & 1)
        return found

    @cached_property
    def _partitions(self) -> Partitions:
        problem = self.problem
        options = [option for slot in problem.slots for option in slot.options]
        devices = bitset.union(option.usable for option in options) & ~problem.shareable
        return Partitions(problem.counters, problem.left, devices & problem.counters.drawing, self.budget)

    def _counters_suffice(self, state: State, demands: list[SlotDemand]) -> bool:
        drawing = self.problem.counters.drawing & ~self.problem.shareable
        wanted: Counter[int] = Counter()
        most: Counter[int] = Counter()
        gone = state.taken & ~bitset.union(demand.devices for demand in demands)  # Admin access can take one again.
        for demand in demands if drawing else ():
            if (count := demand.wanted - (demand.devices & ~drawing).bit_count()) > 0:
                # With what this search took put back, a kind stays the same from one step to the next.
                devices = (demand.devices | gone & demand.option.usable) & drawing
                wanted[devices] += count
                most[devices] += demand.option.count
        if not wanted:
            return True
        kinds = {Kind(devices, most[devices]): count for devices, count in wanted.items()}
        return self._partitions.can_supply(kinds, gone, state.left)
