"""Fixes for the pods and groups that lack room: pods to release, a higher priority, or both."""

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from itertools import accumulate
from operator import attrgetter

from msgspec.structs import replace

from allocator.analysis.fixes import wording
from allocator.analysis.fixes.adviser import NOT_SOUGHT, Crowding
from allocator.analysis.fixes.budgets import Budget, room_budget
from allocator.analysis.fixes.drafts import Draft
from allocator.analysis.fixes.edits import edit_if_emptied
from allocator.analysis.fixes.priority import PriorityFixes
from allocator.analysis.fixes.release import Keys, Released, smallest_release
from allocator.analysis.fixes.replay import Goal, Queue
from allocator.analysis.fixes.rerun import Confirmed, Reruns
from allocator.model.fixes import Fix, PodEdit
from allocator.model.groups import Group
from allocator.model.report import GroupResult, PodResult, Report
from allocator.scheduling import NodeSet
from allocator.scheduling.simulation import pods_of

_STEPS_OF_A_SEARCH = 100


def add_room_fixes(queue: Queue, report: Report, crowded_out: Mapping[str, Crowding], is_thorough: bool) -> None:
    """Gives each of those pods the fixes that make room, and confirms the releases that groups already have."""
    shapes = {queue.shapes[key] for key in crowded_out}
    room = _RoomFixes(queue, report, room_budget(len(report.pods), len(shapes), is_thorough))
    for place, turn in enumerate(queue.turns):
        if isinstance(turn, Group):
            room.confirm_group(place, turn)
    goals = []
    for place, turn in enumerate(queue.turns):
        for pod in pods_of(turn):
            if crowding := crowded_out.get(pod.key):
                goal = Goal(place, (pod,), nodes=crowding.nodes)
                goals.append(_edited(queue, goal, crowding.edit) if crowding.edit else goal)
    hopeless = room.fix_pods(list(filter(None, goals)))
    room.fix_pods(list(room.with_hidden_faults_edited(hopeless)))


def _edited(queue: Queue, goal: Goal, fix: Fix) -> Goal | None:
    """None if the edit could change the turns of other pods too."""
    edit = fix.edit or PodEdit()
    if isinstance(queue.turns[goal.place], Group) or (edit.claims and queue.shares_claim(goal.pod)):
        return None
    return goal._replace(pods=(Draft.of(queue.scheduler, goal.pod, edit).with_claims(),), edit=fix)


class _RoomFixes:
    def __init__(self, queue: Queue, report: Report, budget: Budget) -> None:
        self._queue = queue
        self._pods = {pod.name: pod for pod in report.pods}
        self._groups = {group.name: group for group in report.groups}
        self._budget = budget
        self._reruns = Reruns(queue, self._pods, budget.replay_steps)
        self._priorities = PriorityFixes(queue, budget.trials)
        self._last_step = queue.steps + budget.steps

    def fix_pods(self, goals: Sequence[Goal]) -> list[Goal]:
        """Returns those that were searched for and still have no fix."""
        releases = dict(self._releases(self._affordable(goals)))
        hopeless = []
        for goal in goals:
            result, has_steps = self._pods[goal.pod.key], self._has_steps
            fixes = self._with_priority(goal, releases.get(goal.pod.key))
            result.fixes += [_combined(goal.edit, fix) for fix in fixes] if goal.edit else fixes
            result.fixes.sort(key=_burden)
            if not (fixes or has_steps):
                result.warnings.append(NOT_SOUGHT)
            elif not (result.fixes or goal.edit):
                hopeless.append(goal)
        return hopeless

    def with_hidden_faults_edited(self, goals: Sequence[Goal]) -> Iterator[Goal]:
        edits: dict[Hashable, Fix | None] = {}
        for goal in goals:
            shape = self._queue.shape_of(goal)
            if shape not in edits and self._has_steps:
                edits[shape] = edit_if_emptied(self._queue.scheduler, goal.pod)
            if (edit := edits.get(shape)) and (edited := _edited(self._queue, goal, edit)):
                yield edited

    def confirm_group(self, place: int, group: Group) -> None:
        """Replaces each release that was found at the group's turn by a fix that holds in a new run."""
        members = [self._pods[pod.key] for pod in group.members if pod.key in self._pods]
        results = [self._groups[each.key] for each in group.tree() if each.key in self._groups]
        holders: list[PodResult | GroupResult] = [*members, *results]
        for fix in [fix for result in results for fix in result.fixes if fix.release]:
            pods = self._queue.pods(pod.name for pod in members if fix in pod.fixes)
            confirmed = self._group_fix(Goal(place, tuple(pods), is_whole_group=True), fix)
            for holder in holders:
                holder.fixes = list(filter(None, (confirmed if each is fix else each for each in holder.fixes)))

    @property
    def _has_steps(self) -> bool:
        return self._queue.steps < self._last_step

    def _with_priority(self, goal: Goal, release: Fix | None) -> list[Fix]:
        """A priority is offered where there is no release, or where it spares some of the release's pods."""
        needs_search = release is None or bool(release.ahead)
        priority = self._priorities.of_pod(goal, may_search=needs_search and self._has_steps)
        if release and priority and len(priority.leaving) >= len(release.leaving):
            return [release]
        return [fix for fix in (release, priority) if fix]

    def _affordable(self, goals: Sequence[Goal]) -> list[Goal]:
        """The goals that the budget may last for, the cheapest first.

        Each pod ahead that waits for the same nodes may take the room, and then costs two more replays.
        """
        budget = self._reruns.steps_left
        waiting: Counter[NodeSet] = Counter()
        priced = []
        for goal in goals:
            if not self._reruns.can_reach(goal):
                break
            rivals = sum(count for others, count in waiting.items() if others & goal.nodes)
            priced.append((_STEPS_OF_A_SEARCH + 2 * (1 + rivals) * self._reruns.cost(goal), goal))
            waiting[goal.nodes] += 1
        priced.sort(key=lambda pair: pair[0])
        totals = accumulate(price for price, _ in priced)
        return [goal for (_, goal), total in zip(priced, totals, strict=True) if total <= budget or not goal.place]

    def _releases(self, goals: Sequence[Goal]) -> Iterator[tuple[str, Fix]]:
        """By pod. Each starts from the list of the like pod before it, and gets none if that got none."""
        shortest = self._shortest_lists(goals)
        latest: dict[Hashable, Keys] = {shape: found.pods for shape, found in shortest.items()}
        for goal in goals:
            shape = self._queue.shape_of(goal)
            if shape in latest:
                found = self._reruns.confirm(goal, latest.pop(shape), len(shortest[shape].pods))
                if found:
                    latest[shape] = found.pods
                    yield goal.pod.key, self._release_fix(goal, found, shortest[shape])

    def _shortest_lists(self, goals: Sequence[Goal]) -> dict[Hashable, Released]:
        """For each shape, the list that would do for its first pod if the pods ahead stayed where they are."""
        lists = {}
        with self._queue.without(()) as replay:
            for goal in sorted(goals, key=attrgetter("place")):
                if (shape := self._queue.shape_of(goal)) not in lists:
                    replay.advance(goal.place + 1)
                    lists[shape] = smallest_release(self._queue.scheduler, goal.pod, self._budget.trials)
        return {shape: found for shape, found in lists.items() if found}

    def _release_fix(self, goal: Goal, found: Confirmed, shortest: Released) -> Fix:
        message = wording.release_message(self._queue.pods(found.pods), found.node, found.moves)
        return replace(_confirmed_release(message, found, shortest), node=found.node, moves=found.moves)

    def _group_fix(self, goal: Goal, fix: Fix) -> Fix | None:
        if goal.place == 0:
            return replace(fix, rerun=True)
        found = self._reruns.confirm(goal, fix.release, len(fix.release))
        if found is None:
            return self._priorities.of_group(goal)
        if found.pods == fix.release:
            return replace(fix, rerun=True)
        message = wording.group_release_message(found.pods, "for the group")
        return _confirmed_release(message, found, Released(fix.release, fix.fewest))


def _confirmed_release(message: str, found: Confirmed, shortest: Released) -> Fix:
    """If the list is longer than the shortest, it names the pods ahead that made it so."""
    has_grown = len(found.pods) > len(shortest.pods)
    ahead = found.takers if has_grown else ()
    return Fix(
        message=f"{message} {wording.takers_message(ahead)}" if ahead else message,
        kind="release",
        release=found.pods,
        fewest=len(found.pods) == 1 or (shortest.fewest and not has_grown),
        rerun=True,
        ahead=ahead,
    )


def _combined(edit: Fix, room: Fix) -> Fix:
    """One fix from an edit and the release or priority that the edited pod needs."""
    return replace(
        room,
        message=f"{edit.message} Also {room.message[0].lower()}{room.message[1:]}",
        kind=edit.kind,
        edit=(edit.edit or PodEdit()).then(room.edit or PodEdit()),
        release=(),
        also_release=room.leaving,
    )


def _burden(fix: Fix) -> tuple[bool, bool]:
    """Orders fixes by what they ask: an edit or a priority, then deleting pods, then both."""
    return bool(fix.leaving), bool(fix.also_release)
