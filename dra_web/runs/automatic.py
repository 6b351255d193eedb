"""The runs that pages show without being asked. A live cluster changes faster than they can run."""

from datetime import datetime, timedelta

from django.db.models import QuerySet
from django.utils import timezone

from dra_web.inventory.models import Cluster
from dra_web.runs.jobs import QueueFullError, draft_run, enqueue
from dra_web.runs.kinds import LINT, SIMULATE
from dra_web.runs.models import ACTIVE, Run, Status

_SHORTEST_PAUSE = timedelta(seconds=5)
_PAUSE_PER_RUN_TIME = 4  # So that each kind takes at most a fifth of one worker.
_GRACE = timedelta(minutes=1)  # How long a result is still shown once the next is due.


def ensure_baseline(cluster: Cluster, *, exact: bool = False) -> Run | None:
    """Returns the simulation that explains the pending pods. Unless `exact`, a live cluster's may lag a little."""
    return ensure_run(draft_run(cluster, SIMULATE), exact=exact) if cluster.pending_pods else None


def ensure_lint(cluster: Cluster) -> Run | None:
    return ensure_run(draft_run(cluster, LINT)) if cluster.revision else None


def fresh_baseline(cluster: Cluster) -> Run | None:
    """Returns a finished simulation that is recent enough to show, without queuing one."""
    return _fresh(cluster, cluster.runs.filter(is_baseline=True)) if cluster.pending_pods else None


def ensure_run(draft: Run, *, exact: bool = False) -> Run | None:
    """Returns a stored run like the draft, which is queued if one is due. None means that the queue is full."""
    cluster, runs = draft.cluster, _runs_like(draft)
    run = runs.filter(revision=cluster.revision).first()
    if exact or not cluster.live:
        return run or _queue(draft)
    if run is None:
        run = runs.filter(status__in=ACTIVE).first() or runs.first()
        if run is None or (not run.is_active and _next_due(run) <= timezone.now()):
            run = _queue(draft)
    return _fresh(cluster, runs) or run


def _runs_like(draft: Run) -> QuerySet[Run]:
    if draft.is_baseline:  # Its options may spell out the defaults.
        return draft.cluster.runs.filter(is_baseline=True)
    return draft.cluster.runs.filter(kind=draft.kind, options=draft.options, what_if=draft.what_if)


def _fresh(cluster: Cluster, runs: QuerySet[Run]) -> Run | None:
    run = runs.filter(status=Status.FINISHED, revision__lte=cluster.revision).order_by("-revision", "-id").first()
    if run is None or run.revision == cluster.revision:
        return run
    is_recent = timezone.now() < _next_due(run) + _run_time(run) + _GRACE
    return run if cluster.live and is_recent else None


def _run_time(run: Run) -> timedelta:
    return timedelta(seconds=run.seconds or 0)


def _next_due(run: Run) -> datetime:
    return (run.finished or run.created) + max(_SHORTEST_PAUSE, _PAUSE_PER_RUN_TIME * _run_time(run))


def _queue(draft: Run) -> Run | None:
    # Nobody asked for the older ones, and nobody will read them now, unless a what-if is to be compared with one.
    origins = draft.cluster.runs.exclude(origin=None).values("origin")
    superseded = _runs_like(draft).filter(status=Status.QUEUED, author="", revision__lt=draft.revision)
    superseded.exclude(id__in=origins).update(status=Status.CANCELLED, finished=timezone.now())
    try:
        return enqueue(draft)
    except QueueFullError:
        return None
