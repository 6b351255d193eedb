"""A simulation's report for the terminal. What needs attention comes last, next to the prompt."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from allocator.model.causes import Outcome
from allocator.model.report import NodeGroupCause, Notice, PodCause, PodResult, Report
from allocator.model.wording import counted, some_of
from allocator.scheduling.results import finding
from dra_web.cli.shared.group_lines import group_lines
from dra_web.cli.shared.terminal import Line, Span, table

_COLOURS: dict[Outcome, str] = {
    "placed": "green",
    "unschedulable": "red",
    "rejected": "red",
    "error": "magenta",
    "waiting": "yellow",
    "undecided": "yellow",
}
_BLANK: Line = ()
_LABEL_WIDTH = 16


def report_lines(report: Report) -> Iterator[Line]:
    yield from pod_lines(report)
    yield _summary(report.pods)
    yield [(f"Modelled: {report.modelled}.", "dim")]


def pod_lines(report: Report) -> Iterator[Line]:
    if placed := [pod for pod in report.pods if pod.outcome == "placed"]:
        yield from table(("pod", "node", "gets"), [_placement(pod) for pod in placed])
        yield _BLANK
    if report.groups:
        yield from group_lines(report.groups)
    alike: dict[tuple[object, ...], list[PodResult]] = {}
    for pod in report.pods:
        if pod.cause:
            alike.setdefault((pod.outcome, pod.node, pod.cause.message), []).append(pod)
    for pods in alike.values():
        yield from _failure(pods)
        yield _BLANK
    if warnings := list(_warnings(report)):
        yield from (*warnings, _BLANK)


def _placement(pod: PodResult) -> Line:
    return (pod.name, ""), (pod.node or "", "green"), ("; ".join(_holdings(pod)) or "-", "")


def _holdings(pod: PodResult) -> Iterator[str]:
    for allocation in pod.claims.values():
        for request, results in groupby(allocation.devices.results, key=lambda result: result.request):
            yield f"{request}: {some_of([result.device for result in results], shown=4)}"
    for container, choice in pod.cards.items():
        cards = (
            f"card {card.index} ({card.mig or f'{card.memory:,} MiB, {card.cores} cores'})" for card in choice.taken
        )
        yield f"{container}: {', '.join(cards)}"
    for container, cpus in pod.cpus.items():
        yield f"{container}: CPUs {cpus}"


def _failure(pods: Sequence[PodResult]) -> Iterator[Line]:
    """Pods that fail alike are told once, with the particulars of the first."""
    first = pods[0]
    assert first.cause
    yield [
        (first.outcome.ljust(_LABEL_WIDTH), f"bold {_COLOURS[first.outcome]}"),
        (some_of([pod.name for pod in pods], shown=20), "bold"),
    ]
    yield _detail("why", (first.cause.message, ""), (f" ({first.cause.code})", "dim"))
    yield from _particulars(first.cause)
    for fix in first.fixes:
        yield _detail("fix" if len(pods) == 1 else "fix for 1st", (fix.message, "green"))


def _particulars(cause: PodCause) -> Iterator[Line]:
    if cause.holders:
        yield _detail("in the way", (some_of(cause.holders, shown=5), ""))
    if cause.admitting_nodes:
        yield _detail("would admit", (some_of(cause.admitting_nodes, cause.admitting_node_count, shown=5), ""))
    findings = ((finding(other.message, cause.message), other) for other in cause.others)
    for place, (found, other) in enumerate(pair for pair in findings if pair[0].lower() not in cause.message.lower()):
        yield _detail("" if place else "other nodes", (found, "dim"), *_where(other))


def _where(cause: NodeGroupCause) -> Line:
    nodes = f", on {cause.node_count:,} nodes" if cause.node_count > 1 else ""
    return [(f" ({cause.code}{nodes})", "dim")]


def _detail(label: str, *spans: Span) -> Line:
    return [(f"  {label}".ljust(_LABEL_WIDTH), "dim"), *spans]


def _warnings(report: Report) -> Iterator[Line]:
    concerned: dict[Notice, list[str]] = {notice: [] for notice in report.warnings}
    for pod in report.pods:
        for notice in pod.warnings:
            concerned.setdefault(notice, []).append(pod.name)
    for notice, pods in concerned.items():
        subject = [(f"{some_of(pods)}: ", "bold")] if pods else []
        yield [("warning".ljust(_LABEL_WIDTH), "yellow"), *subject, (notice.message, "")]


def _summary(pods: Sequence[PodResult]) -> Line:
    if not pods:
        return [("No pod or claim is pending.", "bold")]
    counts = Counter(pod.outcome for pod in pods)
    line = [(f"{counted(len(pods), 'pod')}: ", "bold")]
    for outcome, colour in _COLOURS.items():
        if counts[outcome]:
            line += [(f"{counts[outcome]:,} {outcome}", f"bold {colour}"), (", ", "")]
    return line[:-1]
