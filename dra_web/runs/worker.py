"""The worker process."""

import gc
import logging
import os
import threading
import time
import warnings
from collections.abc import Callable

from celery.exceptions import SecurityWarning
from django.conf import settings
from django.db import Error, connection

from allocator.cel import compile_selector
from allocator.model.gates import FeatureGates
from dra_web.activity.recording import forget_old_events
from dra_web.celery import app
from dra_web.history.retention import PRUNE_SECONDS, prune_all
from dra_web.runs.jobs import recover_runs
from dra_web.runs.preparing import PREPARE_SECONDS, prepare_clusters

logger = logging.getLogger(__name__)


def _start_chore(chore: Callable[[], None], seconds: float, purpose: str) -> None:
    """Repeats it in a thread. As a Celery task it would wait behind long runs, and need the queue that it repairs."""

    def repeat() -> None:
        while True:
            try:
                chore()
            except Error as error:
                logger.warning("Could not %s: %s", purpose, error)
                connection.close()
            time.sleep(seconds)

    threading.Thread(target=repeat, daemon=True).start()


def _recover() -> None:
    recover_runs()
    (settings.DATA_DIR / "worker-alive").touch()  # For a container's health check.


def _prune() -> None:
    prune_all()
    forget_old_events()


def run_worker() -> None:
    """Takes one run at a time, in this process, so that its imports and its last cluster stay loaded."""
    app.loader.import_default_modules()
    compile_selector("true", FeatureGates())  # Loads the CEL checker, which the first run would wait for.
    warnings.simplefilter("ignore", SecurityWarning)  # It is about root and pickle, and only JSON is accepted.
    gc.freeze()
    gc.set_threshold(100_000)  # A cluster is millions of long-lived objects, which the default scans over and over.
    _start_chore(_recover, settings.STALE_RUN_SECONDS / 6, "look for stalled runs")
    _start_chore(_prune, PRUNE_SECONDS, "thin out history")
    _start_chore(prepare_clusters, PREPARE_SECONDS, "prepare the pages of large clusters")
    app.Worker(
        hostname=f"dra-web-{os.getpid()}",
        pool_cls="solo",
        concurrency=1,
        quiet=True,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    ).start()
