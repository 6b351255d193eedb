"""From estimates to counts of nodes that an ordinary simulation bears out.

An estimate packs the waiting pods. The scheduler does not: it spreads pods over empty nodes, those that had room
elsewhere too, and a large pod that comes later may find none whole. So each count is put to `simulate` itself, and
raised for the pods that it strands.
"""

from collections import Counter
from collections.abc import Container, Sequence
from dataclasses import dataclass
from functools import cached_property

from allocator.analysis.scaling.accounts import Accounts
from allocator.analysis.scaling.policy import MOST_NODES_OF_A_GROUP
from allocator.analysis.scaling.templates import Counts, Templates
from allocator.analysis.scaling.workbench import Workbench
from allocator.model.progress import Progress
from allocator.model.report import Report
from allocator.scheduling import Options, Scheduler, pending_pods
from allocator.scheduling.simulation import run_queue, turns_of

# Nodes and pending pods, added up over the simulations of one search. A small cluster gets many, a large one few.
# Only the search for pods that are still stranded goes past that.
_WORK = 3_000
_MOST_SIMULATIONS = 40


@dataclass(frozen=True, eq=False)
class Outcome:
    """A simulation of the cluster with some new nodes."""

    counts: Counter[str]
    report: Report
    scheduler: Scheduler  # As the simulation left it.
    existing: Container[str]  # The nodes that are not new.

    @cached_property
    def placed(self) -> dict[str, str]:
        return {pod.name: pod.node or "" for pod in self.report.pods if pod.outcome == "placed"}

    def nodes_taken_before(self, pod: str) -> int:
        """How many more empty nodes the pods ahead of this one would take, at the rate that they took these."""
        opened, last = self._openings
        return max(0, opened * self._turns[pod] // last - opened)

    @cached_property
    def _turns(self) -> dict[str, int]:
        return {pod.name: turn for turn, pod in enumerate(self.report.pods, 1)}

    @cached_property
    def _openings(self) -> tuple[int, int]:
        """The number of new nodes that got a pod, and the turn at which the last of them did."""
        firsts = {node: self._turns[pod] for pod, node in reversed(self.placed.items()) if node not in self.existing}
        return len(firsts), max(firsts.values(), default=1)


class Search:
    def __init__(
        self, templates: Templates, accounts: Accounts, fresh: Scheduler, options: Options, progress: Progress | None
    ) -> None:
        """`fresh` is a scheduler of the cluster as it is."""
        self.templates = templates
        self.accounts = accounts
        self._options = options
        self._progress = progress
        self._pending = len(pending_pods(templates.cluster))
        self._done = self._started = 0
        self.allowance = max(1, min(_MOST_SIMULATIONS, _WORK // max(1, self._pending + len(templates.cluster.nodes))))
        self._left = self.allowance + 1
        self._workbench: Workbench | None = None
        self._spares = 0
        self.baseline = self._run(fresh, {})
        self.packed: Counter[str] = Counter()  # The first estimate.

    def workbench(self, outcome: Outcome, counts: Counts) -> Workbench:
        """One with these new nodes, a spare for each pod that the outcome leaves, and one more to try pods on."""
        in_use, waiting = max(counts.values(), default=0), self._pending - len(outcome.placed)
        if not self._workbench or self._spares < min(in_use + waiting, MOST_NODES_OF_A_GROUP):
            self._spares = min(2 * in_use + waiting + self._pending * (self.allowance > 1), MOST_NODES_OF_A_GROUP)
            spares = dict.fromkeys(self.templates.by_group, self._spares + 1)
            self._workbench = Workbench(self.templates, self.accounts, self._options, spares, self.tick)
        return self._workbench

    def tick(self) -> None:
        if self._progress:
            self._progress(self._done, self._pending * max(2, self._started))

    def simulate(self, counts: Counts) -> Outcome:
        return self._run(Scheduler(self.templates.added_to(self.templates.cluster, counts), self._options), counts)

    def _run(self, scheduler: Scheduler, counts: Counts) -> Outcome:
        self._left -= 1
        self._started += 1
        report = run_queue(scheduler, turns_of(scheduler.cluster), self._options, self._reporter(self._done))
        return Outcome(+Counter(counts), report, scheduler, self.templates.cluster.nodes)

    def best(self, chain: Sequence[str]) -> Outcome:
        """The outcome that places most pods, and of those the first found.

        It goes on while limits allow nodes for a pod that waits. Past the allowance it takes ever longer strides.
        """
        best = latest = self.baseline
        groups, boldness = list(self.templates.by_group), 1
        while len(latest.placed) < self._pending and groups:
            more, served = self._estimate(latest, latest.counts, groups, chain)
            if not more:
                if not (useless := latest.counts - best.counts):
                    break
                groups, latest, boldness = [group for group in groups if group not in useless], best, 1
                continue
            self.packed = self.packed or more
            wanted = more.total() * boldness
            if self._left <= 0 and more.total() >= len(served):
                wanted = max(wanted, *map(latest.nodes_taken_before, served))
            counts = self._raised(latest.counts + more, more, wanted - more.total())
            while self._left <= 0 and (short := wanted - (counts - latest.counts).total()) > 0:
                if not (other := self._estimate(latest, counts, groups, chain)[0]):
                    break
                counts = self._raised(counts + other, other, short - other.total())
            latest = self.simulate(counts)
            is_better = len(latest.placed) > len(best.placed)
            best = latest if is_better else best
            boldness = 1 if is_better and self._left > 0 else boldness * 2
        return self._trimmed(best)

    def _estimate(
        self, outcome: Outcome, counts: Counter[str], groups: Sequence[str], chain: Sequence[str]
    ) -> tuple[Counter[str], set[str]]:
        """The nodes beyond `counts` on which the outcome's waiting pods can be packed, and the pods that they serve."""
        bench = self.workbench(outcome, counts)
        with bench.after(counts, outcome.report.pods) as waiting:
            bench.pack(waiting, groups, chain)
            return bench.counts - counts, bench.accepted

    def _reporter(self, before: int) -> Progress:
        def report(done: int, _total: int) -> None:
            self._done = before + done
            self.tick()

        return report

    def _raised(self, counts: Counter[str], more: Counter[str], extra: int) -> Counter[str]:
        """Shares the extra nodes among the groups as in `more`, as far as the limits allow."""
        for group, count in more.items():
            most = min(self.accounts.room(group, counts), self._pending - counts[group])
            counts[group] += max(0, min(-(-extra * count // more.total()), most))
        return counts

    def _trimmed(self, best: Outcome) -> Outcome:
        """Without the nodes that no pod needs."""
        taken = set(best.placed.values())
        in_use = Counter({g: len(taken.intersection(self.templates.names(g, n))) for g, n in best.counts.items()})
        if in_use != best.counts:
            best = self._if_as_good(best, in_use) or best
        if best.counts == self.packed and len(best.placed) == self._pending:
            return best
        for group in reversed(list(best.counts)):
            step = 1
            while self._left > 0 and 0 < step <= best.counts[group]:
                smaller = self._if_as_good(best, best.counts - Counter({group: step}))
                best = smaller or best
                step = min(step * 2, best.counts[group]) if smaller else step // 2
        return best

    def _if_as_good(self, best: Outcome, counts: Counts) -> Outcome | None:
        other = self.simulate(counts)
        return other if other.placed.keys() >= best.placed.keys() else None
