"""A simulation's report. What needs attention comes last, next to the prompt."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from allocator.model.causes import Outcome
from allocator.model.report import Notice, PodCause, PodResult, Report
from allocator.model.wording import counted, some_of
from allocator.scheduling.results import finding
from dra_web.cli.tables.groups import group_sections
from dra_web.cli.tables.lines import Line, Lines, Span, hint, labelled, line, print_sections, table

_FEW_FAILURES = 3
_COLOURS: dict[Outcome, str] = {
    "placed": "green",
    "unschedulable": "red",
    "rejected": "red",
    "error": "magenta",
    "waiting": "yellow",
    "undecided": "yellow",
}


def print_report(report: Report) -> None:
    print_sections(*pod_sections(report), [_summary(report.pods), *_next_steps(report.pods), modelled(report.modelled)])


def modelled(versions: str) -> Line:
    return hint(f"Modelled: {versions}.")


def pod_sections(report: Report) -> Iterator[Lines]:
    """The placed pods, the groups, each distinct failure, and the warnings."""
    placed = [pod for pod in report.pods if pod.outcome == "placed"]
    rows = [(pod.name, (pod.node or "", "green"), "; ".join(_holdings(pod))) for pod in placed]
    yield table(("pod", "node", "gets"), rows)
    yield from group_sections(report.groups)
    alike: dict[tuple[Outcome, str | None, str], tuple[PodCause, list[PodResult]]] = {}
    for pod in report.pods:
        if pod.cause:
            _, pods = alike.setdefault((pod.outcome, pod.node, pod.cause.message), (pod.cause, []))
            pods.append(pod)
    for cause, pods in alike.values():
        yield _failure(cause, pods)
    yield _warnings(report)


def _holdings(pod: PodResult) -> Iterator[str]:
    for allocation in pod.claims.values():
        for request, results in groupby(allocation.devices.results, key=lambda result: result.request):
            yield f"{request}: {some_of([result.device for result in results], shown=4)}"
    for container, choice in pod.cards.items():
        cards = []
        for card in choice.taken:
            share = card.mig or f"{card.memory:,} MiB, {card.cores} cores"
            cards.append(f"card {card.index} ({share})")
        yield f"{container}: {', '.join(cards)}"
    for container, cpus in pod.cpus.items():
        yield f"{container}: CPUs {cpus}"


def _failure(cause: PodCause, pods: Sequence[PodResult]) -> Iterator[Line]:
    """Pods that fail alike are told once, with the cause and the fixes of the first."""
    first = pods[0]
    names = some_of([pod.name for pod in pods], shown=20)
    yield labelled(first.outcome, (names, "bold"), style=f"bold {_COLOURS[first.outcome]}")
    yield labelled("  why", cause.message, (f" ({cause.code})", "dim"))
    if cause.holders:
        yield labelled("  in the way", some_of(cause.holders, shown=5))
    if cause.admitting_nodes:
        yield labelled("  would admit", some_of(cause.admitting_nodes, cause.admitting_node_count, shown=5))
    yield from _other_nodes(cause)
    is_for_first_only = len(pods) > 1 and not (first.group and all(pod.group == first.group for pod in pods))
    for fix in first.fixes:
        yield labelled("  fix for 1st" if is_for_first_only else "  fix", (fix.message, "green"))


def _other_nodes(cause: PodCause) -> Iterator[Line]:
    """Their causes, without what the main one has said already."""
    label = "  other nodes"
    for other in cause.others:
        text = finding(other.message, cause.message)
        if text.lower() not in cause.message.lower():
            nodes = f", on {other.node_count:,} nodes" if other.node_count > 1 else ""
            yield labelled(label, (f"{text} ({other.code}{nodes})", "dim"))
            label = ""


def _warnings(report: Report) -> Iterator[Line]:
    concerned: dict[Notice, list[str]] = {notice: [] for notice in report.warnings}
    for pod in report.pods:
        for notice in pod.warnings:
            concerned.setdefault(notice, []).append(pod.name)
    for notice, pods in concerned.items():
        subject = f"{some_of(pods)}: " if pods else ""
        yield labelled("warning", (subject, "bold"), notice.message, style="yellow")


def _summary(pods: Sequence[PodResult]) -> Line:
    if not pods:
        return line(("No pod or claim is pending.", "bold"))
    counts = Counter(pod.outcome for pod in pods)
    spans: list[Span] = [(f"{counted(len(pods), 'pod')}: ", "bold")]
    for outcome, colour in _COLOURS.items():
        if counts[outcome]:
            spans += [(f"{counts[outcome]:,} {outcome}", f"bold {colour}"), ", "]
    return line(*spans[:-1])


def _next_steps(pods: Sequence[PodResult]) -> Iterator[Line]:
    if not pods:
        yield hint("To try a workload on this cluster, give its manifest as another FILE.")
    if len({pod.cause.message for pod in pods if pod.cause}) > _FEW_FAILURES:
        yield hint("--only NS/NAME reports on one pod or group.")
    if any(pod.fixes for pod in pods):
        yield hint("To try a fix, add --remove-pod NS/NAME, or give the edited object as another FILE.")
    if any(pod.outcome == "undecided" for pod in pods):
        yield hint("A larger --search-budget may settle a pod that is undecided.")
