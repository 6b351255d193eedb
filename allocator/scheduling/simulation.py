"""A whole run: every pending pod, one after another."""

from collections.abc import Callable

from allocator.dra.ordering import parse_ordering, random_order_notice
from allocator.model.cluster import Cluster
from allocator.model.pods import Pod
from allocator.model.report import Notice, PodResult, Report
from allocator.scheduling.options import DEFAULT_OPTIONS, Options
from allocator.scheduling.queue import pending_pods
from allocator.scheduling.scheduler import Scheduler

Progress = Callable[[int, int], None]
Advise = Callable[[Pod, PodResult], None]  # Sees each result while the scheduler is as that pod left it.

_NODES_ALWAYS_SCORED = 100
_SAMPLING = Notice(
    "nodes_sampled",
    f"Above {_NODES_ALWAYS_SCORED} nodes kube-scheduler scores a sample of those that fit, so its choice may differ.",
)


def simulate(
    cluster: Cluster,
    options: Options = DEFAULT_OPTIONS,
    progress: Progress | None = None,
    adviser: Callable[[Scheduler], Advise] | None = None,
) -> Report:
    """`progress(done, total)` is called before the first pod and after each, and may raise to stop the run."""
    pods = pending_pods(cluster)
    report = Report([], [_SAMPLING] if pods and len(cluster.nodes) > _NODES_ALWAYS_SCORED else [])
    parse_ordering(options.order).check(cluster.slices.values())
    if cluster.slices and (old := random_order_notice(cluster.nodes.values())):
        report.warnings.append(old)
    if progress:
        progress(0, len(pods))
    scheduler = Scheduler(cluster, options)
    advise = adviser(scheduler) if adviser else None
    for pod in pods:
        report.pods.append(scheduler.schedule(pod))
        if advise:
            advise(pod, report.pods[-1])
        if progress:
            progress(len(report.pods), len(pods))
    return report
