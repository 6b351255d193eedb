"""Lists of pods to release that hold for someone who deletes them and runs again, when earlier pods choose first."""

import math
from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import accumulate, combinations
from typing import NamedTuple

from allocator.analysis.fixes.adviser import Adviser
from allocator.analysis.fixes.release import (
    LARGEST_CHECKED_IN_FULL,
    Keys,
    Released,
    placed_again,
    smallest_release,
)
from allocator.analysis.fixes.replay import SKIPPED_TURN, Queue, Replay
from allocator.model.groups import Group
from allocator.model.pods import Pod
from allocator.model.report import PodResult
from allocator.scheduling.simulation import pods_of

_FEWEST_REPLAYS = 4  # The steps must pay for this many, or a list is not begun.
_STEPS_OF_A_MOVE = 2  # There and back.
_STEPS_OF_A_SEARCH = 150
_FURTHER_TRIALS = 60


class Goal(NamedTuple):
    """Some pods of one turn, of which one is to be placed."""

    place: int  # Of the turn in the queue.
    pods: tuple[Pod, ...]
    is_whole_group: bool = False


class Confirmed(NamedTuple):
    pods: Keys
    node: str  # Where the goal's pod then goes.
    moves: dict[str, str]  # Where the released pods would fit again.
    takers: Keys  # The earlier pods that move into the room first.


class _OutOfStepsError(Exception):
    pass


class Reruns:
    def __init__(self, queue: Queue, results: Mapping[str, PodResult], steps: float) -> None:
        """`steps` is the budget of all replays together."""
        self._queue = queue
        self._scheduler = queue.scheduler
        self.pending = {pod.key: pod for turn in queue.turns for pod in pods_of(turn) if pod.is_pending}
        self._nodes = {key: result.node for key, result in results.items() if result.outcome == "placed"}
        self._costs = [0.0, *accumulate(self._estimated_steps(results))]  # Of reaching each turn.
        self._steps = steps
        self._limit = 0.0  # Of the queue's steps, for the list in hand.
        self._replays: dict[frozenset[str], Replay] = {}

    def pod(self, key: str) -> Pod:
        return self.pending.get(key) or self._scheduler.cluster.pods[key]

    def can_reach(self, goal: Goal) -> bool:
        return goal.place == 0 or self._costs[goal.place] * _FEWEST_REPLAYS <= self._steps

    def affordable(self, goals: Sequence[Goal]) -> list[Goal]:
        """The first few, as many as the budget may last for."""
        costs = accumulate(self._costs[goal.place] * _FEWEST_REPLAYS + _STEPS_OF_A_SEARCH for goal in goals)
        return [goal for goal, cost in zip(goals, costs, strict=True) if cost <= self._steps or goal.place == 0]

    def at_their_turns(self, goals: Sequence[Goal], trials: int) -> list[Released | None]:
        """For each goal, the list that would do if the pods ahead stayed where they are. Goals are in queue order."""
        found = []
        with self._queue.without(()) as replay:
            for goal in goals:
                replay.advance(goal.place + 1)
                found.append(smallest_release(self._scheduler, goal.pods[0], trials))
        return found

    def confirm(self, goal: Goal, keys: Keys, most: int) -> Confirmed | None:
        """Grows the list until it is enough, and pares it down. None if that takes over `most` pods, or too long."""
        if goal.place == 0 and not isinstance(self._queue.turns[0], Group):  # The search has settled it.
            return self._tried(goal, keys)[0] if keys else None
        start = self._queue.steps
        self._limit = start + self._steps / 2
        try:
            return self._confirmed(goal, keys, most)
        except _OutOfStepsError:
            return None
        finally:
            self._steps -= self._queue.steps - start

    def _confirmed(self, goal: Goal, keys: Keys, most: int) -> Confirmed | None:
        confirmed = None
        while confirmed is None:
            self._check_steps(goal)
            confirmed, further = self._tried(goal, keys)
            keys += further
            if not (confirmed or further) or len(keys) > most:
                return None
        fewer = self._pared(goal, keys)
        return confirmed if len(fewer) == len(keys) else self._tried(goal, fewer)[0]

    def _tried(self, goal: Goal, keys: Keys) -> tuple[Confirmed | None, Keys]:
        """What comes of deleting the pods: either success, or the pods that are then still in the way."""
        with self._queue.without(keys) as replay:
            self._replays.setdefault(frozenset(keys), replay)
            replay.advance(goal.place + 1)
            if not (node := self._node_of(goal, replay)):
                return None, self._in_the_way(goal, replay)
            leaving = [self.pod(key) for key in sorted(keys)]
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
        for spared in (self.pending, ()):
            if found := smallest_release(self._scheduler, goal.pods[0], _FURTHER_TRIALS, spared):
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
        replay = self._replays.get(frozenset(keys))
        if replay is None or replay.taken <= goal.place:
            self._check_steps(goal)
            with self._queue.without(keys) as replay:
                if self._fails_even_first(goal):
                    return False
                replay.advance(self._horizon(goal))
            self._replays[frozenset(keys)] = replay
        return bool(self._node_of(goal, replay))

    def _fails_even_first(self, goal: Goal) -> bool:
        """Whether the pod lacks room before any other has been placed, and they can only take more."""
        pod = goal.pods[0]
        if goal.is_whole_group or self._others_make_room:
            return False
        attempt = self._scheduler.attempt(pod)
        may_fit_later = attempt.minds_neighbours or any(each.book.extender for each in attempt.needs)
        return not (may_fit_later or attempt.feasible) and attempt.refusals()[0].cause.outcome == "unschedulable"

    @cached_property
    def _others_make_room(self) -> bool:
        """Whether placing a pod can help another, by releasing pods, ending a nomination or sharing a claim."""
        pods = self.pending.values()
        claims = [key for pod in pods for key in set(pod.claim_keys)]
        return len(set(claims)) < len(claims) or any(pod.displaces or pod.status.nominated_node_name for pod in pods)

    def _horizon(self, goal: Goal) -> int:
        """Later pods often ask about the same lists, so a replay goes on for as long as that adds little."""
        taken = goal.place + 1
        most = 1.25 * self._costs[taken]
        while taken + 1 < len(self._costs) and self._costs[taken + 1] <= most:
            taken += 1
        return taken

    @staticmethod
    def _node_of(goal: Goal, replay: Replay) -> str:
        return next((replay.nodes[pod.key] for pod in goal.pods if pod.key in replay.nodes), "")

    def _check_steps(self, goal: Goal) -> None:
        if self._queue.steps + self._costs[goal.place] > self._limit:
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
