"""The pods ahead in the queue that would take a pod's room, found in one pass for all pods of its shape.

The pass leaves out each pod whose turn would use up the last room, so deleting those rivals places the pod. If some
of them stay, the first of those finds the cluster as it did in the pass, and takes the room. Where room never comes
back, that proves the list minimal without another pass.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from allocator.analysis.fixes.budgets import MOST_EXTRA_PODS, Budget
from allocator.analysis.fixes.release import Keys, placed_again, released
from allocator.analysis.fixes.replay import Goal, Queue, Replay
from allocator.analysis.fixes.rerun import Confirmed
from allocator.scheduling import NodeSet
from allocator.scheduling.simulation import pending_in

_HOLDERS_TRIED = (1, 2, 4, 8)


class Rivals(NamedTuple):
    number: int
    is_complete: bool  # Otherwise counting stopped before the pod's turn.
    release: Confirmed | None = None  # Of them and the running pods, unless that is too long a list.
    are_needed: bool = False  # Whether it is proved that the pod is not placed if any of them stays.
    is_minimal: bool = False  # Whether that is proved of the running pods too.


class Contest:
    """The room for the goals of one shape. At the front of the queue they have it once `needed` are gone."""

    def __init__(self, queue: Queue, goals: Sequence[Goal], needed: Keys, extra: Keys = ()) -> None:
        """The `extra` pods are deleted as well."""
        self.goals = goals
        self.leaving = needed + extra
        self._most_rivals = MOST_EXTRA_PODS - len(extra)
        self._queue = queue
        self._pod = goals[-1].pod  # The others may be placed on the way.
        self._roomy: NodeSet = 0  # Nodes that had room, and have not changed since.
        self._needs_all_leaving = not extra and all(map(self._is_shut_out_by, needed))

    def with_large_holders(self) -> Iterator["Contest"]:
        from allocator.analysis.fixes.large_holders import large_holders  # Most runs import nothing about capacity.

        with released(self._queue.scheduler, self.leaving):
            holders = large_holders(self._queue.scheduler, self.goals[-1])
        for extra in dict.fromkeys(holders[:count] for count in _HOLDERS_TRIED if holders):
            yield Contest(self._queue, self.goals, self.leaving, extra)

    def has_room(self, changed: NodeSet) -> bool:
        """`changed` has the nodes that have changed since it was last asked."""
        self._roomy &= ~changed
        if self._roomy:
            return True
        self._queue.turn_steps += 1
        attempt = self._queue.scheduler.attempt(self._pod)
        admitting = attempt.admitting
        self._roomy = 0 if attempt.minds_neighbours else admitting
        return bool(admitting)

    def rivals(self, replay: Replay, steps: float, is_thorough: bool) -> Iterator[tuple[Goal, Rivals]]:
        """Goes on from a point in the queue up to which the room has lasted."""
        queue, scheduler = self._queue, self._queue.scheduler
        last_step = queue.steps + steps
        counts_all = is_thorough and self._most_rivals == MOST_EXTRA_PODS
        rivals: list[str] = []
        are_needed = True
        for goal in (goal for goal in self.goals if goal.place >= replay.taken):
            is_in_reach = queue.steps + queue.cost(goal.place) - queue.cost(replay.taken) <= last_step
            while is_in_reach and replay.taken < goal.place and (counts_all or len(rivals) <= self._most_rivals):
                pods = [pod.key for pod in pending_in(queue.turns[replay.taken])]
                mark, moves = scheduler.mark(), scheduler.moves
                with scheduler.trial() as turn:
                    replay.advance(replay.taken + 1)
                    if scheduler.moves == moves or self.has_room(scheduler.changed_since(mark)):
                        turn.keep()
                    else:
                        rivals += pods
                        are_needed = are_needed and len(pods) == 1 and queue.is_shut_out(self._pod)
            if replay.taken < goal.place:
                yield goal, Rivals(len(rivals), is_complete=False)
            else:
                release = self._release(goal, tuple(rivals))
                yield goal, Rivals(len(rivals), True, release, are_needed, are_needed and self._needs_all_leaving)

    def _is_shut_out_by(self, staying: str) -> bool:
        with released(self._queue.scheduler, (key for key in self.leaving if key != staying)):
            return self._queue.is_shut_out(self._pod)

    def _release(self, goal: Goal, rivals: Keys) -> Confirmed | None:
        queue, keys = self._queue, tuple(sorted((*self.leaving, *rivals)))
        if not keys or len(rivals) > self._most_rivals or not queue.spared.isdisjoint(rivals):
            return None
        with queue.scheduler.trial():
            node = queue.scheduler.place(goal.pod)
            return Confirmed(keys, node, placed_again(queue.scheduler, queue.pods(keys)), rivals) if node else None


def find_rivals(queue: Queue, contests: Sequence[Contest], budget: Budget) -> dict[str, list[Rivals]]:
    """By pod: those of its own contest, and in a thorough search then those that are left without large holders."""
    found: dict[str, list[Rivals]] = {}
    steps_left = budget.rival_steps

    def hold(contests: Sequence[Contest]) -> None:
        nonlocal steps_left
        for done, (contest, replay) in enumerate(_starts(queue, contests)):
            share, start = steps_left * min(1, 4 / (len(contests) - done)), queue.steps  # Most need less than theirs.
            for goal, rivals in contest.rivals(replay, share, budget.is_thorough):
                found.setdefault(goal.pod.key, []).append(rivals)
            steps_left -= queue.steps - start

    hold(contests)
    for contest in contests if budget.is_thorough else ():
        has_many = any(each.number > 1 for goal in contest.goals for each in found.get(goal.pod.key, ()))
        if has_many and queue.cost(contest.goals[0].place) <= steps_left:
            hold(list(contest.with_large_holders()))
    return found


def _starts(queue: Queue, contests: Sequence[Contest]) -> Iterator[tuple[Contest, Replay]]:
    """Each contest, with the scheduler as it is where the pass first differs from the run."""
    scheduler = queue.scheduler
    for contest in contests:
        if contest.leaving:
            with queue.without(contest.leaving) as replay:
                yield contest, replay
    waiting = [contest for contest in contests if not contest.leaving]
    with scheduler.trial():
        for place in range(max((contest.goals[-1].place for contest in waiting), default=0)):
            if not waiting:
                break
            mark = scheduler.mark()
            with scheduler.trial() as turn:
                queue.retrace(place)
                changed = scheduler.changed_since(mark)
                lost = [contest for contest in waiting if changed and not contest.has_room(changed)]
                if not lost:
                    turn.keep()
            for contest in lost:
                waiting.remove(contest)
                with scheduler.trial():
                    yield contest, Replay(queue, taken=place)
            if lost:
                queue.retrace(place)
