"""Lists of pods to release that hold for someone who deletes them and runs again, when earlier pods choose first."""

import math
from itertools import combinations
from typing import NamedTuple

from allocator.analysis.fixes.adviser import Adviser
from allocator.analysis.fixes.budgets import MOST_EXTRA_PODS
from allocator.analysis.fixes.release import (
    LARGEST_CHECKED_IN_FULL,
    Keys,
    placed_again,
    smallest_release,
)
from allocator.analysis.fixes.replay import Goal, Queue, Replay
from allocator.model.groups import Group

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
    def __init__(self, queue: Queue, steps: float) -> None:
        """`steps` is the budget of all that is done with the queue from now on."""
        self._queue = queue
        self._scheduler = queue.scheduler
        self._last_step = queue.steps + steps
        self._limit = 0.0  # Of the queue's steps, for the list in hand.
        self._enough: dict[frozenset[str], bool] = {}  # What the lists tried for the goal in hand came to.

    @property
    def steps_left(self) -> float:
        return self._last_step - self._queue.steps

    def can_reach(self, goal: Goal) -> bool:
        return goal.place == 0 or self._queue.cost(goal.place) * _FEWEST_REPLAYS <= self.steps_left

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

    def paring_cost(self, goal: Goal, found: Confirmed, needed: Keys) -> float:
        return self._queue.cost(goal.place) * (_parts_to_replay(len(found.pods), 1) - len(needed))

    def pare(self, goal: Goal, found: Confirmed, needed: Keys) -> Confirmed | None:
        """A minimal part of a list that is enough. With the rest of it gone, none of `needed` can stay."""
        if self.paring_cost(goal, found, needed) > self.steps_left:
            return None
        self._enough = {frozenset(found.pods) - {key}: False for key in needed}
        self._limit = self._last_step
        try:
            fewer = self._pared(goal, found.pods)
        except _OutOfStepsError:
            return None
        return found if fewer == found.pods else self._tried(goal, fewer)[0]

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
        turn = goal.turn
        if goal.is_whole_group and isinstance(turn, Group):
            fix = self._queue.group_release(
                replay.remaining(turn), goal.pods, Adviser(self._scheduler, self._queue.options)
            )
            return fix.release if fix else ()
        for spared in (self._queue.pending, self._queue.spared):
            if found := smallest_release(self._scheduler, goal.pod, _FURTHER_TRIALS, spared):
                return found.pods
        return ()

    def _takers(self, goal: Goal, replay: Replay, freed: set[str]) -> Keys:
        own = {pod.key for pod in goal.pods}
        moved = (key for key, node in replay.nodes.items() if node in freed and self._queue.nodes.get(key) != node)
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
                if goal.is_whole_group or not self._queue.is_shut_out(goal.pod):
                    replay.reach(goal)
            self._enough[deleted] = replay.node_of(goal) is not None
        return self._enough[deleted]

    def _check_steps(self, goal: Goal, replays: int = 1) -> None:
        if self._queue.steps + replays * self._queue.cost(goal.place) > self._limit:
            raise _OutOfStepsError


def _parts_to_replay(length: int, shortest: int) -> int:
    """About how many replays it takes to show that no part of a list is enough."""
    if length > LARGEST_CHECKED_IN_FULL:
        return length if length > shortest else 0
    return sum(math.comb(length, size) for size in range(max(shortest, 1), length))
