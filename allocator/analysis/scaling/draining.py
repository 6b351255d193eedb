"""An estimate of the nodes that a plan can spare, made by moving the pods off them.

It costs a small part of a simulation, and mostly ends within a node or two of the count that the scheduler needs.
"""

from collections import Counter
from collections.abc import Collection

from allocator.analysis.scaling.workbench import Outcome, Workbench
from allocator.model.groups import Group
from allocator.scheduling.groups import GroupScheduler
from allocator.scheduling.simulation import pending_in


def drained(bench: Workbench, outcome: Outcome, groups: Collection[str]) -> Counter[str]:
    """The outcome's counts, less the nodes of these groups whose pods fit elsewhere."""
    return bench.after(outcome, lambda: _Drain(bench, outcome).counts(groups)) if groups else outcome.counts.copy()


class _Drain:
    """It starts from the state in which the outcome left the workbench, and changes that state."""

    def __init__(self, bench: Workbench, outcome: Outcome) -> None:
        self._bench = bench
        self._outcome = outcome
        self._scheduler = bench.scheduler
        self._gangs = GroupScheduler(bench.scheduler, bench.options)
        self._turn_of = {pod.key: turn for turn in bench.turns for pod in pending_in(turn)}

    def counts(self, groups: Collection[str]) -> Counter[str]:
        """Starts with the node that was the last to get a pod, since until then a run without it is the same."""
        counts, shrinking = self._outcome.counts.copy(), set(groups)
        group_of = {node: group for group in groups for node in self._bench.spares(group, 0, counts[group])}
        openers: dict[str, str] = {}  # By node, its first pod.
        for key, node in self._outcome.placed.items():
            if node in group_of:
                openers.setdefault(node, key)
        for node in reversed([*openers, *(node for node in group_of if node not in openers)]):
            if group_of[node] not in shrinking:
                continue
            if (stuck := self._move_off(node)) is None:
                counts[group_of[node]] -= 1
                continue
            shrinking.remove(group_of[node])
            if stuck == openers.get(node):  # It gets an empty node only if the pods ahead of it have had theirs.
                shrinking -= self._bench.fitting[stuck]
        return counts

    def _move_off(self, node: str) -> str | None:
        """Switches the node off, or else changes nothing and returns the first pod that fits nowhere else."""
        self._bench.tick()
        with self._scheduler.trial() as trial:
            self._scheduler.switch(node, False)
            for key in [pod.key for pod in self._scheduler.pods_on(node) if pod.key in self._outcome.placed]:
                located = self._scheduler.locate(key)
                if located and located[1] == node and not self._move(key):
                    return key
            trial.keep()
        return None

    def _move(self, key: str) -> bool:
        """A member takes its gang along, which must stay in one domain."""
        turn = self._turn_of[key]
        placed = {pod.key for pod in pending_in(turn) if self._scheduler.locate(pod.key)}
        for each in sorted(placed):
            self._scheduler.release(each)
        return (
            self._gangs.place(turn).keys() >= placed if isinstance(turn, Group) else bool(self._scheduler.place(turn))
        )
