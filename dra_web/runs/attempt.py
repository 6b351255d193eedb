"""One worker's hold on one run."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.db import Error, connection, transaction
from django.db.models import F
from django.utils import timezone

from allocator.model.errors import InputError
from dra_web.runs.models import Run, Status

HEARTBEAT_SECONDS = 0.25

logger = logging.getLogger(__name__)


class RunLostError(Exception):
    """The run was cancelled, deleted or given to another worker."""


class Attempt:
    def __init__(self, run: Run) -> None:
        self.run = run
        # Every write goes through this, so a worker that has lost the run changes nothing.
        self._held = Run.objects.filter(pk=run.pk, status=Status.RUNNING, attempts=run.attempts)
        self._deadline = time.monotonic() + settings.MAX_RUN_SECONDS
        self._done = self._total = 0
        self._lost = False

    @classmethod
    def claim(cls, run_id: int) -> "Attempt | None":
        now = timezone.now()
        with transaction.atomic():
            queued = Run.objects.filter(pk=run_id, status=Status.QUEUED)
            if not queued.update(status=Status.RUNNING, attempts=F("attempts") + 1, started=now, heartbeat=now):
                return None
            return cls(Run.objects.select_related("cluster").get(pk=run_id))

    def progress(self, done: int, total: int) -> None:
        """For the engine to call as often as it likes: it touches only memory."""
        self._done, self._total = done, total
        if self._lost:
            raise RunLostError
        if time.monotonic() > self._deadline:
            raise InputError(f"It ran past the limit of {settings.MAX_RUN_SECONDS:g} s (DRA_WEB_MAX_RUN_SECONDS).")

    @contextmanager
    def beating(self) -> Iterator[None]:
        """Beats from a thread, so that a long step of the engine is not taken for a dead worker."""
        stop = threading.Event()
        threading.Thread(target=self._beat_until, args=[stop], daemon=True).start()
        try:
            yield
        finally:
            stop.set()

    def _beat_until(self, stop: threading.Event) -> None:
        while not self._lost and not stop.wait(HEARTBEAT_SECONDS):
            try:
                self._lost = not self._held.update(heartbeat=timezone.now(), done=self._done, total=self._total)
            except Error as error:
                logger.warning("No heartbeat for %s: %s", self.run, error)
                connection.close()
        connection.close()

    def finish(self, **fields: object) -> None:
        """Call it in the transaction that stores the result, so that a run ends exactly once."""
        total = self._total
        if not self._held.update(status=Status.FINISHED, finished=timezone.now(), done=total, total=total, **fields):
            raise RunLostError

    def fail(self, error: str) -> bool:
        return bool(self._held.update(status=Status.FAILED, finished=timezone.now(), error=error.replace("\0", "")))
