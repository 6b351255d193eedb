"""Lists of pods to release that hold for someone who deletes them and runs again, when earlier pods choose first."""

import math
from collections.abc import Hashable, Iterator, Mapping
from functools import cached_property
from itertools import accumulate, combinations
from typing import NamedTuple

from allocator.analysis.fixes.adviser import Adviser
from allocator.analysis.fixes.release import (
    LARGEST_CHECKED_IN_FULL,
    Keys,
    placed_again,
    smallest_release,
)
from allocator.analysis.fixes.replay import SKIPPED_TURN, Goal, Queue, Replay
from allocator.model.groups import Group
from allocator.model.report import PodResult
from allocator.scheduling.simulation import pods_of

MOST_EXTRA_PODS = 12  # That a list may gain for the sake of the pods ahead. A longer one is no help.
_STEPS_OF_A_MOVE = 2  # There and back.
_FEWEST_REPLAYS = 4  # The steps must pay for this many, or a list is not begun.
_FURTHER_TRIALS = 20


class Confirmed(NamedTuple):
    pods: Keys
    node: str  # Where the goal's pod then goes.
    moves: dict[str, str]  # Where the released pods would fit again.
    takers: Keys  # The earlier pods that move into the room first.


class _OutOfStepsError(Exception):
    pass


class Reruns:
    def __init__(self, queue: Queue, results: Mapping[str, PodResult], steps: float) -> None:
        """`steps` is the budget of all that is done with the queue from now on."""
        self._queue = queue
        self._scheduler = queue.scheduler
        self._nodes = {key: result.node for key, result in results.items() if result.outcome == "placed"}
        self._costs = [0.0, *accumulate(self._estimated_steps(results))]  # Of reaching each turn.
        self._last_step = queue.steps + steps
        self._limit = 0.0  # Of the queue's steps, for the list in hand.
        self._enough: dict[frozenset[str], bool] = {}  # What the lists tried for the goal in hand came to.

    @property
    def steps_left(self) -> float:
        return self._last_step - self._queue.steps

    def cost(self, goal: Goal) -> float:
        """The steps that one replay takes to reach the goal."""
        return self._costs[goal.place]

    def can_reach(self, goal: Goal) -> bool:
        return goal.place == 0 or self.cost(goal) * _FEWEST_REPLAYS <= self.steps_left

    def confirm(self, goal: Goal, keys: Keys, shortest: int) -> Confirmed | None:
        """Grows the list until it is enough, and pares it down. None if that takes too many pods, or too long.

        `shortest` is the length of the list that would do if the pods ahead stayed where they are.
        """
        if goal.place == 0 and not isinstance(self._queue.turns[0], Group):  # The search has settled it.
            return self._tried(goal, keys)[0]
        if not self.can_reach(goal):
            return None
        self._enough = {}
        self._limit = self._queue.steps + self.steps_left / 2
        try:
            return self._confirmed(goal, keys, shortest)
        except _OutOfStepsError:
            return None

    def _confirmed(self, goal: Goal, keys: Keys, shortest: int) -> Confirmed | None:
        confirmed = None
        while confirmed is None:
            self._check_steps(goal, replays=1 + _parts_to_replay(len(keys), shortest))
            confirmed, further = self._tried(goal, keys)
            keys += further
            if not (confirmed or further) or len(keys) > shortest + MOST_EXTRA_PODS:
                return None
        fewer = self._pared(goal, keys)
        return confirmed if len(fewer) == len(keys) else self._tried(goal, fewer)[0]

    def _tried(self, goal: Goal, keys: Keys) -> tuple[Confirmed | None, Keys]:
        """What comes of deleting the pods: either success, or the pods that are then still in the way."""
        with self._queue.without(keys) as replay:
            replay.reach(goal)
            node = replay.node_of(goal)
            self._enough[frozenset(keys)] = node is not None
            if node is None:
                return None, self._in_the_way(goal, replay)
            leaving = self._queue.pods(sorted(keys))
            takers = self._takers(goal, replay, {node, *(pod.spec.node_name for pod in leaving)})
            moves = {} if goal.is_whole_group else placed_again(self._scheduler, leaving)
            return Confirmed(tuple(sorted(keys)), node, moves, takers), ()

    def _in_the_way(self, goal: Goal, replay: Replay) -> Keys:
        """Running pods if those are enough, or else any."""
        turn = self._queue.turns[goal.place]
        if goal.is_whole_group and isinstance(turn, Group):
            fix = self._queue.group_release(
                replay.remaining(turn), goal.pods, Adviser(self._scheduler, self._queue.options)
            )
            return fix.release if fix else ()
        for spared in (self._queue.pending, ()):
            if found := smallest_release(self._scheduler, goal.pod, _FURTHER_TRIALS, spared):
                return found.pods
        return ()

    def _takers(self, goal: Goal, replay: Replay, freed: set[str]) -> Keys:
        own = {pod.key for pod in goal.pods}
        moved = (key for key, node in replay.nodes.items() if node in freed and self._nodes.get(key) != node)
        return tuple(key for key in moved if key not in own)

    def _pared(self, goal: Goal, keys: Keys) -> Keys:
        """Earlier pods move when room comes free, so a part can be enough although a larger part is not."""
        while fewer := self._first_enough(goal, keys, len(keys) - 1):
            keys = fewer
        if len(keys) <= LARGEST_CHECKED_IN_FULL:
            for size in range(1, len(keys) - 1):
                if fewer := self._first_enough(goal, keys, size):
                    return fewer
        return keys

    def _first_enough(self, goal: Goal, keys: Keys, size: int) -> Keys:
        parts = combinations(keys, size) if size else ()
        return next((part for part in parts if self._is_enough(goal, part)), ())

    def _is_enough(self, goal: Goal, keys: Keys) -> bool:
        deleted = frozenset(keys)
        if deleted not in self._enough:
            self._check_steps(goal)
            with self._queue.without(deleted) as replay:
                if not self._fails_even_first(goal):
                    replay.reach(goal)
            self._enough[deleted] = replay.node_of(goal) is not None
        return self._enough[deleted]

    def _fails_even_first(self, goal: Goal) -> bool:
        """Whether the pod lacks room before any other has been placed, and they can only take more."""
        if goal.is_whole_group or self._others_make_room:
            return False
        attempt = self._scheduler.attempt(goal.pod)
        may_fit_later = attempt.minds_neighbours or any(each.book.extender for each in attempt.needs)
        return not (may_fit_later or attempt.feasible) and attempt.refusals()[0].cause.outcome == "unschedulable"

    @cached_property
    def _others_make_room(self) -> bool:
        """Whether placing a pod can help another, by releasing pods, ending a nomination or sharing a claim."""
        queue = self._queue
        return any(
            pod.displaces or pod.status.nominated_node_name or queue.shares_claim(pod) for pod in queue.pending.values()
        )

    def _check_steps(self, goal: Goal, replays: int = 1) -> None:
        if self._queue.steps + replays * self.cost(goal) > self._limit:
            raise _OutOfStepsError

    def _estimated_steps(self, results: Mapping[str, PodResult]) -> Iterator[float]:
        """Of each turn, from what it did in the run."""
        refused: set[Hashable] = set()
        for turn in self._queue.turns:
            outcomes = [results[pod.key].outcome for pod in pods_of(turn) if pod.key in results]
            shape = self._queue.shapes.get(turn.key)
            if "undecided" in outcomes:  # It may take a whole search budget each time.
                yield math.inf
            elif shape in refused:
                yield SKIPPED_TURN
            else:
                yield self._queue.steps_of(turn) + _STEPS_OF_A_MOVE * outcomes.count("placed")
            if "placed" in outcomes:
                refused.clear()
            elif shape is not None:
                refused.add(shape)


def _parts_to_replay(length: int, shortest: int) -> int:
    """About how many replays it takes to show that no part of a list is enough."""
    if length > LARGEST_CHECKED_IN_FULL:
        return length if length > shortest else 0
    return sum(math.comb(length, size) for size in range(max(shortest, 1), length))
