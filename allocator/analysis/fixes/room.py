"""Fixes for the pods and groups that lack room: pods to release or, far back in a queue, a higher priority."""

from collections import Counter
from collections.abc import Collection, Hashable, Sequence

from msgspec.structs import replace

from allocator.analysis.fixes import wording
from allocator.analysis.fixes.priority import PriorityFixes
from allocator.analysis.fixes.release import Keys, Released
from allocator.analysis.fixes.replay import Queue
from allocator.analysis.fixes.rerun import Confirmed, Goal, Reruns
from allocator.model.fixes import Fix
from allocator.model.groups import Group
from allocator.model.report import GroupResult, PodResult, Report
from allocator.scheduling.simulation import pods_of

MOST_EXTRA_PODS = 12  # That a list may gain for the sake of the pods ahead. A longer one is no help.
# One search for pods to release gets a share of the run's trials, within bounds.
_TRIALS_OF_A_RUN = 10_000
_FEWEST_TRIALS = 20
_MOST_TRIALS = 1_000
# All replays together get the fewer steps the longer the queue is, so that a large run stays quick.
_STEPS_TIMES_PODS = 400_000
_FEWEST_STEPS = 800
_MOST_STEPS = 16_000
_THOROUGH_STEPS = 50_000
_NOTHING = Released((), fewest=False)


def add_room_fixes(queue: Queue, report: Report, crowded_out: Collection[str], is_thorough: bool) -> None:
    """Gives each of those pods a fix that makes room, and confirms the releases that groups already have."""
    turns = list(enumerate(queue.turns))
    goals = [Goal(place, (pod,)) for place, turn in turns for pod in pods_of(turn) if pod.key in crowded_out]
    # The steps for replays may run out, so each shape and each group gets one list before any gets a second.
    firsts: list[Goal] = []
    others: list[tuple[int, Goal]] = []
    seen: Counter[Hashable] = Counter()
    for goal in goals:
        shape = queue.shapes[goal.pods[0].key]
        if seen[shape]:
            others.append((seen[shape], goal))
        else:
            firsts.append(goal)
        seen[shape] += 1
    room = _RoomFixes(queue, report, len(firsts), is_thorough)
    room.search(firsts)
    for goal in firsts:
        room.fix_pod(goal)
    for place, turn in turns:
        if isinstance(turn, Group):
            room.confirm_group(place, turn)
    for _, goal in sorted(others, key=lambda ranked: ranked[0]):
        room.fix_pod(goal)


class _RoomFixes:
    def __init__(self, queue: Queue, report: Report, shapes: int, is_thorough: bool) -> None:
        self._queue = queue
        self._pods = {pod.name: pod for pod in report.pods}
        self._groups = {group.name: group for group in report.groups}
        pods = len(report.pods)
        self._trials = min(_MOST_TRIALS, max(_FEWEST_TRIALS, _TRIALS_OF_A_RUN // max(pods, 5 * shapes)))
        steps = min(_MOST_STEPS, max(_FEWEST_STEPS, _STEPS_TIMES_PODS // pods))
        self._reruns = Reruns(queue, self._pods, _THOROUGH_STEPS if is_thorough else steps)
        self._priorities = PriorityFixes(queue, self._trials)
        self._shortest: dict[Hashable, Released] = {}  # By shape: what would do if no pod ahead moved.
        self._latest: dict[Hashable, Keys] = {}  # By shape, for as long as its lists can be confirmed.

    def search(self, goals: Sequence[Goal]) -> None:
        """Finds the list that each shape starts from."""
        goals = self._reruns.affordable(goals)
        for goal, found in zip(goals, self._reruns.at_their_turns(goals, self._trials), strict=True):
            shape = self._queue.shapes[goal.pods[0].key]
            self._shortest[shape] = found or _NOTHING
            self._latest[shape] = self._shortest[shape].pods

    def fix_pod(self, goal: Goal) -> None:
        if fix := self._release_fix(goal) or self._priority_fix(goal):
            self._pods[goal.pods[0].key].fixes.append(fix)

    def confirm_group(self, place: int, group: Group) -> None:
        """Replaces each release that was found at the group's turn by a fix that holds in a new run."""
        members = [self._pods[pod.key] for pod in group.members if pod.key in self._pods]
        results = [self._groups[each.key] for each in group.tree() if each.key in self._groups]
        holders: list[PodResult | GroupResult] = [*members, *results]
        for fix in [fix for result in results for fix in result.fixes if fix.release]:
            pods = tuple(self._reruns.pending[pod.name] for pod in members if fix in pod.fixes)
            confirmed = self._group_fix(Goal(place, pods, is_whole_group=True), fix)
            for holder in holders:
                holder.fixes = list(filter(None, (confirmed if each is fix else each for each in holder.fixes)))

    def _release_fix(self, goal: Goal) -> Fix | None:
        shape = self._queue.shapes[goal.pods[0].key]
        keys = self._latest.pop(shape, None)
        if keys is None or not self._reruns.can_reach(goal):
            return None
        shortest = self._shortest[shape]
        found = self._reruns.confirm(goal, keys, most=len(shortest.pods) + MOST_EXTRA_PODS)
        if found is None:
            return None
        self._latest[shape] = found.pods
        leaving = [self._reruns.pod(key) for key in found.pods]
        fix = Fix(
            message=wording.release_message(leaving, found.node, found.moves),
            kind="release",
            node=found.node,
            release=found.pods,
            fewest=_is_fewest(found, shortest),
            rerun=True,
            moves=found.moves,
        )
        if len(found.pods) <= len(shortest.pods) or not found.takers:
            return fix
        words = wording.takers_message(found.takers)
        if (first := self._priority_fix(goal)) and len(first.release) < len(found.pods):
            words += f" {wording.if_first_message(first.release)}"
        return replace(fix, message=f"{fix.message} {words}", ahead=found.takers)

    def _priority_fix(self, goal: Goal) -> Fix | None:
        turn = self._queue.turns[goal.place]
        first = self._priorities.first_place
        can_overtake = goal.place >= first and turn.is_loose if isinstance(turn, Group) else goal.place > first
        return self._priorities.of_pod(goal.pods[0]) if can_overtake else None

    def _group_fix(self, goal: Goal, fix: Fix) -> Fix | None:
        if goal.place == 0:
            return replace(fix, rerun=True)
        most = len(fix.release) + MOST_EXTRA_PODS
        found = self._reruns.confirm(goal, fix.release, most) if self._reruns.can_reach(goal) else None
        if found is None:
            return self._priorities.of_group(goal)
        if found.pods == fix.release:
            return replace(fix, rerun=True)
        message = wording.group_release_message(found.pods, "for the group")
        ahead = found.takers if len(found.pods) > len(fix.release) else ()
        return Fix(
            message=f"{message} {wording.takers_message(ahead)}" if ahead else message,
            kind="release",
            release=found.pods,
            fewest=_is_fewest(found, Released(fix.release, fix.fewest)),
            rerun=True,
            ahead=ahead,
        )


def _is_fewest(found: Confirmed, shortest: Released) -> bool:
    return len(found.pods) == 1 or (shortest.fewest and len(found.pods) <= len(shortest.pods))
