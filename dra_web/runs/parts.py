"""Spreads the parts of a run over the workers.

The worker that holds the run works through the parts itself, and calls for idle workers to take some. So a run needs
no second worker, and a lost message or a dead helper costs only time.
"""

import time
from collections.abc import Callable
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet

from allocator.analysis.parts import InParts
from allocator.model.base import from_json, to_json
from allocator.model.cluster import Cluster
from allocator.model.errors import InputError
from allocator.model.progress import Progress
from dra_web.runs.attempt import HEARTBEAT_SECONDS, Attempt, RunLostError
from dra_web.runs.jobs import send, stale_before
from dra_web.runs.models import Part, Run, Status

_POLL_SECONDS = 0.05

Engine = InParts[Any, Any, Any, Any]


def lead(attempt: Attempt[Run], engine: Engine, cluster: Cluster, options: object) -> Any:
    """Returns the whole result. Parts that were finished for an earlier attempt are not done again."""
    run, count = attempt.job, len(engine.split(cluster, options))
    with transaction.atomic():
        attempt.confirm()  # So that no part is made for a run that has ended.
        Part.objects.bulk_create((Part(run=run, position=position) for position in range(count)), ignore_conflicts=True)
    for _ in range(count - 1):
        send(run.pk)
    tally = _Tally(attempt)
    while not tally.update():
        if not work_on_a_part(run, engine, cluster, options, tally.update_if_due):
            time.sleep(_POLL_SECONDS)
    results = list(run.parts.values_list("result", flat=True))
    if len(results) < count:
        raise RunLostError
    return engine.join(cluster, [from_json(result, engine.part_result) for result in results])


class _Tally:
    """Adds up the parts' progress as the run's, and raises if the run is lost or a part has failed."""

    def __init__(self, attempt: Attempt[Run]) -> None:
        self._attempt = attempt
        self._next_update = 0.0

    def update(self) -> bool:
        """Returns whether every part has finished."""
        parts = list(self._attempt.job.parts.defer("result"))
        if not parts:
            raise RunLostError
        if failed := next((part for part in parts if part.status == Status.FAILED), None):
            raise InputError(failed.error)
        usual = max(part.total for part in parts)  # For those that have not begun.
        total = sum(part.total if part.status == Status.FINISHED else part.total or usual for part in parts)
        self._attempt.progress(sum(part.done for part in parts), total)
        self._next_update = time.monotonic() + HEARTBEAT_SECONDS
        return all(part.status == Status.FINISHED for part in parts)

    def update_if_due(self) -> None:
        if time.monotonic() > self._next_update:
            self.update()


def open_parts(run_id: int) -> QuerySet[Part]:
    silent = Q(status=Status.RUNNING, heartbeat__lt=stale_before())
    return Part.objects.filter(Q(status=Status.QUEUED) | silent, run=run_id)


def work_on_a_part(
    run: Run, engine: Engine, cluster: Cluster, options: object, meanwhile: Callable[[], None] = lambda: None
) -> bool:
    """Returns whether there was one to take. `meanwhile` is called whenever the engine reports progress."""
    for part_id in open_parts(run.pk).values_list("id", flat=True):
        if attempt := Attempt.claim(open_parts(run.pk), part_id):
            with attempt.holding():
                part = engine.split(cluster, options)[attempt.job.position]
                result = engine.work(cluster, part, _progress_then(attempt.progress, meanwhile))
                attempt.finish(result=to_json(result).decode())
            return True
    return False


def _progress_then(progress: Progress, meanwhile: Callable[[], None]) -> Progress:
    def report(done: int, total: int) -> None:
        progress(done, total)
        meanwhile()

    return report
