"""kube-scheduler's depth-first search, less the branches in which it would find nothing.

An error ends that search as surely as a solution does, so a branch is cut only if it holds neither.
"""

from bisect import bisect_left
from collections.abc import Callable, Generator, Hashable
from enum import Enum, auto
from typing import NamedTuple

from msgspec.structs import replace

from allocator.dra.search.budget import Budget
from allocator.dra.search.demands import SlotDemand, narrow
from allocator.dra.search.problem import Option, Pick, Problem, State
from allocator.dra.search.twins import Twins
from allocator.model import bitset
from allocator.model.claims import MAX_RESULTS


class AbortedError(Exception):
    """The search reached a device on which a selector fails, or with which an `All` request breaks a constraint."""

    def __init__(self, pick: Pick, constraint: int | None = None) -> None:
        super().__init__(pick, constraint)
        self.pick = pick
        self.constraint = constraint


class NeedsBacktrackingError(Exception):
    """Taking the first device that fits each time does not settle the problem."""


class _Failure(Enum):
    DEAD_END = auto()
    TOO_MANY_RESULTS = auto()  # Other devices cannot help, so the search goes back to the last choice of alternative.


class _Branch(NamedTuple):
    """A point of the search, at which `wanted` more of the devices `ahead` are to be taken for a slot."""

    state: State
    slot: int
    option: Option
    wanted: int
    ahead: int

    @property
    def key(self) -> Hashable:
        return self.state.picks, self.slot, self.option, self.wanted, self.ahead


_Result = State | _Failure
_Step = Generator["_Step", _Result, _Result]
# Which of some candidates to try first, given how many more are wanted. Without one it is the lowest.
Chooser = Callable[[State, int, int], int]


def first_fit(problem: Problem, choose: Chooser | None = None) -> tuple[Pick, ...] | None:
    """The first solution, or None if there is none, when that is clear without taking a device back."""
    return _Descent(problem, choose).run()


def first_solution(problem: Problem, budget: Budget, choose: Chooser | None = None) -> tuple[Pick, ...] | None:
    greedy = _Descent(problem, choose)
    try:
        return greedy.run()
    except NeedsBacktrackingError:
        return _GuidedDescent(problem, budget, choose, greedy.branches).run()


class _Descent:
    """Each step is a generator that yields the steps below it, so that depth is not limited by Python's stack."""

    def __init__(self, problem: Problem, choose: Chooser | None) -> None:
        self.problem = problem
        self.choose = choose
        self.may_raise = problem.may_raise
        self.branches: list[_Branch] = []  # Those entered without looking ahead.

    def run(self) -> tuple[Pick, ...] | None:
        start = self.problem.start()
        if not self.may_raise and self.problem.constraints:
            slots = [slot for slot in self.problem.slots if len(slot.options) == 1]
            scopes = list(start.scopes)
            demands = [SlotDemand.of(slot.options[0], slot.claim, start, 0) for slot in slots]
            if not narrow(self.problem, demands, scopes):
                return None
            start = replace(start, scopes=tuple(scopes))
        stack = [self._serve_request(start, 0)]
        result: _Result | None = None
        while stack:
            try:
                stack.append(next(stack[-1]) if result is None else stack[-1].send(result))
                result = None
            except StopIteration as finished:
                stack.pop()
                result = finished.value
        return result.picks if isinstance(result, State) else None

    def _serve_request(self, state: State, slot: int) -> _Step:
        problem = self.problem
        if slot == len(problem.slots):
            return state
        opens_claim = problem.opens_claim(slot)
        if opens_claim:
            state = state.at_new_claim()
        failure = _Failure.DEAD_END if opens_claim else _Failure.TOO_MANY_RESULTS
        options = problem.slots[slot].options
        for choice, option in enumerate(options):
            if state.size + option.count > MAX_RESULTS:
                continue
            result: _Result = _Failure.DEAD_END
            ahead = option.usable | option.failing
            checked = slot > 0 and len(options) == 1  # The look ahead from the slot before has covered it.
            if option.count and (checked or self._is_promising(_Branch(state, slot, option, option.count, ahead))):
                if option.listed is None:
                    result = yield self._take_some(state, slot, choice, option.count, ahead, 0)
                else:
                    result = yield self._take_all(state, slot, choice, option.listed)
            if isinstance(result, State):
                return result
            if result is _Failure.DEAD_END:
                failure = result
        return failure

    def _take_all(self, state: State, slot: int, choice: int, listed: int) -> _Step:
        option = self.problem.slots[slot].options[choice]
        for position in bitset.members(listed):
            pick = Pick(slot, choice, position)
            is_open = (option.usable & ~state.closed_to(option)) >> position & 1
            if not is_open or self.problem.counters_after(state, position) is None:
                return _Failure.DEAD_END
            for constraint in option.constraints:
                if not state.scopes[constraint].devices >> position & 1:
                    raise AbortedError(pick, constraint)
            if (after := self.problem.take(state, pick)) is None:
                return _Failure.DEAD_END
            state = after
        if not self._is_promising(_Branch(state, slot, option, 0, 0)):
            return _Failure.DEAD_END
        return (yield self._serve_request(state, slot + 1))

    def _take_some(self, state: State, slot: int, choice: int, wanted: int, ahead: int, last_twins: int) -> _Step:
        """Take `wanted` more of those `ahead`. The last candidate, or a twin of the last pick, goes unchecked."""
        option = self.problem.slots[slot].options[choice]
        failing = option.failing & ahead & ~state.closed_to(option)
        ahead &= state.candidates(option) | failing
        while failing or ahead.bit_count() >= wanted:
            position = self.choose(state, ahead, wanted) if self.choose else bitset.lowest(ahead)
            pick = Pick(slot, choice, position)
            if failing >> position & 1:
                raise AbortedError(pick)
            ahead ^= 1 << position
            if (after := self.problem.take(state, pick)) is None:
                continue
            twins = self._twins(state, position)
            goes_unchecked = not ahead or (wanted > 1 and last_twins >> position & 1)
            if goes_unchecked or self._is_promising(_Branch(after, slot, option, wanted - 1, ahead)):
                if wanted > 1:
                    result = yield self._take_some(after, slot, choice, wanted - 1, ahead, twins)
                else:
                    result = yield self._serve_request(after, slot + 1)
                if result is not _Failure.DEAD_END:
                    return result
                if not self._can_recover(_Branch(state, slot, option, wanted, ahead & ~twins)):
                    break
            ahead &= ~twins
        return _Failure.DEAD_END

    def _twins(self, state: State, position: int) -> int:
        return 0

    def _is_promising(self, branch: _Branch) -> bool:
        self.branches.append(branch)
        return True

    def _can_recover(self, branch: _Branch) -> bool:
        raise NeedsBacktrackingError


class _GuidedDescent(_Descent):
    def __init__(self, problem: Problem, budget: Budget, choose: Chooser | None, greedy: list[_Branch]) -> None:
        from allocator.dra.search.feasibility import Lookahead  # Many runs never backtrack, and start sooner.

        super().__init__(problem, choose)
        self.budget = budget
        self.lookahead = Lookahead(problem, budget)
        self.twins = Twins(problem)
        self.interruptions = self._interruptions() if self.may_raise else []
        self.settled = self._first_mistake(greedy)

    def _first_mistake(self, greedy: list[_Branch]) -> dict[Hashable, bool]:
        """Whether to enter each branch of the greedy pass, up to the first that leads nowhere.

        Bisection finds that one, and spares most of the early branches, which are the dearest to test.
        """

        def is_dead(branch: _Branch) -> bool:
            return not self._may_complete(branch)

        middle = len(greedy) // 2
        if not is_dead(greedy[middle]):
            mistake = bisect_left(greedy, True, middle + 1, key=is_dead)
        elif middle == 0 or is_dead(greedy[0]):  # Often there is no solution at all.
            mistake = 0
        else:
            mistake = bisect_left(greedy, True, 1, middle, key=is_dead)
        return {branch.key: place < mistake for place, branch in enumerate(greedy[: mistake + 1])}

    def _interruptions(self) -> list[int]:
        """The slots that can end the search, or skip part of it, without there being a solution."""
        slots, most = [], 0
        for index, slot in enumerate(self.problem.slots):
            most = max(option.count for option in slot.options) + (0 if self.problem.opens_claim(index) else most)
            if most > MAX_RESULTS or any(option.may_raise for option in slot.options):
                slots.append(index)
        return slots

    def _twins(self, state: State, position: int) -> int:
        self.budget.spend(10)
        return self.twins.of(state, position)

    def _is_promising(self, branch: _Branch) -> bool:
        settled = self.settled.pop(branch.key, None) if self.settled else None
        return self._may_complete(branch) if settled is None else settled

    def _can_recover(self, branch: _Branch) -> bool:
        self.lookahead.is_wary = True
        return self._may_complete(branch)

    def _may_complete(self, branch: _Branch) -> bool:
        state, slot, option, wanted, ahead = branch
        if wanted and (option.failing & ahead & ~state.closed_to(option) or (option.listed and option.constraints)):
            return True
        horizon = next((later for later in self.interruptions if later > slot), len(self.problem.slots))
        # Devices passed over lead nowhere anyway, and leaving them in lets the lookahead reuse earlier work.
        devices = state.candidates(option) & (ahead | ~self.problem.shareable)
        present = SlotDemand(devices, wanted, self.problem.slots[slot].claim, option)
        return self.lookahead.can_complete(state, present, range(slot + 1, horizon))
