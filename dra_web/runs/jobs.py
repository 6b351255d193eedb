"""Starting, cancelling and recovering runs."""

import logging
from datetime import datetime, timedelta
from functools import partial

from django.conf import settings
from django.db import transaction
from django.utils import timezone
from kombu.exceptions import OperationalError

from allocator.analysis.capacity import CapacityOptions
from allocator.analysis.scaling import ScaleOptions
from allocator.analysis.what_if import WhatIf, screened
from allocator.model.base import Value, to_json, to_plain
from allocator.model.errors import InputError
from allocator.scheduling.options import DEFAULT_OPTIONS
from dra_web.activity.models import Action
from dra_web.activity.recording import record
from dra_web.celery import RUN_TASK, app
from dra_web.database import holds_nul
from dra_web.inventory.loading import load_node
from dra_web.inventory.models import Cluster
from dra_web.runs.kinds import KINDS, SIMULATE
from dra_web.runs.models import ACTIVE, Part, Run, StagedUpload, Status
from dra_web.runs.what_ifs import check_pod, check_what_if
from dra_web.scaling.policies import with_policy

MAX_ATTEMPTS = 3

logger = logging.getLogger(__name__)


class QueueFullError(InputError):
    """Nothing is wrong with the request but its timing."""


def start_run(
    cluster: Cluster,
    kind: str,
    options: Value | None = None,
    *,
    what_if: WhatIf | None = None,
    origin: Run | None = None,
    revision: int | None = None,
    author: str = "",
) -> Run:
    """Queues a run on a revision, the newest unless told. Raises InputError if it could not succeed."""
    row = KINDS[kind]
    options = row.screen(options or row.read_options({}))
    revision = cluster.revision if revision is None else revision
    if revision > cluster.revision:
        raise InputError(f"the newest revision of {cluster} is {cluster.revision}", field="revision")
    what_if = screened(what_if or WhatIf())
    if holds_nul(to_json((options, what_if)).decode()):
        raise InputError("a NUL character cannot be stored", field="options")
    if what_if:
        check_what_if(cluster, revision, what_if)
    elif scope := row.scope:
        scope.check(load_node(cluster, scope.node(options), revision, pod_keys=scope.pod_keys(options)), options)
    if isinstance(options, ScaleOptions):
        options = with_policy(cluster, revision, options, has_what_if=bool(what_if))
    if isinstance(options, CapacityOptions):
        check_pod(cluster, revision, what_if, options.pod)
    run = Run(cluster=cluster, revision=revision, kind=kind, options=to_plain(options), origin=origin, author=author)
    run.what_if = to_plain(what_if)
    run.is_baseline = kind == SIMULATE and options == DEFAULT_OPTIONS and not what_if
    return enqueue(run)


def start_fix(run: Run, pod: str, fix: int, author: str = "") -> Run:
    """Queues the run again, on the same revision, with one of a pod's fixes added to its what-if."""
    verdict = None if holds_nul(to_json(pod).decode()) else run.verdicts.filter(name=pod).first()
    if verdict is None:
        raise InputError(f"{run} has no verdict on {pod[:320]}", field="pod")
    fixes = verdict.value.fixes
    if not (0 <= fix < len(fixes) and fixes[fix].is_applicable):
        raise InputError(f"{pod} has no such fix to run", field="fix")
    options, what_if = KINDS[run.kind].read_options(run.options), run.changes + WhatIf.of_fix(pod, fixes[fix])
    return start_run(run.cluster, run.kind, options, what_if=what_if, origin=run, revision=run.revision, author=author)


@transaction.atomic
def enqueue(run: Run) -> Run:
    if Run.objects.filter(status=Status.QUEUED).count() >= settings.MAX_QUEUED_RUNS:
        raise QueueFullError(f"{settings.MAX_QUEUED_RUNS} runs are queued already; try again when some have ended")
    # Retention takes the same lock, so the revision cannot go between this and the run's row.
    kept = Cluster.objects.select_for_update(no_key=True).filter(pk=run.cluster_id).first()
    if not kept or (run.revision and not kept.revisions.filter(number=run.revision).exists()):
        raise InputError(f"revision {run.revision} is no longer kept", field="revision")
    run.cluster = kept
    run.save()
    transaction.on_commit(partial(send, run.pk))
    return run


def send(run_id: int) -> None:
    try:
        app.send_task(RUN_TASK, args=[run_id], retry_policy={"max_retries": 1, "interval_start": 0})
    except OperationalError:
        logger.warning("The queue is out of reach; run %d will be sent again.", run_id)


def discard_leftovers(run_id: int) -> None:
    """Removes what a run needed only until it ended, if it has."""
    for model in (StagedUpload, Part):
        model.objects.filter(run=run_id).exclude(run__status__in=ACTIVE).delete()


@transaction.atomic
def cancel_run(run: Run, author: str = "") -> bool:
    """Returns whether it had yet to end. Its worker finds out at the next heartbeat."""
    cancelled = Run.objects.filter(pk=run.pk, status__in=ACTIVE).update(
        status=Status.CANCELLED, finished=timezone.now()
    )
    discard_leftovers(run.pk)
    if cancelled and author:
        record(author, Action.CANCELLED, f"{run} ({run.kind})", run.cluster.name)
    run.refresh_from_db()
    return bool(cancelled)


@transaction.atomic
def delete_cluster(cluster: Cluster, author: str) -> None:
    """Waits out an import, and ends the runs first, so that nothing adds rows while they are being deleted."""
    if Cluster.objects.select_for_update().filter(pk=cluster.pk).first():
        cluster.runs.filter(status__in=ACTIVE).update(status=Status.CANCELLED)
        record(author, Action.DELETED, f"cluster {cluster.name}, with its revisions and runs", cluster.name)
        cluster.delete()


def stale_before() -> datetime:
    return timezone.now() - timedelta(seconds=settings.STALE_RUN_SECONDS)


def recover_runs() -> None:
    """Queues again the runs whose worker fell silent, and those whose message may have been lost.

    A second message is harmless, since only one worker can claim the row.
    """
    now = timezone.now()
    silent = Run.objects.filter(status__in=ACTIVE, heartbeat__lt=stale_before())
    for run_id, attempts in silent.order_by("id").values_list("id", "attempts"):
        unchanged = silent.filter(pk=run_id, attempts=attempts)
        if attempts >= MAX_ATTEMPTS:
            error = f"Its worker stopped {MAX_ATTEMPTS} times while running it, perhaps for lack of memory."
            if unchanged.update(status=Status.FAILED, error=error, finished=now):
                discard_leftovers(run_id)
        elif unchanged.update(status=Status.QUEUED, heartbeat=now, done=0):
            send(run_id)
