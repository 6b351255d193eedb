"""The releases that are enough by themselves, for as many pods and groups as the budget lasts for."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from itertools import accumulate
from operator import attrgetter

from msgspec.structs import replace

from allocator.analysis.fixes import wording
from allocator.analysis.fixes.budgets import Budget
from allocator.analysis.fixes.release import Keys, Released, smallest_release
from allocator.analysis.fixes.replay import Goal, Queue
from allocator.analysis.fixes.rerun import Confirmed, Reruns
from allocator.analysis.fixes.rivals import Rivals
from allocator.model.fixes import Fix
from allocator.scheduling import NodeSet

_STEPS_OF_A_SEARCH = 100


class ReleaseFixes:
    def __init__(self, queue: Queue, budget: Budget) -> None:
        self._queue = queue
        self._trials = budget.trials
        self._reruns = Reruns(queue, budget.replay_steps)
        self._paring_steps = budget.paring_steps

    def can_reach(self, goal: Goal) -> bool:
        return self._reruns.can_reach(goal)

    def of_pods(self, goals: Sequence[Goal]) -> dict[str, Fix]:
        """By pod. Each starts from the list of the like pod before it, and gets none if that got none."""
        goals = self._affordable(goals)
        shortest = self._shortest_lists(goals)
        latest: dict[Hashable, Keys] = {shape: found.pods for shape, found in shortest.items()}
        fixes = {}
        for goal in goals:
            shape = self._queue.shape_of(goal)
            if shape not in latest:
                continue
            if found := self._reruns.confirm(goal, latest.pop(shape), len(shortest[shape].pods)):
                latest[shape] = found.pods
                fixes[goal.pod.key] = self._release_fix(goal, found, shortest[shape])
        return fixes

    def with_rivals(
        self, goals: Sequence[Goal], releases: Mapping[str, Fix], rivals: Mapping[str, Sequence[Rivals]]
    ) -> dict[str, Fix]:
        """The same releases, but for those that are missing or longer than a list with the pod's rivals."""
        best = dict(releases)
        unproved = []
        for goal in goals:
            for each in rivals.get(goal.pod.key, ()):
                if each.release and (each.is_minimal or len(each.release.pods) == 1):
                    self._keep_shorter(best, goal, each.release)
                elif each.release:
                    unproved.append((goal, each.release, each.release.takers if each.are_needed else ()))
        reruns = Reruns(self._queue, self._reruns.steps_left + self._paring_steps)
        unproved.sort(key=lambda each: reruns.paring_cost(*each))
        for is_first_round in (True, False):  # Each pod gets some release before any gets a shorter one.
            for goal, found, needed in unproved:
                earlier = best.get(goal.pod.key)
                is_wanted = earlier is None if is_first_round else earlier and _is_shorter(found, earlier)
                if is_wanted and (minimal := reruns.pare(goal, found, needed)):
                    self._keep_shorter(best, goal, minimal)
        return best

    def _keep_shorter(self, best: dict[str, Fix], goal: Goal, found: Confirmed) -> None:
        if _is_shorter(found, best.get(goal.pod.key)):
            ahead = tuple(key for key in found.pods if key in self._queue.pending)
            best[goal.pod.key] = replace(self._release_fix(goal, found, Released(found.pods, False)), ahead=ahead)

    def of_group(self, goal: Goal, fix: Fix) -> Fix | None:
        """`fix` has the list that was found at the group's turn."""
        if goal.place == 0:
            return replace(fix, rerun=True)
        found = self._reruns.confirm(goal, fix.release, len(fix.release))
        if found is None:
            return None
        if found.pods == fix.release:
            return replace(fix, rerun=True)
        message = wording.group_release_message(found.pods, "for the group")
        return _confirmed_release(message, found, Released(fix.release, fix.fewest))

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
            priced.append((_STEPS_OF_A_SEARCH + 2 * (1 + rivals) * self._queue.cost(goal.place), goal))
            waiting[goal.nodes] += 1
        priced.sort(key=lambda pair: pair[0])
        totals = accumulate(price for price, _ in priced)
        return [goal for (_, goal), total in zip(priced, totals, strict=True) if total <= budget or not goal.place]

    def _shortest_lists(self, goals: Sequence[Goal]) -> dict[Hashable, Released]:
        """For each shape, the list that would do for its first pod if the pods ahead stayed where they are."""
        lists = {}
        with self._queue.without(()) as replay:
            for goal in sorted(goals, key=attrgetter("place")):
                if (shape := self._queue.shape_of(goal)) not in lists:
                    replay.advance(goal.place + 1)
                    lists[shape] = smallest_release(self._queue.scheduler, goal.pod, self._trials, self._queue.spared)
        return {shape: found for shape, found in lists.items() if found}

    def _release_fix(self, goal: Goal, found: Confirmed, shortest: Released) -> Fix:
        message = wording.release_message(self._queue.pods(found.pods), found.node, found.moves)
        return replace(_confirmed_release(message, found, shortest), node=found.node, moves=found.moves)


def _is_shorter(found: Confirmed, fix: Fix | None) -> bool:
    return fix is None or len(found.pods) < len(fix.release)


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
