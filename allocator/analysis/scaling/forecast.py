"""How many more nodes the scheduler will take to reach a stranded pod, judging by how far the last ones took it.

Packing the stranded pods gives too few. New nodes also draw the pods that had room elsewhere, and a large pod needs
one that the pods ahead of it have not spread over.
"""

import math
from collections.abc import Hashable
from functools import cache
from typing import NamedTuple

from allocator.analysis.scaling.workbench import Groups, Outcome, Workbench

_STALLED_GROWTH = 3  # Times the last step, if that took the scheduler no further.


class _Use(NamedTuple):
    """Of some groups' new nodes."""

    opened: int  # Those that got a pod.
    last_opening: int  # The position of the pod that took the last empty one.
    last_arrival: int  # That of the last pod that any got.


class Forecast:
    """Pods that the same groups fit compete for their nodes. A pod's position is the number of rivals ahead of it."""

    def __init__(self, bench: Workbench, baseline: Outcome) -> None:
        self._bench = bench
        self._baseline = baseline
        self._reach = cache(self._find_reach)
        self._use = cache(self._find_use)
        self._positions: dict[Groups, dict[str, int]] = {}

    def more_nodes(self, outcome: Outcome, previous: Outcome, pod: str, *, fills_a_node: bool) -> int:
        """Beyond the outcome's, in the pod's groups together. `previous` is the outcome of the round before."""
        more = self.to_stay_empty(outcome, pod)
        if fills_a_node:
            return more
        groups = self._bench.fitting[pod]
        reached, start = self._reach(outcome, groups), self._reach(self._baseline, groups)
        if reached > max(start, self._reach(previous, groups)):
            return self._extrapolated(outcome, pod, start, reached)
        return min(more, _STALLED_GROWTH * max(0, self._nodes(outcome, pod) - self._nodes(previous, pod)))

    def more_for_its_shape(self, outcome: Outcome, pod: str) -> int | None:
        """The same from pods like it alone, since a larger one may be stranded far earlier. None if none has gained."""
        groups, shape = self._bench.fitting[pod], self._bench.shapes[pod]
        reached, start = self._reach(outcome, groups, shape), self._reach(self._baseline, groups, shape)
        return self._extrapolated(outcome, pod, start, reached) if reached > start else None

    def _extrapolated(self, outcome: Outcome, pod: str, start: int, reached: int) -> int:
        position = self._rivals(self._bench.fitting[pod])[pod]
        more = math.ceil(self._nodes(outcome, pod) * (position - reached) / (reached - start))
        return min(more, self.to_stay_empty(outcome, pod))

    def with_margin(self, outcome: Outcome, pod: str, more: int, doubt: float) -> int:
        """`doubt` is a share of all the nodes that the pod's groups would have."""
        nodes, rivals = self._nodes(outcome, pod), self._rivals(self._bench.fitting[pod])[pod]
        return min(more + round(doubt * (nodes + more)), rivals + 1 - nodes)  # With a node for each, one is left.

    def is_passed_over(self, outcome: Outcome, pod: str) -> bool:
        """Whether a pod behind it got one of its groups' new nodes: they have room, but in pieces too small for it."""
        groups = self._bench.fitting[pod]
        return self._use(outcome, groups).last_arrival > self._rivals(groups)[pod]

    def to_stay_empty(self, outcome: Outcome, pod: str) -> int:
        """How many more nodes would leave one empty at the pod's turn, at the rate that its rivals took these."""
        groups = self._bench.fitting[pod]
        turns = self._rivals(groups)[pod] + 1
        opened, last, _ = self._use(outcome, groups)
        return max(0, opened * turns // (last + 1) - opened) if opened else turns

    def _nodes(self, outcome: Outcome, pod: str) -> int:
        return sum(outcome.counts[group] for group in self._bench.fitting[pod])

    def _rivals(self, groups: Groups) -> dict[str, int]:
        """The pods that one of the groups might take, with their positions."""
        if groups not in self._positions:
            rivals = [pod for pod, its_groups in self._bench.fitting.items() if its_groups & groups]
            self._positions[groups] = {pod: position for position, pod in enumerate(rivals)}
        return self._positions[groups]

    def _find_reach(self, outcome: Outcome, groups: Groups, shape: Hashable = None) -> int:
        """The position of the first pod of just these groups, and of the shape if one is given, that is not placed."""
        rivals, fitting, shapes = self._rivals(groups), self._bench.fitting, self._bench.shapes
        left = (
            position
            for pod, position in rivals.items()
            if pod not in outcome.placed and fitting[pod] == groups and shape in (None, shapes[pod])
        )
        return next(left, len(rivals))

    def _find_use(self, outcome: Outcome, groups: Groups) -> _Use:
        new = {name for group in groups for name in self._bench.templates.names(group, outcome.counts[group])}
        openings: dict[str, int] = {}
        last_arrival = 0
        for pod, position in self._rivals(groups).items():
            if outcome.placed.get(pod) in new:
                openings.setdefault(outcome.placed[pod], position)
                last_arrival = position
        return _Use(len(openings), max(openings.values(), default=0), last_arrival)
