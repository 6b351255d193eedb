"""What a pod needs if it goes first in the queue, where no other pending pod can take its room."""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager

from allocator.analysis.fixes.release import Keys, Released, placed_again, smallest_release
from allocator.analysis.fixes.replay import Queue
from allocator.analysis.fixes.wording import priority_message
from allocator.analysis.what_if.pods import with_edited_spec
from allocator.model.fixes import Fix, PodEdit
from allocator.model.pods import Pod
from allocator.scheduling.queue import Priorities
from allocator.scheduling.simulation import pods_of

HIGHEST_PRIORITY = 1_000_000_000  # That a user's PriorityClass may have.


class PriorityFixes:
    """They are the same for all pods of one shape, and need no replay of the queue however long it is."""

    def __init__(self, queue: Queue, trials: int) -> None:
        self._queue = queue
        self._scheduler = queue.scheduler
        self._trials = trials
        self._fixes: dict[Hashable, Fix | None] = {}
        self.first_place, self._priority = _front_of(queue)

    def of(self, pod: Pod) -> Fix | None:
        shape = self._queue.shapes[pod.key], *pod.displaces
        if shape not in self._fixes:
            self._fixes[shape] = self._fix(pod)
        return self._fixes[shape]

    def _fix(self, original: Pod) -> Fix | None:
        scheduler, edit = self._scheduler, PodEdit(priority=self._priority)
        pod = with_edited_spec(original, edit)
        with self._at_the_front(pod, deleted=()) as placed:
            if scheduler.attempt(pod).grants is not None:
                found: Released | None = Released((), fewest=False)
            else:
                found = smallest_release(scheduler, pod, self._trials, spared=placed)
        if found is None:
            return None
        leaving = [scheduler.cluster.pods[key] for key in found.pods]
        with self._at_the_front(pod, deleted=found.pods):
            if not (node := scheduler.place(pod)):
                return None
            moves = placed_again(scheduler, leaving)
        return Fix(
            message=priority_message(self._priority, leaving, node, moves),
            kind="priority",
            node=node,
            edit=edit,
            release=found.pods,
            fewest=found.fewest,
            rerun=True,
            moves=moves,
        )

    @contextmanager
    def _at_the_front(self, pod: Pod, deleted: Keys) -> Iterator[Keys]:
        """The scheduler as the pod would find it. Gives the pods that are placed before it all the same."""
        with self._queue.without(deleted) as replay:
            replay.advance(self.first_place)
            self._scheduler.displace(pod)
            yield tuple(replay.nodes)


def _front_of(queue: Queue) -> tuple[int, int]:
    """The first place that a user's pod can take, behind the system's own, and the priority that takes it."""
    priorities = Priorities(queue.scheduler.cluster)
    for place, turn in enumerate(queue.turns):
        priority = max(priorities.of(pod) for pod in pods_of(turn) if pod.is_pending)
        if priority < HIGHEST_PRIORITY:
            return place, priority + 1
    return len(queue.turns), HIGHEST_PRIORITY
