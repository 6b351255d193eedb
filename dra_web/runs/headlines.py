"""A result in one sentence, for the top of its page and for the list of runs."""

from collections import Counter

from allocator.analysis.lint import LintReport
from allocator.analysis.ordering.comparison import Comparison
from allocator.analysis.variants import Variants
from allocator.cpu.views import AssignmentResult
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
    admitted, tried = sum(each.outcome == "placed" for each in result.assignments), len(result.assignments)
    if tried == 1:
        return f"kubelet {'admits' if admitted else 'does not admit'} it."
    return f"kubelet admits it under {admitted:,} of {tried:,} sets of options."
