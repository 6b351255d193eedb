"""Makes each release true for someone who deletes its pods and runs again, when the earlier pods choose first."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache, cached_property, partial
from itertools import combinations
from typing import TYPE_CHECKING

from msgspec.structs import replace

from allocator.analysis.fixes.release import LARGEST_CHECKED_IN_FULL, Keys, Released, ReleaseSearch, minimal_subset
from allocator.analysis.fixes.wording import group_release_message, release_fix, subject
from allocator.model.fixes import Fix
from allocator.model.groups import Group
from allocator.model.pods import Pod
from allocator.model.report import GroupResult, PodResult, Report
from allocator.model.wording import listed
from allocator.scheduling import Options, Scheduler
from allocator.scheduling.simulation import Turn, pods_of

if TYPE_CHECKING:
    from allocator.scheduling.groups import GroupScheduler

# A step is a turn taken again or a pod moved. Long queues get few, so that their runs stay quick.
_MOST_STEPS = 16_000
_LONGEST_QUEUE = 270
_TRIALS = 60  # For each search for further pods to release.


class _OutOfStepsError(Exception):
    pass


def steps_for(report: Report) -> int:
    """0 where undoing the run would use them up, or where each turn may take a whole search budget."""
    pods = len(report.pods)
    is_wanted = any(fix.release for pod in report.pods for fix in pod.fixes)
    is_dear = pods > _LONGEST_QUEUE or any(pod.outcome == "undecided" for pod in report.pods)
    return min(_MOST_STEPS, _LONGEST_QUEUE**3 // pods**2) if is_wanted and not is_dear else 0


def review_releases(scheduler: Scheduler, options: Options, turns: Sequence[Turn], report: Report) -> None:
    """If the report has steps for it, the scheduler must be as it was before the run."""
    queue = _Queue(scheduler, options, turns, report)
    for place, turn in enumerate(turns):
        pods = [queue.results[pod.key] for pod in pods_of(turn) if pod.key in queue.results]
        holders: list[PodResult | GroupResult] = [*pods, *queue.group_results(turn)]
        for pod in pods:
            pod.fixes = [
                queue.reviewed(place, fix, [pod.name]) if fix.release and fix.node else fix for fix in pod.fixes
            ]
        for fix in [fix for group in queue.group_results(turn) for fix in group.fixes if fix.release]:
            better = queue.reviewed(place, fix, [pod.name for pod in pods if fix in pod.fixes])
            for holder in holders:
                holder.fixes = [better if each is fix else each for each in holder.fixes]


def _without(turn: Turn, deleted: Collection[str]) -> Turn:
    return turn.only({pod.key for pod in turn.members}.difference(deleted)) if isinstance(turn, Group) else turn


class _Queue:
    def __init__(self, scheduler: Scheduler, options: Options, turns: Sequence[Turn], report: Report) -> None:
        self._scheduler = scheduler
        self._options = replace(options, assignment_steps=0)
        self._turns = turns
        self.results = {pod.name: pod for pod in report.pods}
        self._group_results = {group.name: group for group in report.groups}
        self._pending = {pod.key: pod for turn in turns for pod in pods_of(turn) if pod.is_pending}
        self._steps = steps_for(report)
        self._limit = 0  # Of `_spent`, for the fix in hand.
        self._turns_taken = 0  # Each counts for more on more nodes.

    def group_results(self, turn: Turn) -> list[GroupResult]:
        keys = [group.key for group in turn.tree()] if isinstance(turn, Group) else []
        return [self._group_results[key] for key in keys if key in self._group_results]

    def reviewed(self, place: int, fix: Fix, wanting: list[str]) -> Fix:
        if place == 0 and not (fix.node and isinstance(self._turns[0], Group)):  # Nothing is placed before it.
            return replace(fix, rerun=True)
        start, confirmed = self._spent, None
        self._limit = start + self._steps // 2
        with suppress(_OutOfStepsError):
            confirmed = self._confirmed(place, fix, wanting)
        self._steps -= self._spent - start
        if confirmed or fix.ahead:
            return confirmed or fix
        return replace(fix, message=f"{fix.message} Pods ahead in the queue may take the room first.")

    def _confirmed(self, place: int, fix: Fix, wanting: list[str]) -> Fix | None:
        is_enough = cache(partial(self._is_enough, place, wanting))
        keys = fix.release
        while not is_enough(frozenset(keys)):
            if not (more := self._further(place, keys, wanting)):
                return None
            keys += more
        keys = minimal_subset(keys, lambda part: is_enough(frozenset(part)))
        if len(keys) <= LARGEST_CHECKED_IN_FULL:  # Earlier pods move when room comes free, so less can be enough.
            parts = (part for size in range(1, len(keys)) for part in combinations(keys, size))
            with suppress(_OutOfStepsError):
                keys = next((part for part in parts if is_enough(frozenset(part))), keys)
        better = self._worded(place, fix, tuple(sorted(keys)), wanting[0])
        if not set(keys) <= set(fix.release) and (ahead := self._takers(place, fix)):
            words = f"{subject(ahead)} ahead in the queue, which this allows for; otherwise releasing"
            return replace(better, message=f"{better.message} {words} {listed(fix.release)} would do.", ahead=ahead)
        return better

    def _is_enough(self, place: int, wanting: list[str], keys: frozenset[str]) -> bool:
        if self._spent + 3 * place >= self._limit:
            raise _OutOfStepsError
        with self._until(place, keys) as turn:
            return not self._take(turn).keys().isdisjoint(wanting)

    def _further(self, place: int, keys: Keys, wanting: list[str]) -> Keys:
        """Who else must go once the earlier pods have chosen: running pods if that will do, or else any."""
        with self._until(place, keys) as turn:
            if isinstance(turn, Group):
                results = (pod for pod in self._groups(advised=True).schedule(turn)[0] if pod.name in wanting)
                return next((fix.release for pod in results for fix in pod.fixes if fix.release), ())
            self._scheduler.displace(turn)
            for spared in (self._pending, ()):
                if found := ReleaseSearch(self._scheduler, turn, trials=_TRIALS, spared=spared).run():
                    return found.pods
        return ()

    def _worded(self, place: int, fix: Fix, keys: Keys, wanting: str) -> Fix:
        fewest = len(keys) == 1 or (fix.fewest and len(keys) <= len(fix.release))
        with self._until(place, keys) as turn:
            node = self._take(turn).get(wanting, "")
            if fix.node:
                leaving = [self._pending.get(key) or self._scheduler.cluster.pods[key] for key in keys]
                return replace(release_fix(self._scheduler, Released(keys, node, fewest), leaving), rerun=True)
        message = fix.message if keys == fix.release else group_release_message(keys, "for the group")
        return replace(fix, message=message, release=keys, fewest=fewest, rerun=True)

    def _takers(self, place: int, fix: Fix) -> Keys:
        """The earlier pods that move into the room which the fix first made."""
        scheduler = self._scheduler
        running = {located[1] for located in map(scheduler.locate, fix.release) if located}
        with self._until(place, fix.release):
            earlier = (pod.key for turn in self._turns[:place] for pod in pods_of(turn) if pod.is_pending)
            now = {key: located[1] for key in earlier if (located := scheduler.locate(key))}
        before = {key: result.node for key, result in self.results.items() if result.outcome == "placed"}
        return tuple(key for key, node in now.items() if before.get(key) != node and node in {fix.node, *running})

    @contextmanager
    def _until(self, place: int, deleted: Collection[str]) -> Iterator[Turn]:
        """That turn, with the scheduler as it would find it."""
        with self._scheduler.trial():
            for key in sorted(filter(self._scheduler.locate, deleted)):
                self._scheduler.release(key)
            for turn in self._turns[:place]:
                if isinstance(turn, Group) or turn.key not in deleted:
                    self._take(_without(turn, deleted))
            yield _without(self._turns[place], deleted)

    def _take(self, turn: Turn) -> dict[str, str]:
        self._turns_taken += 1 + len(self._scheduler.nodes.names) // (10 if isinstance(turn, Group) else 200)
        if isinstance(turn, Pod) and turn.spec.scheduling_gates:
            return {}
        if isinstance(turn, Group):
            results, _ = self._plain_groups.schedule(turn)
            return {pod.name: pod.node for pod in results if pod.node and not pod.cause}
        self._scheduler.displace(turn)
        return {turn.key: node} if (node := self._scheduler.place(turn)) else {}

    @property
    def _spent(self) -> int:
        return self._scheduler.moves + self._turns_taken

    @cached_property
    def _plain_groups(self) -> "GroupScheduler":
        return self._groups(advised=False)

    def _groups(self, advised: bool) -> "GroupScheduler":
        from allocator.analysis.fixes.adviser import Adviser
        from allocator.scheduling.groups import GroupScheduler

        return GroupScheduler(self._scheduler, self._options, Adviser(self._scheduler) if advised else None)
