"""How long kube-scheduler's own search would take, estimated by sampling the branches that it tries in vain.

Devices drawn one by one at random reach a set of k in k! orders, so the product of the numbers of choices, over k!,
estimates without bias how many sets of k the scheduler visits.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from random import Random
from typing import NamedTuple

from allocator.dra.search.problem import Option, Pick, Problem, State
from allocator.model import bitset
from allocator.model.claims import MAX_RESULTS

TIMEOUT_SECONDS = 10

# Fitted to nine recorded searches of Kubernetes 1.36.3 on one core, which they predict within a third.
_SECONDS_PER_STEP = 7e-7
_SECONDS_PER_DEVICE = 1.5e-7
_SECONDS_PER_FREE_DEVICE = 1.6e-7
_SECONDS_PER_MATCHING_DEVICE = 8e-7
_SECONDS_PER_DRAWING_DEVICE = 3e-6

_FEWEST_SAMPLES, _MOST_SAMPLES = 3, 48
_SURELY_QUICK, _SURELY_SLOW = 1e-3, 1e4  # Seconds at which more samples are unlikely to change the verdict.


class Scan(NamedTuple):
    """What the scheduler walks past, which the problem leaves out."""

    device_count: int
    held: int
    matching: Sequence[Sequence[int]]  # By slot and option.


def scheduler_seconds(problem: Problem, picks: Sequence[Pick] | None, scan: Scan) -> float:
    """The time to reach `picks`, or, for None, to find that there is no solution."""
    sampler = _Sampler(problem, scan)
    branches = [partial(sampler.request, problem.start(), 0)] if picks is None else list(sampler.passed_over(picks))
    total = 0.0
    for samples in range(1, _MOST_SAMPLES + 1):
        total += sum(branch() for branch in branches)
        if samples >= _FEWEST_SAMPLES and not _SURELY_QUICK < total / samples < _SURELY_SLOW:
            break
    return total / samples


class _Sampler:
    def __init__(self, problem: Problem, scan: Scan) -> None:
        self.problem = problem
        self.scan = scan
        self.random = Random(0)

    def passed_over(self, picks: Sequence[Pick]) -> Iterator[Callable[[], float]]:
        """A way to sample each group of branches that comes before the solution."""
        state: State | None = self.problem.start()
        slot, wanted, ahead = -1, 0, 0
        for pick in picks:
            assert state is not None
            options = self.problem.slots[pick.slot].options
            if pick.slot != slot:
                slot, wanted, ahead = pick.slot, options[pick.option].count, -1
                state = state.at_new_claim() if self.problem.opens_claim(slot) else state
                yield from (partial(self.alternative, state, slot, choice) for choice in range(pick.option))
            if earlier := self._fitting(state, options[pick.option], ahead & (1 << pick.position) - 1):
                yield partial(self._starting_with, state, pick, wanted, earlier)
            state, wanted, ahead = self.problem.take(state, pick), wanted - 1, -2 << pick.position

    def request(self, state: State, slot: int) -> float:
        """The seconds that all choices for this slot and the later ones take."""
        seconds, weight = 0.0, 1.0
        for index in range(slot, len(self.problem.slots)):
            state = state.at_new_claim() if self.problem.opens_claim(index) else state
            options = enumerate(self.problem.slots[index].options)
            walks = [self._walk(state, index, choice, option.count, -1) for choice, option in options]
            seconds += weight * sum(spent for spent, _, _ in walks)
            complete = [(sets, end) for _, sets, end in walks if sets]
            if not complete or seconds > _SURELY_SLOW * _MOST_SAMPLES:
                break
            weight *= sum(sets for sets, _ in complete)
            ((_, state),) = self.random.choices(complete, [sets for sets, _ in complete])
        return seconds

    def alternative(self, state: State, slot: int, choice: int) -> float:
        return self._finish(state, slot, choice, self.problem.slots[slot].options[choice].count, -1)

    def _starting_with(self, state: State, pick: Pick, wanted: int, first: int) -> float:
        position = self._draw(first)
        after = self.problem.take(state, pick._replace(position=position)) or state
        return first.bit_count() * self._finish(after, pick.slot, pick.option, wanted - 1, -2 << position)

    def _finish(self, state: State, slot: int, choice: int, wanted: int, ahead: int) -> float:
        seconds, sets, end = self._walk(state, slot, choice, wanted, ahead)
        return seconds + (sets * self.request(end, slot + 1) if sets else 0)

    def _walk(self, state: State, slot: int, choice: int, wanted: int, ahead: int) -> tuple[float, float, State]:
        """The seconds spent on sets that are short of `wanted`, how many full sets there are, and one of those."""
        option = self.problem.slots[slot].options[choice]
        if not option.count or state.size + wanted > MAX_RESULTS:
            return 0, 0, state
        seconds, sets, scanned = 0.0, 1.0, bitset.lowest(ahead)
        for size in range(1, wanted + 1):
            if not (fitting := self._fitting(state, option, ahead)):
                return seconds + sets * self._scan_seconds(state, slot, choice, scanned), 0, state
            position = self._draw(fitting)
            if option.listed is None:
                seconds += sets * self._scan_seconds(state, slot, choice, scanned)
                sets *= fitting.bit_count() / size
            state = self.problem.take(state, Pick(slot, choice, position)) or state
            scanned, ahead = max(scanned, position + 1), ahead & ~(1 << position)
        return seconds, sets, state

    def _scan_seconds(self, state: State, slot: int, choice: int, start: int) -> float:
        ahead = (1 << self.scan.device_count) - (1 << start)
        free = ahead & ~self.scan.held & ~state.taken
        tried = free & self.scan.matching[slot][choice]
        counters = self.problem.counters
        return (
            _SECONDS_PER_STEP
            + _SECONDS_PER_DEVICE * ahead.bit_count()
            + _SECONDS_PER_FREE_DEVICE * free.bit_count()
            + _SECONDS_PER_MATCHING_DEVICE * tried.bit_count()
            + _SECONDS_PER_DRAWING_DEVICE * (tried & counters.drawing).bit_count()
        )

    def _fitting(self, state: State, option: Option, among: int) -> int:
        problem = self.problem
        devices = state.candidates(option) & among
        for position in bitset.members(devices & (problem.counters.drawing | problem.shareable)):
            if problem.counters_after(state, position) is None or problem.room_after(state, option, position) is None:
                devices ^= 1 << position
        return devices

    def _draw(self, devices: int) -> int:
        rank = self.random.randrange(devices.bit_count()) + 1
        return bisect_left(range(devices.bit_length()), rank, key=lambda at: (devices & (2 << at) - 1).bit_count())
