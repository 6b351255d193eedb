"""The runs that pages show without being asked. A live cluster changes faster than they can run."""

from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from allocator.model.base import Value
from dra_web.inventory.models import Cluster
from dra_web.runs.jobs import QueueFullError, start_run
from dra_web.runs.kinds import LINT, SIMULATE
from dra_web.runs.models import ACTIVE, Run, Status

_SHORTEST_REST = timedelta(seconds=5)
_REST_FOR_WORK = 4  # So that each kind takes at most a fifth of one worker.
_STILL_WORTH_SHOWING = timedelta(minutes=1)  # After its rest.


def ensure_baseline(cluster: Cluster, *, exact: bool = False) -> Run | None:
    """The simulation that explains the pending pods. Unless `exact`, a live cluster's may be a little behind."""
    return (
        ensure_run(cluster, SIMULATE, cluster.runs.filter(is_baseline=True), exact=exact)
        if cluster.pending_pods
        else None
    )


def ensure_lint(cluster: Cluster) -> Run | None:
    runs = cluster.runs.filter(kind=LINT, options={}, what_if={})
    return ensure_run(cluster, LINT, runs) if cluster.revision else None


def fresh_baseline(cluster: Cluster) -> Run | None:
    """A finished simulation that speaks for the cluster as it is, if there is one. None is queued."""
    return _fresh(cluster, cluster.runs.filter(is_baseline=True)) if cluster.pending_pods else None


def _fresh(cluster: Cluster, runs: QuerySet[Run]) -> Run | None:
    run = runs.filter(status=Status.FINISHED, revision__lte=cluster.revision).order_by("-revision", "-id").first()
    if run and run.revision < cluster.revision:
        return run if cluster.live and _rested(run) < _STILL_WORTH_SHOWING + _work(run) else None
    return run


def _work(run: Run) -> timedelta:
    return timedelta(seconds=run.seconds or 0)


def _rested(run: Run) -> timedelta:
    """Negative until the next is due."""
    now = timezone.now()
    return now - (run.finished or now) - max(_SHORTEST_REST, _REST_FOR_WORK * _work(run))


def ensure_run(
    cluster: Cluster, kind: str, runs: QuerySet[Run], options: Value | None = None, *, exact: bool = False
) -> Run | None:
    """The one of `runs` to show. Another of that kind and options is queued if it is due."""
    run = runs.filter(revision=cluster.revision).first()
    if exact or not cluster.live:
        return run or _start(cluster, kind, runs, options)
    if run is None:
        run = runs.filter(status__in=ACTIVE).first() or runs.order_by("-id").first()
        if run is None or _rested(run) >= timedelta(0):
            run = _start(cluster, kind, runs, options)
    return _fresh(cluster, runs) or run


def _start(cluster: Cluster, kind: str, runs: QuerySet[Run], options: Value | None) -> Run | None:
    # Nobody asked for these, and nobody will read them now, unless a what-if is to be compared with one.
    superseded = runs.filter(status=Status.QUEUED, author="", revision__lt=cluster.revision)
    superseded = superseded.exclude(id__in=cluster.runs.exclude(origin=None).values("origin"))
    superseded.update(status=Status.CANCELLED, finished=timezone.now())
    try:
        return start_run(cluster, kind, options)
    except QueueFullError:
        return None
