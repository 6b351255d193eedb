"""Fixes for the pods and groups that lack room: pods to release, a higher priority, or both."""

from collections.abc import Hashable, Iterator, Mapping, Sequence

from msgspec.structs import replace

from allocator.analysis.fixes.adviser import NOT_SOUGHT, Crowding
from allocator.analysis.fixes.budgets import Budget, room_budget
from allocator.analysis.fixes.drafts import Draft, edited_group
from allocator.analysis.fixes.edits import edit_if_emptied
from allocator.analysis.fixes.priority import PriorityFixes
from allocator.analysis.fixes.release import Keys
from allocator.analysis.fixes.release_fixes import ReleaseFixes
from allocator.analysis.fixes.replay import Goal, Queue, may_fit_later
from allocator.analysis.fixes.rivals import Contest, Rivals, find_rivals
from allocator.analysis.fixes.wording import group_release_message, rivals_message
from allocator.model.fixes import Fix, PodEdit
from allocator.model.groups import Group
from allocator.model.report import GroupResult, PodResult, Report
from allocator.scheduling.simulation import pods_of


def add_room_fixes(queue: Queue, report: Report, crowded_out: Mapping[str, Crowding], is_thorough: bool) -> None:
    """Gives each of those pods the fixes that make room, and confirms the releases that groups already have."""
    shapes = {queue.shapes[key] for key in crowded_out}
    turn_steps = sum(map(queue.steps_of, queue.turns))
    room = _RoomFixes(queue, report, room_budget(len(report.pods), len(shapes), turn_steps, is_thorough))
    for place, turn in enumerate(queue.turns):
        if isinstance(turn, Group):
            room.confirm_group(place, turn)
    room.fix_pods(list(_goals(queue, crowded_out)))


def _goals(queue: Queue, crowded_out: Mapping[str, Crowding]) -> Iterator[Goal]:
    for place, turn in enumerate(queue.turns):
        for pod in pods_of(turn):
            if crowding := crowded_out.get(pod.key):
                goal = Goal(place, turn, (pod,), nodes=crowding.nodes)
                if crowding.edit is None:
                    yield goal
                elif edited := _edited(queue, goal, crowding.edit):
                    yield edited


def _edited(queue: Queue, goal: Goal, fix: Fix) -> Goal | None:
    """None if the edit could change the turns of other pods too."""
    edit = fix.edit or PodEdit()
    members = queue.pods(fix.members or [goal.pod.key])
    if edit.claims and any(map(queue.shares_claim, members)):
        return None
    if isinstance(goal.turn, Group):
        group, keys = edited_group(queue.scheduler, goal.turn, members, edit), {pod.key for pod in goal.pods}
        return goal._replace(turn=group, pods=tuple(pod for pod in group.members if pod.key in keys), edit=fix)
    pod = Draft.of(queue.scheduler, goal.pod, edit).with_claims()
    return goal._replace(turn=pod, pods=(pod,), edit=fix)


class _RoomFixes:
    def __init__(self, queue: Queue, report: Report, budget: Budget) -> None:
        self._queue = queue
        self._pods = {pod.name: pod for pod in report.pods}
        self._groups = {group.name: group for group in report.groups}
        self._budget = budget
        self._releases = ReleaseFixes(queue, budget)
        self._priorities = PriorityFixes(queue, budget.trials)
        self._last_step = 0.0

    def confirm_group(self, place: int, group: Group) -> None:
        """Replaces each release that was found at the group's turn by a fix that holds in a new run."""
        members = [self._pods[pod.key] for pod in group.members if pod.key in self._pods]
        results = [self._groups[each.key] for each in group.tree() if each.key in self._groups]
        holders: list[PodResult | GroupResult] = [*members, *results]
        for fix in [fix for result in results for fix in result.fixes if fix.leaving]:
            pods = self._queue.pods(pod.name for pod in members if fix in pod.fixes)
            confirmed = self._confirmed(Goal(place, group, tuple(pods), is_whole_group=True), fix)
            for holder in holders:
                holder.fixes = list(filter(None, (confirmed if each is fix else each for each in holder.fixes)))

    def _confirmed(self, goal: Goal, fix: Fix) -> Fix | None:
        if fix.edit is None:
            return self._releases.of_group(goal, fix) or self._priorities.of_group(goal)
        if (edited := _edited(self._queue, goal, fix)) is None:
            return None
        message = group_release_message(fix.leaving, "for the group")
        room = self._confirmed(edited, Fix(message=message, kind="release", release=fix.leaving, fewest=fix.fewest))
        if room is None or (room.members and set(room.members) != set(fix.members)):  # A fix has only one edit.
            return None
        return _combined(fix, room)

    def fix_pods(self, goals: Sequence[Goal]) -> None:
        """If no room helps a pod, those in its way may hide a fault of its own, so it is tried again with an edit."""
        self._last_step = self._queue.steps + self._budget.steps
        hopeless = self._make_room(goals)
        self._make_room(list(self._with_faults_edited(hopeless)))

    def _make_room(self, goals: Sequence[Goal]) -> list[Goal]:
        """Adds their fixes, and returns the goals that were searched for and still have none."""
        releases = self._releases.of_pods(goals)
        priorities, unsought = {}, set()
        for goal in goals:
            release = releases.get(goal.pod.key)
            may_search = self._has_steps and (release is None or bool(release.ahead))
            if not self._has_steps:
                unsought.add(goal.pod.key)
            if priority := self._priorities.of_pod(goal, may_search=may_search):
                priorities[goal.pod.key] = priority
        rivals = find_rivals(self._queue, self._contests(goals, releases, priorities), self._budget)
        releases = self._releases.with_rivals(goals, releases, rivals)
        hopeless = []
        for goal in goals:
            key, result = goal.pod.key, self._pods[goal.pod.key]
            fixes = _offered(releases.get(key), priorities.get(key), rivals.get(key, ()))
            result.fixes += [_combined(goal.edit, fix) for fix in fixes] if goal.edit else fixes
            result.fixes.sort(key=_burden)
            if not fixes and key in unsought:
                result.warnings.append(NOT_SOUGHT)
            elif not (result.fixes or goal.edit):
                hopeless.append(goal)
        return hopeless

    def _contests(
        self, goals: Sequence[Goal], releases: Mapping[str, Fix], priorities: Mapping[str, Fix]
    ) -> list[Contest]:
        """For the pods that need less at the front of the queue than any release that they have so far."""
        alike: dict[tuple[Hashable, Keys], list[Goal]] = {}
        for goal in goals:
            release, priority = releases.get(goal.pod.key), priorities.get(goal.pod.key)
            is_alone = not (isinstance(goal.turn, Group) or goal.pod.displaces)
            if priority and is_alone and _may_be_shorter(priority, release) and self._can_be_pared(goal):
                alike.setdefault((self._queue.shape_of(goal), priority.leaving), []).append(goal)
        return [Contest(self._queue, like_goals, leaving) for (_, leaving), like_goals in alike.items()]

    def _can_be_pared(self, goal: Goal) -> bool:
        """Whether a list of its rivals would need no replays to be shown minimal, or they can be afforded."""
        needs_replays = may_fit_later(self._queue.scheduler.attempt(goal.pod))
        return self._budget.is_thorough or not needs_replays or self._releases.can_reach(goal)

    def _with_faults_edited(self, goals: Sequence[Goal]) -> Iterator[Goal]:
        edits: dict[Hashable, Fix | None] = {}
        for goal in goals:
            shape = self._queue.shape_of(goal)
            if shape not in edits and self._has_steps:
                draft = edit_if_emptied(self._queue.scheduler, goal.pod)
                edits[shape] = draft.as_fix() if draft else None
            if (edit := edits.get(shape)) and (edited := _edited(self._queue, goal, edit)):
                yield edited

    @property
    def _has_steps(self) -> bool:
        return self._queue.steps < self._last_step


def _may_be_shorter(priority: Fix, release: Fix | None) -> bool:
    """Whether a list of rivals could beat the release. It has the priority's pods, and at least one more."""
    return release is None or len(release.leaving) > len(priority.leaving) + 1


def _offered(release: Fix | None, priority: Fix | None, rivals: Sequence[Rivals]) -> list[Fix]:
    """A priority is offered if it spares some of the release's pods, or else says why there is no release."""
    if release is None:
        if priority and rivals and (why := rivals_message(rivals[0].number, rivals[0].is_complete)):
            return [replace(priority, message=f"{priority.message} {why}")]
        return [priority] if priority else []
    return [release, priority] if priority and len(priority.leaving) < len(release.leaving) else [release]


def _combined(edit: Fix, room: Fix) -> Fix:
    """One fix from an edit and the release or priority that the edited pod needs."""
    return replace(
        room,
        message=f"{edit.message} Also {room.message[0].lower()}{room.message[1:]}",
        kind=edit.kind,
        members=edit.members,
        edit=(edit.edit or PodEdit()).then(room.edit or PodEdit()),
        release=(),
        also_release=room.leaving,
    )


def _burden(fix: Fix) -> tuple[bool, bool]:
    """Orders fixes by what they ask: an edit or a priority, then deleting pods, then both."""
    return bool(fix.leaving), bool(fix.also_release)
