"""The fewest nodes that place the same pods. Each count that is tried costs a simulation."""

from collections import Counter
from collections.abc import Iterable

from allocator.analysis.scaling.draining import drained
from allocator.analysis.scaling.templates import Counts
from allocator.analysis.scaling.workbench import Outcome, Workbench

_WORTH_A_RUN = 0.05  # A cut of more than this share of a plan's nodes is tried even when no runs are left.


def trimmed(bench: Workbench, grown: Outcome, *, may_overrun: bool) -> tuple[Outcome, bool]:
    """An outcome that places at least the same pods, and whether it is known that no group can spare a node.

    It stops when the workbench has no runs left, except for a large cut if it `may_overrun`. It always drops the
    nodes that got no pod.
    """
    best, is_minimal = _group_by_group(bench, _all_at_once(bench, grown, may_overrun))
    return _if_as_good(bench, best, _in_use(bench, best)) or best, is_minimal


def _in_use(bench: Workbench, outcome: Outcome) -> Counter[str]:
    taken, names = set(outcome.placed.values()), bench.templates.names
    return Counter({group: len(taken.intersection(names(group, count))) for group, count in outcome.counts.items()})


def _all_at_once(bench: Workbench, best: Outcome, may_overrun: bool) -> Outcome:
    """Tries an estimate for every group, and gives ever more nodes back to those whose pods that strands."""

    def is_worth_trying(cut: int) -> bool:
        is_large = cut > max(1, _WORTH_A_RUN * best.counts.total())
        return cut > 0 and (bench.runs_left > 0 or (may_overrun and is_large))

    if not is_worth_trying(best.counts.total()):
        return best
    counts, stride = drained(bench, best, list(best.counts)), 1
    if bench.runs_left <= 0:  # An estimate is often one too low, and a second try would be another run too many.
        counts = (counts + Counter((+counts).keys())) & _in_use(bench, best)
    unknown: Counter[str] = Counter()  # By group, the counts between one that was too low and the one to try.
    while is_worth_trying((cuts := best.counts - counts).total()):
        other = bench.simulate(counts)
        if lost := best.placed.keys() - other.placed.keys():
            for group, pods in _blamed(bench, lost, cuts).items():
                more = min(stride * pods, (cuts[group] + 1) // 2) if is_worth_trying(cuts[group]) else cuts[group]
                counts[group] += more
                unknown[group] = more - 1
            stride *= 2
        else:
            best, halves = other, Counter({group: (count + 1) // 2 for group, count in unknown.items()})
            counts, unknown = counts - halves, unknown - halves
    return best


def _blamed(bench: Workbench, lost: Iterable[str], cuts: Counts) -> Counter[str]:
    """Lost pods by the groups that were cut too far. One that many groups fit is put down to those blamed already."""
    blamed: Counter[str] = Counter()
    for pod in sorted(lost, key=lambda pod: (len(bench.fitting[pod]), pod)):
        suspects = cuts.keys() & bench.fitting[pod] or cuts.keys()
        blamed.update(suspects & blamed.keys() or suspects)
    return blamed


def _group_by_group(bench: Workbench, best: Outcome) -> tuple[Outcome, bool]:
    """For each group it takes away one node, then ever more, and bisects once that fails."""
    while True:
        before = best
        for group, _ in best.counts.most_common():
            too_few, step = -1, 1
            while best.counts[group] - too_few > 1:
                if bench.runs_left <= 0:
                    return best, False
                count = max(best.counts[group] - step, (best.counts[group] + too_few) // 2)
                if smaller := _if_as_good(bench, best, {**best.counts, group: count}):
                    best, step = smaller, step * 4
                else:
                    too_few = count
        if best is before:
            return best, True


def _if_as_good(bench: Workbench, best: Outcome, counts: Counts) -> Outcome | None:
    other = bench.simulate(counts)
    return other if other.placed.keys() >= best.placed.keys() else None
