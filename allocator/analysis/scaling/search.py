"""From estimates to counts of nodes that a simulation bears out.

An estimate packs the stranded pods. The scheduler does not: it spreads pods over empty nodes, and a later large pod
may find none whole. So each count is simulated, raised for the pods that it strands, and at last trimmed.
"""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from allocator.analysis.scaling.caps import Caps
from allocator.analysis.scaling.draining import drained
from allocator.analysis.scaling.forecast import Forecast
from allocator.analysis.scaling.packing import Packer, Served
from allocator.analysis.scaling.templates import Counts
from allocator.analysis.scaling.trimming import trimmed
from allocator.analysis.scaling.workbench import Outcome, Workbench

_FEWEST_TO_RESIZE = 8  # Nodes of a group. With fewer, a guess at its size is not worth a simulation.
_DOUBT = 0.05  # The margin on a forecast, doubled each round: a few nodes too many cost less than a simulation.
_HEADROOM = 0.5  # The margin under most-allocated scoring, where nodes that are not needed stay empty and are dropped.


class _Estimate(NamedTuple):
    counts: Counter[str]
    served: Served
    whole_node_pods: set[str]


class Search:
    def __init__(self, bench: Workbench, chain: Sequence[str]) -> None:
        """`chain` names the expanders."""
        self.bench = bench
        self.chain = chain
        self.scheduler_packs = bench.options.scoring == "most-allocated"
        self.baseline = bench.simulate({})
        self.forecast = Forecast(bench, self.baseline)
        self.packed = 0  # The nodes of the first estimate.

    def grow(self, caps: Caps) -> Outcome:
        """The outcome that places most pods, adding nodes while the caps allow any for a stranded pod."""
        first = self._first_estimate(caps)
        self.packed = self.packed or first.counts.total()
        if self.scheduler_packs:
            for group in _large(first.counts):
                _add(first.counts, math.ceil(first.counts[group] * _HEADROOM), [group], caps)
        latest = self.bench.simulate(first.counts)
        return self._reach_stranded(self.baseline, latest, caps, self._cut_back(latest))

    def _first_estimate(self, caps: Caps) -> _Estimate:
        """Small nodes waste least, but can use up a limit under which larger ones would take every pod."""
        groups = list(self.bench.templates.groups)
        estimate = self._estimate(self.baseline, caps, groups, self.chain)
        left = self.baseline.stranded - estimate.served.keys()
        if self.chain[0] == "least-waste" and len(groups) > 1 and any(self.bench.fitting[pod] for pod in left):
            fullest = self._estimate(self.baseline, caps, groups, ["most-pods", *self.chain])
            if fullest.served.keys() > estimate.served.keys():
                return fullest
        return estimate

    def _reach_stranded(self, start: Outcome, latest: Outcome, caps: Caps, cut_back: Counts) -> Outcome:
        """Adds nodes and simulates, round after round. `cut_back` has counts to try in place of the latest ones."""
        groups = list(self.bench.templates.groups)
        best, previous = min(start, latest, key=_rank), start
        doubt = _HEADROOM if self.scheduler_packs else _DOUBT
        while groups:
            estimate = self._estimate(latest, caps, groups, self.chain)
            counts = Counter({**estimate.counts, **cut_back})
            if counts != latest.counts:
                for pod in self._last_served(estimate):
                    fitting = [group for group in groups if group in self.bench.fitting[pod]]
                    fills_a_node = pod in estimate.whole_node_pods
                    more = self.forecast.more_nodes(latest, previous, pod, fills_a_node=fills_a_node)
                    more = self.forecast.with_margin(latest, pod, more, doubt)
                    more -= sum(max(0, counts[group] - latest.counts[group]) for group in fitting)
                    _add(counts, more, [*estimate.served[pod], *fitting], caps)
                previous, latest = latest, self.bench.simulate(counts)
                best, cut_back, doubt = min(best, latest, key=_rank), {}, min(1, 2 * doubt)
            elif useless := latest.counts - best.counts:  # Other groups may do better with the room that these took.
                groups = [group for group in groups if group not in useless]
                previous = latest = best
            else:
                break
        return best

    def _estimate(self, outcome: Outcome, caps: Caps, groups: Sequence[str], chain: Sequence[str]) -> _Estimate:
        def pack() -> _Estimate:
            packer = Packer(self.bench, outcome)
            served = packer.pack(caps, groups, chain)
            return _Estimate(packer.counts, served, packer.whole_node_pods)

        if not any(caps.room(group, outcome.counts) for group in self._wanted(outcome).intersection(groups)):
            return _Estimate(outcome.counts.copy(), {}, set())
        return self.bench.after(outcome, pack)

    def _wanted(self, outcome: Outcome) -> set[str]:
        """The groups that might take a stranded pod."""
        return {group for pod in outcome.stranded for group in self.bench.fitting[pod]}

    def _cut_back(self, outcome: Outcome) -> Counts:
        """Lower counts for the large groups that no stranded pod wants, each with a node to spare."""
        wanted = self._wanted(outcome)
        groups = [group for group in _large(outcome.counts) if group not in wanted]
        needed = drained(self.bench, outcome, groups)
        return {group: needed[group] + 1 for group in groups if needed[group] + 1 < outcome.counts[group]}

    def _last_served(self, estimate: _Estimate) -> list[str]:
        """Of each kind of pod that got nodes, the last in the queue. Those that fit fewest groups come first,
        but those that need a whole node last, since one of them can use up a limit.
        """
        fitting = self.bench.fitting
        last = {(fitting[pod], pod in estimate.whole_node_pods): pod for pod in fitting if pod in estimate.served}
        return sorted(last.values(), key=lambda pod: (pod in estimate.whole_node_pods, len(fitting[pod])))

    def trim(self, grown: Outcome, caps: Caps, *, may_overrun: bool) -> tuple[Outcome, bool]:
        """As `trimmed`, and then grows again if that has freed room for a stranded pod."""
        while True:
            best, is_minimal = trimmed(self.bench, grown, may_overrun=may_overrun)
            if not self._has_freed_room(grown, best, caps):
                return best, is_minimal
            grown = self._reach_stranded(best, best, caps, {})  # The room that was freed may serve a stranded pod.
            if not grown.placed.keys() > best.placed.keys():
                return best, is_minimal

    def _has_freed_room(self, grown: Outcome, best: Outcome, caps: Caps) -> bool:
        """Whether a stranded pod could now have more nodes than it was tried with."""
        cuts = grown.counts - best.counts
        return any(
            not caps.room(group, grown.counts) and caps.room(group, best.counts) > sum(cuts[each] for each in groups)
            for groups in {self.bench.fitting[pod] for pod in best.stranded}
            for group in groups
        )


def _rank(outcome: Outcome) -> tuple[int, int]:
    """Lower is better."""
    return -len(outcome.placed), outcome.counts.total()


def _large(counts: Counts) -> list[str]:
    return [group for group, count in counts.items() if count >= _FEWEST_TO_RESIZE]


def _add(counts: Counter[str], nodes: int, groups: Sequence[str], caps: Caps) -> None:
    """Gives the nodes to the first of the groups that have room."""
    for group in groups:
        more = max(0, min(nodes, caps.room(group, counts)))
        counts[group] += more
        nodes -= more
