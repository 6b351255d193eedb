"""From estimates to counts of nodes that an ordinary simulation bears out.

An estimate packs the waiting pods. The scheduler does not: it spreads pods over empty nodes, those that had room
elsewhere too, and a large pod that comes later may find none whole. So each count is put to `simulate` itself, and
raised for the pods that it strands.
"""

from collections import Counter
from collections.abc import Sequence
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
_WORK = 3_000
_MOST_SIMULATIONS = 40


@dataclass(frozen=True, eq=False)
class Outcome:
    """A simulation of the cluster with some new nodes."""

    counts: Counter[str]
    report: Report
    scheduler: Scheduler  # As the simulation left it.

    @cached_property
    def placed(self) -> dict[str, str]:
        return {pod.name: pod.node or "" for pod in self.report.pods if pod.outcome == "placed"}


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

    def workbench(self, outcome: Outcome) -> Workbench:
        """One with the outcome's new nodes, a spare for each pod that still waits, and one more to try pods on."""
        in_use, waiting = max(outcome.counts.values(), default=0), self._pending - len(outcome.placed)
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
        return Outcome(+Counter(counts), report, scheduler)

    def best(self, chain: Sequence[str]) -> Outcome:
        """The outcome that places most pods, and of those the first found."""
        best = latest = self.baseline
        groups, boldness = list(self.templates.by_group), 1
        while len(latest.placed) < self._pending and groups:
            bench = self.workbench(latest)
            with bench.after(latest.counts, latest.report.pods) as waiting:
                bench.pack(waiting, groups, chain)
                more = bench.counts - latest.counts
            if not more:
                if not (useless := latest.counts - best.counts):
                    break
                groups, latest, boldness = [group for group in groups if group not in useless], best, 1
                continue
            self.packed = self.packed or more
            latest = self.simulate(self._raised(latest.counts + more, more, boldness - 1))
            if len(latest.placed) > len(best.placed):
                best, boldness = latest, 1
            else:
                boldness *= 2
        return self._trimmed(best)

    def _reporter(self, before: int) -> Progress:
        def report(done: int, _total: int) -> None:
            self._done = before + done
            self.tick()

        return report

    def _raised(self, counts: Counter[str], more: Counts, times: int) -> Counter[str]:
        for group, count in more.items():
            most = min(self.accounts.room(group, counts), self._pending - counts[group])
            counts[group] += max(0, min(count * times, most))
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
