"""A result in one sentence, for the top of its page and for the list of runs."""

from collections import Counter
from string import ascii_uppercase

from allocator.analysis.lint import LintReport
from allocator.analysis.ordering.comparison import Comparison
from allocator.analysis.variants import Variants
from allocator.cpu.views import AssignmentResult, Footprint
from allocator.model.report import Report
from allocator.model.wording import counted, listed


def of_simulation(report: Report) -> str:
    return pods_that_fit(sum(pod.outcome == "placed" for pod in report.pods), len(report.pods))


def pods_that_fit(placed: int, pending: int) -> str:
    if not pending:
        return "Nothing was pending."
    return f"{placed:,} of {counted(pending, 'pending pod')} would fit."


def of_lint(report: LintReport) -> str:
    counts = Counter("note" if finding.severity == "info" else finding.severity for finding in report.findings)
    return f"{listed([counted(count, noun) for noun, count in counts.items()])}." if counts else "No findings."


def of_comparison(comparison: Comparison) -> str:
    trials, first = comparison.trials, comparison.trials[0]
    if not first.pending:
        return "Nothing was pending, so the orderings cannot differ."
    most = max(trial.placed for trial in trials)
    best = [trial.order for trial in trials if trial.placed == most]
    share = f"{most:,} of {counted(first.pending, 'pod')}"
    if len(best) == len(trials):
        return f"Every ordering places {share}."
    against = f", and {first.order} {first.placed:,}" if first.placed < most else ""
    return f"{listed(best)} {'places' if len(best) == 1 else 'place'} {share}{against}."


def of_variants(result: Variants) -> str:
    before, *others = (variant.outcomes.get("placed", 0) for variant in result.variants)
    placed = f"{min(others):,}" if min(others) == max(others) else f"{min(others):,} to {max(others):,}"
    return f"Pods that fit: {placed} with {counted(len(others), 'what-if')}, and {before:,} without."


def of_assignment(result: AssignmentResult) -> str:
    sets = dict(zip(ascii_uppercase, result.assignments, strict=False))
    admitted = {name: each.footprint for name, each in sets.items() if each.outcome == "placed"}
    if len(sets) == 1:
        return f"kubelet {'admits' if admitted else 'does not admit'} it."
    if not admitted:
        return "kubelet admits it under no set of options."
    if len(admitted) < len(sets):
        return f"kubelet admits it only under options {listed(list(admitted))}."
    if len(sets) == 2:
        return f"kubelet admits it under both. {_contrast(*admitted.values())}"
    return f"kubelet admits it under all {len(sets):,} sets of options."


def _contrast(first: Footprint, second: Footprint) -> str:
    if first.cpus == second.cpus:
        return "They pin the same CPUs."
    counts = {
        "NUMA node": (len(first.numa_nodes), len(second.numa_nodes)),
        "L3 cache": (len(first.l3_caches), len(second.l3_caches)),
        "split core": (first.split_cores, second.split_cores),
    }
    changes = [f"{counted(b, noun)} instead of {a:,}" for noun, (a, b) in counts.items() if a != b]
    return f"B uses {listed(changes)}." if changes else "B pins other CPUs, which are no more and no less spread out."
