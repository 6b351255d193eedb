"""One worker's hold on one run, or on one part of it."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Generic, TypeVar

from django.conf import settings
from django.db import Error, InterfaceError, OperationalError, connection, transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from allocator.model.errors import InputError
from dra_web.runs.models import Job, Status

HEARTBEAT_SECONDS = 0.25

Held = TypeVar("Held", bound=Job)

logger = logging.getLogger(__name__)


class RunLostError(Exception):
    """The run was cancelled, deleted or given to another worker."""


class Attempt(Generic[Held]):
    def __init__(self, job: Held) -> None:
        self.job = job
        # Every write goes through this, so a worker that has lost the job changes nothing.
        self._held = type(job)._default_manager.filter(pk=job.pk, status=Status.RUNNING, attempts=job.attempts)
        self._deadline = time.monotonic() + settings.MAX_RUN_SECONDS
        self._done = self._total = 0
        self._lost = False

    @classmethod
    def claim(cls, open_jobs: QuerySet[Held], job_id: int) -> "Attempt[Held] | None":
        """Returns None if the job is not open. Of several workers that ask at once, only one gets it."""
        with transaction.atomic():
            now, job = timezone.now(), open_jobs.filter(pk=job_id)
            if not job.update(status=Status.RUNNING, attempts=F("attempts") + 1, started=now, heartbeat=now):
                return None
            return cls(open_jobs.model._default_manager.get(pk=job_id))

    def progress(self, done: int, total: int) -> None:
        """Records progress in memory, so it is cheap to call. Raises if the job is lost or out of time."""
        self._done, self._total = done, total
        if self._lost:
            raise RunLostError
        if time.monotonic() > self._deadline:
            raise InputError(f"It ran past the limit of {settings.MAX_RUN_SECONDS:g} s (DRA_WEB_MAX_RUN_SECONDS).")

    @contextmanager
    def holding(self) -> Iterator[None]:
        """Sends heartbeats during the work, and logs or records any exception that ends it."""
        stop = threading.Event()
        # From a thread, so that a long step of the engine is not taken for a dead worker.
        threading.Thread(target=self._beat_until, args=[stop], daemon=True).start()
        try:
            yield
        except RunLostError:
            logger.info("Cancelled or taken over: %s.", self.job)
        except (OperationalError, InterfaceError):
            logger.exception("The worker lost the database in %s, which will be queued again.", self.job)
        except InputError as error:
            self.fail(str(error))
        except Exception:
            logger.exception("Crashed: %s.", self.job)
            self.fail("dra-web met a fault of its own. The worker's log has the details.")
        finally:
            stop.set()

    def _beat_until(self, stop: threading.Event) -> None:
        while not self._lost and not stop.wait(HEARTBEAT_SECONDS):
            try:
                self._lost = not self._held.update(heartbeat=timezone.now(), done=self._done, total=self._total)
            except Error as error:
                logger.warning("No heartbeat for %s: %s", self.job, error)
                connection.close()
        connection.close()

    def confirm(self) -> None:
        """Raises if the job is lost. Otherwise it is locked for this worker until the transaction ends."""
        if not self._held.update(heartbeat=timezone.now()):
            raise RunLostError

    def finish(self, **fields: object) -> None:
        """Call it in the transaction that stores the result, so that a run ends exactly once."""
        total = self._total
        if not self._held.update(status=Status.FINISHED, finished=timezone.now(), done=total, total=total, **fields):
            raise RunLostError

    def fail(self, error: str) -> None:
        self._held.update(status=Status.FAILED, finished=timezone.now(), error=error.replace("\0", ""))
