"""What a pod needs if it goes first in the queue, where no other pending pod can take its room."""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager

from allocator.analysis.fixes.adviser import Adviser
from allocator.analysis.fixes.release import Keys, Released, placed_again, smallest_release
from allocator.analysis.fixes.replay import Goal, Queue
from allocator.analysis.fixes.wording import group_priority_message, priority_message
from allocator.analysis.what_if.editing import with_edited_spec
from allocator.model.fixes import Fix, PodEdit
from allocator.model.groups import Group
from allocator.scheduling.queue import Priorities
from allocator.scheduling.simulation import pending_in

HIGHEST_PRIORITY = 1_000_000_000  # That a user's PriorityClass may have.


class PriorityFixes:
    """They need no replay of the queue however long it is, and are the same for all pods of one shape."""

    def __init__(self, queue: Queue, trials: int) -> None:
        self._queue = queue
        self._scheduler = queue.scheduler
        self._trials = trials
        self._fixes: dict[Hashable, Fix | None] = {}
        self._adviser = Adviser(queue.scheduler, queue.options)
        self._first_place, self._priority = _front_of(queue)

    def of_pod(self, goal: Goal, *, may_search: bool) -> Fix | None:
        """Without `may_search`, it has pods to release only if a search for a like pod has found them."""
        turn = goal.turn
        if isinstance(turn, Group):
            can_overtake = turn.is_loose and goal.place >= self._first_place
        else:
            can_overtake = goal.place > self._first_place
        if not can_overtake:
            return None
        shape = self._queue.shape_of(goal), *goal.pod.displaces
        key = shape, may_search or (shape, True) in self._fixes
        if key not in self._fixes:
            self._fixes[key] = self._fix(goal, may_search)
        return self._fixes[key]

    def of_group(self, goal: Goal) -> Fix | None:
        """All pending members get the priority. It must leave them in the order that they have."""
        group = goal.turn
        members = pending_in(group)
        priorities = {(pod.spec.priority, pod.spec.priority_class_name) for pod in members}
        if not isinstance(group, Group) or goal.place <= self._first_place or len(priorities) > 1:
            return None
        release = None
        if not self._is_placed_first(group, goal, deleted=()):
            with self._at_the_front(deleted=()) as placed:
                release = self._queue.group_release(group, goal.pods, self._adviser)
            if release is None or set(placed) & set(release.release):
                return None
            if not self._is_placed_first(group, goal, deleted=release.release):
                return None
        return Fix(
            message=group_priority_message(self._priority, release.release if release else ()),
            kind="priority",
            edit=PodEdit(priority=self._priority),
            members=tuple(pod.key for pod in members),
            also_release=release.release if release else (),
            fewest=bool(release and release.fewest),
            rerun=True,
        )

    def _is_placed_first(self, group: Group, goal: Goal, deleted: Keys) -> bool:
        with self._at_the_front(deleted):
            nodes = self._queue.place_group(group)
        return any(pod.key in nodes for pod in goal.pods)

    def _fix(self, goal: Goal, may_search: bool) -> Fix | None:
        scheduler, edit = self._scheduler, PodEdit(priority=self._priority)
        pod = with_edited_spec(goal.pod, edit)
        found = None
        with self._at_the_front(deleted=()) as placed:
            scheduler.displace(pod)
            if scheduler.attempt(pod).grants is not None:
                found = Released((), fewest=False)
            elif may_search:
                found = smallest_release(scheduler, pod, self._trials, spared=placed)
        if found is None:
            return None
        leaving = self._queue.pods(found.pods)
        with self._at_the_front(deleted=found.pods):
            scheduler.displace(pod)
            if not (node := scheduler.place(pod)):
                return None
            moves = placed_again(scheduler, leaving)
        return Fix(
            message=priority_message(self._priority, leaving, node, moves),
            kind="priority",
            node=node,
            edit=edit,
            also_release=found.pods,
            fewest=found.fewest,
            rerun=True,
            moves=moves,
        )

    @contextmanager
    def _at_the_front(self, deleted: Keys) -> Iterator[Keys]:
        """The scheduler as the first of the users' pods finds it. Gives the pods placed until then."""
        with self._queue.without(deleted) as replay:
            replay.advance(self._first_place)
            yield tuple(replay.nodes)


def _front_of(queue: Queue) -> tuple[int, int]:
    """The first place that a user's pod can take, behind the system's own, and the priority that takes it."""
    priorities = Priorities(queue.scheduler.cluster)
    for place, turn in enumerate(queue.turns):
        priority = max(priorities.of(pod) for pod in pending_in(turn))
        if priority < HIGHEST_PRIORITY:
            return place, priority + 1
    return len(queue.turns), HIGHEST_PRIORITY
