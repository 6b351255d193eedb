"""Starting, cancelling and recovering runs."""

import logging
import time
from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial

from django.conf import settings
from django.core.cache import cache
from django.db import transaction
from django.utils import timezone
from kombu.exceptions import OperationalError

from allocator.analysis.what_if import WhatIf, screened
from allocator.model.base import Value, to_json, to_plain
from allocator.model.errors import InputError
from allocator.scheduling.options import DEFAULT_OPTIONS
from dra_web.activity.models import Action
from dra_web.activity.recording import record
from dra_web.celery import RUN_TASK, app
from dra_web.database import holds_nul
from dra_web.inventory.models import Cluster
from dra_web.runs.checks import check_what_if
from dra_web.runs.kinds import KINDS, SIMULATE
from dra_web.runs.models import ACTIVE, Part, Run, StagedUpload, Status

MAX_ATTEMPTS = 3
_AWAIT_STEP_SECONDS = 0.008

logger = logging.getLogger(__name__)


class QueueFullError(InputError):
    """The request is sound, and can be sent again later."""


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
    """Queues a run, by default on the newest revision. Raises InputError if it could not succeed."""
    run = draft_run(cluster, kind, options, what_if, revision)
    run.origin, run.author = origin, author
    return enqueue(run)


def draft_run(
    cluster: Cluster,
    kind: str,
    options: Value | None = None,
    what_if: WhatIf | None = None,
    revision: int | None = None,
) -> Run:
    """Returns a run that is checked but not saved."""
    revision = cluster.revision if revision is None else revision
    if revision > cluster.revision:
        raise InputError(f"the newest revision of {cluster} is {cluster.revision}", field="revision")
    options, what_if = options or KINDS[kind].read_options({}), screened(what_if or WhatIf())
    _refuse_nul(options, what_if)
    if what_if:
        check_what_if(cluster, revision, what_if)
    run = Run(cluster=cluster, revision=revision, kind=kind, what_if=to_plain(what_if))
    options = KINDS[kind].check(run, options)
    _refuse_nul(options)  # Screening may have read one from a manifest's text.
    run.options = to_plain(options)
    run.is_baseline = kind == SIMULATE and options == DEFAULT_OPTIONS and not what_if
    return run


def _refuse_nul(*values: object) -> None:
    if holds_nul(to_json(values).decode()):
        raise InputError("a NUL character cannot be stored", field="options")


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
    """Deletes the staged upload and the parts of a run that has ended."""
    for model in (StagedUpload, Part):
        model.objects.filter(run=run_id).exclude(run__status__in=ACTIVE).delete()


@transaction.atomic
def cancel_run(run: Run, author: str = "") -> bool:
    """Returns whether the run was still active. Its worker finds out at the next heartbeat."""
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
        transaction.on_commit(cache.clear)  # It holds the names of nodes.


def await_run(run: Run, seconds: float) -> None:
    """Returns when the run has ended or the time is up, with the run refreshed."""
    deadline = time.monotonic() + seconds
    active = Run.objects.filter(pk=run.pk, status__in=ACTIVE)
    while time.monotonic() < deadline and active.exists():
        time.sleep(_AWAIT_STEP_SECONDS)
    with suppress(Run.DoesNotExist):  # Its cluster was deleted, which the next request finds out.
        run.refresh_from_db(fields=["status", "done", "total"])


def stale_before() -> datetime:
    """Returns the time before which a heartbeat counts as stopped."""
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
