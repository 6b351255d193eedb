"""The worker process."""

import gc
import logging
import os
import threading
import time

from django.conf import settings
from django.db import Error, connection

from dra_web.celery import app
from dra_web.runs.jobs import recover_runs

logger = logging.getLogger(__name__)


def _recover_forever() -> None:
    while True:
        try:
            recover_runs()
        except Error as error:
            logger.warning("Could not look for stalled runs: %s", error)
            connection.close()
        time.sleep(settings.STALE_RUN_SECONDS / 6)


def run_worker() -> None:
    """Takes one run at a time, in this process, which so keeps its imports and its last cluster warm."""
    app.loader.import_default_modules()
    gc.freeze()
    gc.set_threshold(100_000)  # A cluster is millions of long-lived objects, which the default scans over and over.
    threading.Thread(target=_recover_forever, daemon=True).start()
    app.Worker(
        hostname=f"dra-web-{os.getpid()}",
        pool_cls="solo",
        concurrency=1,
        quiet=True,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    ).start()
