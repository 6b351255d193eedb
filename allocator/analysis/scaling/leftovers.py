"""The pods of a plan, with causes that speak of node groups and limits."""

from collections.abc import Hashable, Iterable, Mapping
from functools import cache

from msgspec.structs import replace

from allocator.analysis.scaling.caps import Caps
from allocator.analysis.scaling.causes import no_template_fits
from allocator.analysis.scaling.search import Search
from allocator.analysis.scaling.shortfalls import Shortfalls
from allocator.analysis.scaling.workbench import Outcome, Workbench, shape_of
from allocator.model.groups import Group
from allocator.model.pods import Pod
from allocator.model.report import PodCause, PodResult
from allocator.scheduling import Attempt, NodeSet, Scheduler
from allocator.scheduling.results import plain_cause
from allocator.scheduling.simulation import pending_in


def explain(search: Search, caps: Caps, plan: Outcome) -> list[PodResult]:
    """It confirms the values that would admit pods while the workbench has runs left."""
    bench = search.bench
    stranded = bench.stranded_turns(plan)
    if not (stranded and bench.templates.groups):
        return list(plan.results.values())
    results = bench.explained(plan)
    shortfalls = Shortfalls(search, caps, plan)
    waiting = [pod for turn in stranded for pod in pending_in(turn) if pod.key not in plan.placed]
    sizes = {pod.key: len(turn.members) for turn in stranded if isinstance(turn, Group) for pod in turn.members}
    beyond_help = [pod for pod in waiting if pod.key not in shortfalls.pods]
    causes = bench.after(plan, lambda: _causes_on_empty_nodes(bench, beyond_help, results))
    worded = cache(plain_cause)
    capped = {pod.key: sizes.get(pod.key, 1) for pod in waiting if pod.key in shortfalls.pods}
    causes |= {pod: worded(cause) for pod, cause in shortfalls.causes(capped).items()}
    return [replace(result, cause=causes.get(key, result.cause)) for key, result in results.items()]


def _causes_on_empty_nodes(
    bench: Workbench, pods: Iterable[Pod], results: Mapping[str, PodResult]
) -> dict[str, PodCause]:
    """For pods that no number of new nodes would take. One that no node at all could help keeps its own cause."""
    causes: dict[str, PodCause] = {}
    by_shape: dict[Hashable, PodCause | None] = {}
    with bench.empty_nodes() as nodes:
        for pod in pods:
            attempt, result = bench.scheduler.attempt(pod), results[pod.key]
            if attempt.hopeless or not result.cause:
                continue
            shape = shape_of(attempt)
            if shape not in by_shape:
                by_shape[shape] = _cause_if_all_refuse(bench.scheduler, attempt, nodes)
            if cause := by_shape[shape]:
                causes[pod.key] = cause
            elif result.group:
                message = f"{result.cause.message} No number of new nodes would place the group."
                causes[pod.key] = replace(result.cause, message=message)
    return causes


def _cause_if_all_refuse(scheduler: Scheduler, attempt: Attempt, nodes: Mapping[str, NodeSet]) -> PodCause | None:
    refusals = {group: scheduler.attempt(attempt.pod, node).refusals() for group, node in nodes.items()}
    return no_template_fits({group: found[0] for group, found in refusals.items()}) if all(refusals.values()) else None
