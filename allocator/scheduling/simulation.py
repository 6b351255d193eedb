"""A whole run: every pending pod, one after another."""

from collections.abc import Callable, Sequence

from allocator.dra.ordering import parse_ordering, random_order_notice
from allocator.model.cluster import Cluster
from allocator.model.groups import Group, may_be_member
from allocator.model.pods import Pod
from allocator.model.progress import Progress
from allocator.model.report import Notice, Report
from allocator.scheduling.advice import Adviser
from allocator.scheduling.doubts import about_cluster
from allocator.scheduling.options import DEFAULT_OPTIONS, Options
from allocator.scheduling.queue import pending_pods
from allocator.scheduling.scheduler import Scheduler

Turn = Pod | Group

_NODES_ALWAYS_SCORED = 100
_SAMPLING = Notice(
    "nodes_sampled",
    f"Above {_NODES_ALWAYS_SCORED} nodes kube-scheduler scores a sample of those that fit, so its choice may differ.",
)


def simulate(
    cluster: Cluster,
    options: Options = DEFAULT_OPTIONS,
    progress: Progress | None = None,
    adviser: Callable[[Scheduler], Adviser] | None = None,
) -> Report:
    """`progress(done, total)` is called at the start and after each pod or group, and may raise to stop the run."""
    return run_queue(Scheduler(cluster, options), turns_of(cluster), options, progress, adviser)


def turns_of(cluster: Cluster) -> Sequence[Turn]:
    """The queue. Most runs import nothing about groups."""
    pods = pending_pods(cluster)
    if not any(map(may_be_member, pods)):
        return pods
    from allocator.scheduling.groups import take_turns

    return take_turns(cluster, pods)


def pods_of(turn: Turn) -> Sequence[Pod]:
    return turn.members if isinstance(turn, Group) else (turn,)


def pending_in(turn: Turn) -> list[Pod]:
    return [pod for pod in pods_of(turn) if pod.is_pending]


def run_warnings(cluster: Cluster, options: Options, *, has_pods: bool = True) -> list[Notice]:
    """The warnings about a run as a whole. Raises InputError if the ordering names nothing in the cluster."""
    parse_ordering(options.order).check(cluster.slices.values())
    warnings = [_SAMPLING] if has_pods and len(cluster.nodes) > _NODES_ALWAYS_SCORED else []
    if cluster.slices and (notice := random_order_notice(cluster.nodes.values())):
        warnings.append(notice)
    return [*warnings, *about_cluster(cluster)]


def run_queue(
    scheduler: Scheduler,
    turns: Sequence[Turn],
    options: Options,
    progress: Progress | None = None,
    adviser: Callable[[Scheduler], Adviser] | None = None,
) -> Report:
    """The same on a new scheduler, for a caller that goes on from the state in which the run leaves it."""
    pods = [pod for turn in turns for pod in pending_in(turn)]
    report = Report([], run_warnings(scheduler.cluster, options, has_pods=bool(pods)))
    if progress:
        progress(0, len(pods))
    advice = adviser(scheduler) if adviser else None
    if any(isinstance(turn, Group) for turn in turns):
        from allocator.scheduling.groups import GroupScheduler

        groups = GroupScheduler(scheduler, options, advice)
    for turn in turns:
        if isinstance(turn, Group):
            members, results = groups.schedule(turn)
            report.pods += members
            report.groups += results
        else:
            report.pods.append(scheduler.schedule(turn))
            if advice:
                advice.advise(turn, report.pods[-1])
        if progress:
            progress(len(report.pods), len(pods))
    return report
