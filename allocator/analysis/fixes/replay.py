"""Running the queue again without some pods, as a user who deletes them would, but with no report."""

import math
from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import accumulate
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from allocator.analysis.fixes.adviser import Adviser
from allocator.analysis.what_if.pods import belongs_to_node
from allocator.model.fixes import Fix
from allocator.model.groups import Group
from allocator.model.pods import Pod
from allocator.model.report import Report
from allocator.scheduling import Attempt, NodeSet, Options, Scheduler
from allocator.scheduling.simulation import Turn, pending_in, pods_of

if TYPE_CHECKING:
    from allocator.scheduling.groups import GroupScheduler

_SKIPPED_TURN = 0.02  # In steps. One step is a turn taken or a pod moved.
_STEPS_OF_A_MOVE = 2  # There and back.


class Goal(NamedTuple):
    """Some pods of one turn, of which one is to be placed."""

    place: int  # Of the turn in the queue.
    turn: Turn
    pods: tuple[Pod, ...]
    is_whole_group: bool = False
    nodes: NodeSet = 0  # Where room may be made for a single pod.
    edit: Fix | None = None  # Set if the turn differs from the one in the queue, by this edit.

    @property
    def pod(self) -> Pod:
        return self.pods[0]


def may_fit_later(attempt: Attempt) -> bool:
    """Whether another pod's coming can help it: affinity wants company, and HAMi chooses greedily."""
    return attempt.minds_neighbours or any(each.book.extender for each in attempt.needs)


class Queue:
    """The turns of a run, with the scheduler as it was before the first."""

    def __init__(
        self,
        scheduler: Scheduler,
        options: Options,
        turns: Sequence[Turn],
        shapes: Mapping[str, Hashable],
        report: Report,
    ) -> None:
        self.scheduler = scheduler
        self.turns = turns
        self.shapes = shapes  # By pod. While nothing moves, pods of one shape get the same answer.
        self.pending = {pod.key: pod for turn in turns for pod in pending_in(turn)}
        self.nodes = {pod.name: pod.node for pod in report.pods if pod.node and pod.outcome == "placed"}  # In the run.
        self._outcomes = {pod.name: pod.outcome for pod in report.pods}
        self.turn_steps = 0.0
        self.options = replace(options, assignment_steps=0)

    @property
    def steps(self) -> float:
        """The work done so far, in a measure that is the same on every machine."""
        return self.scheduler.moves + self.turn_steps

    def pods(self, keys: Iterable[str]) -> list[Pod]:
        return [self.pending.get(key) or self.scheduler.cluster.pods[key] for key in keys]

    def shares_claim(self, pod: Pod) -> bool:
        """With another pending pod."""
        return any(self._users[key] > 1 for key in pod.claim_keys)

    @cached_property
    def _users(self) -> Counter[str]:
        return Counter(key for pod in self.pending.values() for key in set(pod.claim_keys))

    @cached_property
    def spared(self) -> frozenset[str]:
        """The pending pods that no list may have: a node's own come back, and a replay cannot end a nomination."""
        pods = self.pending.values()
        return frozenset(pod.key for pod in pods if belongs_to_node(pod) or pod.status.nominated_node_name)

    def is_shut_out(self, pod: Pod) -> bool:
        """Whether the pod lacks room now, and the turns of others can only take more."""
        if self._others_make_room or self.shares_claim(pod):
            return False
        attempt = self.scheduler.attempt(pod)
        return (
            not (may_fit_later(attempt) or attempt.feasible) and attempt.refusals()[0].cause.outcome == "unschedulable"
        )

    @cached_property
    def _others_make_room(self) -> bool:
        """Whether placing a pod can help another, by releasing pods or ending a nomination."""
        return any(pod.displaces or pod.status.nominated_node_name for pod in self.pending.values())

    def shape_of(self, goal: Goal) -> Hashable:
        return self.shapes[goal.pod.key], goal.edit and goal.edit.message

    def steps_of(self, turn: Turn) -> int:
        """A turn takes longer on more nodes, and a group's much longer."""
        return 1 + len(self.scheduler.nodes.names) // (10 if isinstance(turn, Group) else 200)

    def cost(self, place: int) -> float:
        """About the steps that one replay takes to reach a turn."""
        return self._costs[place]

    @cached_property
    def _costs(self) -> list[float]:
        return [0.0, *accumulate(self._estimated_steps())]

    def _estimated_steps(self) -> Iterator[float]:
        """Of each turn, from what it did in the run."""
        refused: set[Hashable] = set()
        for turn in self.turns:
            outcomes = [self._outcomes[pod.key] for pod in pods_of(turn) if pod.key in self._outcomes]
            shape = self.shapes.get(turn.key)
            if "undecided" in outcomes:  # It may take a whole search budget each time.
                yield math.inf
            elif shape in refused:
                yield _SKIPPED_TURN
            else:
                yield self.steps_of(turn) + _STEPS_OF_A_MOVE * outcomes.count("placed")
            if "placed" in outcomes:
                refused.clear()
            elif shape is not None:
                refused.add(shape)

    @contextmanager
    def without(self, deleted: Collection[str]) -> Iterator["Replay"]:
        with self.scheduler.trial():
            for key in sorted(filter(self.scheduler.locate, deleted)):
                self.scheduler.release(key)
            yield Replay(self, frozenset(deleted))

    def retrace(self, place: int) -> None:
        """Takes a turn as the run did, which is quick since it asks one node. So must all turns before it have been."""
        turn = self.turns[place]
        if isinstance(turn, Group):
            self.place_group(turn)
        elif not turn.spec.scheduling_gates:
            self.scheduler.displace(turn)
            if node := self.nodes.get(turn.key):
                self.scheduler.place(turn, self.scheduler.nodes.only[node])

    def place_group(self, group: Group) -> dict[str, str]:
        """The nodes that its pending members get."""
        return self._groups.place(group)

    def group_release(self, group: Group, members: Sequence[Pod], adviser: Adviser) -> Fix | None:
        """The release that those members would be offered if the group took its turn now."""
        keys = {pod.key for pod in members}
        with self.scheduler.trial():
            results, _ = self._group_scheduler(adviser).schedule(group)
        return next((fix for result in results if result.name in keys for fix in result.fixes if fix.release), None)

    @cached_property
    def _groups(self) -> "GroupScheduler":
        return self._group_scheduler(None)

    def _group_scheduler(self, adviser: Adviser | None) -> "GroupScheduler":
        from allocator.scheduling.groups import GroupScheduler

        return GroupScheduler(self.scheduler, self.options, adviser)


class Replay:
    """One pass over the queue."""

    def __init__(self, queue: Queue, deleted: frozenset[str] = frozenset(), taken: int = 0) -> None:
        self.nodes: dict[str, str] = {}  # Of the pods placed so far.
        self.taken = taken  # Turns.
        self._queue = queue
        self._deleted = deleted
        self._refused: set[Hashable] = set()  # The shapes that no node has had room for since a pod last moved.

    def advance(self, taken: int) -> None:
        """Goes on until that many turns have been taken."""
        for turn in self._queue.turns[self.taken : taken]:
            if isinstance(turn, Group):
                self._take_group(self.remaining(turn))
            elif turn.key not in self._deleted and not turn.spec.scheduling_gates:
                self._take_pod(turn, self._queue.shapes.get(turn.key))
            self.taken += 1

    def reach(self, goal: Goal) -> None:
        """Goes on until the goal's turn has been taken."""
        if goal.edit is None:
            self.advance(goal.place + 1)
            return
        self.advance(goal.place)
        if isinstance(goal.turn, Group):
            self._take_group(self.remaining(goal.turn))
        else:
            self._take_pod(goal.turn, shape=None)
        self.taken += 1

    def node_of(self, goal: Goal) -> str | None:
        return next((self.nodes[pod.key] for pod in goal.pods if pod.key in self.nodes), None)

    def remaining(self, group: Group) -> Group:
        members = {pod.key for pod in group.members}
        return group if members.isdisjoint(self._deleted) else group.only(members - self._deleted)

    def _take_group(self, group: Group) -> None:
        self._queue.turn_steps += self._queue.steps_of(group)
        self.nodes |= self._queue.place_group(group)
        self._refused.clear()

    def _take_pod(self, pod: Pod, shape: Hashable | None) -> None:
        queue, scheduler = self._queue, self._queue.scheduler
        if scheduler.displace(pod):
            self._refused.clear()
        if shape in self._refused:
            queue.turn_steps += _SKIPPED_TURN
            return
        queue.turn_steps += queue.steps_of(pod)
        if shape is not None:
            attempt = scheduler.attempt(pod)
            if attempt.choice is None:
                if not attempt.minds_neighbours:  # Otherwise a like pod with other labels may yet fit.
                    self._refused.add(shape)
                return
        if node := scheduler.place(pod):
            self.nodes[pod.key] = node
            self._refused.clear()
