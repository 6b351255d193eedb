"""An estimate of the nodes that a plan can spare, made by moving the pods off them.

It costs a small part of a simulation, and mostly ends within a node or two of the count that the scheduler needs.
"""

from collections import Counter
from collections.abc import Collection

from allocator.analysis.scaling.workbench import Outcome, Workbench
from allocator.model.pods import Pod
from allocator.scheduling import Scheduler


def drained(bench: Workbench, outcome: Outcome, groups: Collection[str]) -> Counter[str]:
    """The outcome's counts, less the nodes of these groups whose pods fit elsewhere."""
    return bench.after(outcome, lambda: _drain(bench, outcome, groups)) if groups else outcome.counts.copy()


def _drain(bench: Workbench, outcome: Outcome, groups: Collection[str]) -> Counter[str]:
    """Goes from the node that got its first pod last, since up to that pod's turn a run without it is the same."""
    counts, shrinking = outcome.counts.copy(), set(groups)
    group_of = {node: group for group in groups for node in bench.spares(group, 0, counts[group])}
    openers: dict[str, str] = {}  # By node, its first pod.
    for key, node in outcome.placed.items():
        if node in group_of:
            openers.setdefault(node, key)
    for node in reversed([*openers, *(node for node in group_of if node not in openers)]):
        if group_of[node] not in shrinking:
            continue
        bench.tick()
        pods = [pod for pod in bench.scheduler.pods_on(node) if pod.key in outcome.placed]
        stuck = _move_off(bench.scheduler, node, pods)
        if stuck is None:
            counts[group_of[node]] -= 1
            continue
        shrinking.remove(group_of[node])
        if stuck.key == openers.get(node):  # It gets an empty node only if the pods ahead of it have had theirs.
            shrinking -= bench.fitting[stuck.key]
    return counts


def _move_off(scheduler: Scheduler, node: str, pods: Collection[Pod]) -> Pod | None:
    """Switches the node off, or else changes nothing and returns the pod that fits nowhere else."""
    with scheduler.trial() as trial:
        scheduler.switch(node, False)
        for pod in pods:
            scheduler.release(pod.key)
        stuck = next((pod for pod in pods if not scheduler.place(pod)), None)
        if stuck is None:
            trial.keep()
    return stuck
