"""How many more nodes the scheduler will take to reach a stranded pod, judging by how far the last ones took it.

Packing the stranded pods gives too few. New nodes also draw the pods that had room elsewhere, and a large pod needs
one that the pods ahead of it have not spread over.
"""

import math
from functools import cache

from allocator.analysis.scaling.workbench import Groups, Outcome, Workbench

_STALLED_GROWTH = 3  # Times the last step, if that took the scheduler no further.


class Forecast:
    """Pods that the same groups fit compete for their nodes. A pod's position is the number of rivals ahead of it."""

    def __init__(self, bench: Workbench, baseline: Outcome) -> None:
        self._bench = bench
        self._baseline = baseline
        self._reach = cache(self._find_reach)
        self._openings = cache(self._count_openings)
        self._positions: dict[Groups, dict[str, int]] = {}

    def more_nodes(self, outcome: Outcome, previous: Outcome, pod: str, *, fills_a_node: bool, doubt: float) -> int:
        """Beyond the outcome's, in the pod's groups together. `previous` is the outcome of the round before.

        `doubt` is the margin, as a share of the nodes that the groups have.
        """
        groups = self._bench.fitting[pod]
        position = self._rivals(groups)[pod]
        nodes = sum(outcome.counts[group] for group in groups)
        reached, start = self._reach(outcome, groups), self._reach(self._baseline, groups)
        more = self.to_stay_empty(outcome, pod)
        if fills_a_node:
            margin = doubt * (nodes + more)
        else:
            margin = doubt * nodes
            if reached > max(start, self._reach(previous, groups)):
                more = min(more, math.ceil(nodes * (position - reached) / (reached - start)))
            else:
                last_step = nodes - sum(previous.counts[group] for group in groups)
                more = min(more, _STALLED_GROWTH * max(0, last_step))
        return min(more + round(margin), position + 1 - nodes)  # With a node for each rival, one is left for the pod.

    def to_stay_empty(self, outcome: Outcome, pod: str) -> int:
        """How many more nodes would leave one empty at the pod's turn, at the rate that its rivals took these."""
        groups = self._bench.fitting[pod]
        turns = self._rivals(groups)[pod] + 1
        opened, last = self._openings(outcome, groups)
        return max(0, opened * turns // (last + 1) - opened) if opened else turns

    def _rivals(self, groups: Groups) -> dict[str, int]:
        """The pods that one of the groups might take, with their positions."""
        if groups not in self._positions:
            rivals = [pod for pod, its_groups in self._bench.fitting.items() if its_groups & groups]
            self._positions[groups] = {pod: position for position, pod in enumerate(rivals)}
        return self._positions[groups]

    def _find_reach(self, outcome: Outcome, groups: Groups) -> int:
        """The position of the first pod of just these groups that is not placed."""
        rivals = self._rivals(groups)
        left = (
            position
            for pod, position in rivals.items()
            if pod not in outcome.placed and self._bench.fitting[pod] == groups
        )
        return next(left, len(rivals))

    def _count_openings(self, outcome: Outcome, groups: Groups) -> tuple[int, int]:
        """How many of the groups' new nodes got a pod, and the position of the pod that took the last empty one."""
        empty = {name for group in groups for name in self._bench.templates.names(group, outcome.counts[group])}
        opened = last = 0
        for pod, position in self._rivals(groups).items():
            if outcome.placed.get(pod) in empty:
                empty.remove(outcome.placed[pod])
                opened, last = opened + 1, position
        return opened, last
